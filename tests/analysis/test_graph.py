import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.diagnosis.building import call, run, say, shell
from trajdebug import Config
from trajdebug.analysis.effects import effect_of, resources_of
from trajdebug.analysis.graph import DependencyGraph
from trajdebug.analysis.values import extract_values
from trajdebug.ingest import Call


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Order #W123 costs $1,250.50.", {"W123", "1250.5"}),
        ("the 12 plain words", set()),
        ("see src/app/main.py", {"src/app/main.py", "main.py"}),
        ("订单FH-58213已取消", {"FH-58213"}),
        ("ask Ansa Berg at ansa@example.com", {"Ansa Berg", "ansa@example.com"}),
    ],
)
def test_values(text, values):
    assert extract_values(text) == values


@pytest.mark.parametrize(
    ("name", "arguments", "effect", "resources"),
    [
        ("getOrder", '{"order_id": "A-100"}', "read", ["A-100"]),
        ("cancel_order", '{"order_id": "#A-100"}', "irreversible", ["A-100"]),
        ("editor", '{"command": "create", "path": "a/b.py"}', "write", ["a/b.py"]),
        ("run_sql", '{"query": "DROP TABLE logs"}', "irreversible", []),
        ("transfer_to_human", "{}", "read", []),
        ("bash", "grep 'a > b' x.py 2>/dev/null", "read", []),
        ("bash", "cat > a.py <<'EOF'\nrm -rf / > b\nEOF", "write", ["a.py"]),
        ("bash", "git push", "irreversible", []),
    ],
)
def test_effects(name, arguments, effect, resources):
    made = Call(name=name, arguments=arguments)
    assert (effect_of(made), resources_of(made)) == (effect, resources)


def test_a_declared_effect_beats_the_guess():
    assert effect_of(Call(name="send_ping"), Config(read=("send_*",))) == "read"


def test_steps_depend_through_values_changes_and_delegation():
    graph = DependencyGraph(
        run(
            "Mend notes.txt.",
            call("find", {}, "ticket TK-410"),
            shell("echo TK-410 > notes.txt"),
            shell("cat notes.txt", "TK-410"),
            say("Check it.", recipient="checker"),
            say("Fine.", actor="checker"),
        )
    )
    edges = {
        (edge.source, edge.target, edge.kind) for step in range(1, 6) for edge in graph.dependencies(step)
    }
    assert edges == {
        (1, 2, "value"),
        (0, 2, "value"),
        (0, 3, "value"),
        (2, 3, "resource"),
        (4, 5, "delegation"),
    }
    assert graph.path(1, 3) == [1, 2, 3]


texts = st.lists(st.sampled_from(["AB-100", "AB-200", "x.py", "4500", "word"]), max_size=3).map(" ".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["get", "write"]), texts, texts), max_size=8))
def test_edges_run_forward_and_ancestry_mirrors_descent(calls):
    graph = DependencyGraph(run("", *[call(*parts) for parts in calls]))
    for step in range(1, len(calls) + 1):
        for ancestor in graph.ancestors(step):
            assert ancestor < step
            assert step in graph.descendants(ancestor)


@pytest.mark.parametrize(
    ("removal", "effect"),
    [
        ("rm -rf ./trial/ probe.py", "write"),
        ("rm -rf trial data", "irreversible"),
        ("rm -rf src", "irreversible"),
        ("rm -rf notes.txt", "irreversible"),
    ],
)
def test_clearing_away_only_what_the_agent_made_loses_nothing(removal, effect):
    made = run(
        "Fix it.", shell("mkdir -p trial src/gen && echo 1 > probe.py && echo 2 >> notes.txt"), shell(removal)
    )
    assert DependencyGraph(made).effects[2] == [effect]


@pytest.mark.parametrize(
    "earlier",
    [
        [shell("mkdir data", "Error: cannot create directory: File exists")],
        [shell("ls data"), shell("mkdir -p data")],
        [shell("cd trial && mkdir data")],
    ],
    ids=["failed", "there already", "elsewhere"],
)
def test_a_folder_is_not_the_agents_own_for_a_mere_mkdir_of_its_name(earlier):
    effects = DependencyGraph(run("Fix it.", *earlier, shell("rm -rf data"))).effects
    assert effects[len(earlier) + 1] == ["irreversible"]
