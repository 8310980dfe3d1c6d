"""Refining lessons and asking about runs, through batch files with scripted replies."""

import json

import pytest

from trajdebug import Memory, Patterns, RunFilter, Store
from trajdebug.cli import main

WORDS = {"applies_when": "A hire is to change.", "advice": "Read the hire first.", "mistake": "It did not."}


@pytest.fixture
def answered(tmp_path):
    """Run a command again and again, answering each prompt with ``reply(prompt)``. Gives the prompts."""

    def run(command, reply):
        prompts, flags = [], ["--model", "made-up", "--context-window", "50000", "--batch", str(tmp_path)]
        while (status := main([*command, *flags])) == 3:
            with (tmp_path / "replies.jsonl").open("a") as replies:
                for request in map(json.loads, (tmp_path / "requests.jsonl").read_text().splitlines()):
                    prompts.append("\n".join(each["content"] for each in request["body"]["messages"]))
                    content = json.dumps(reply(prompts[-1]))
                    print(json.dumps({"custom_id": request["custom_id"], "content": content}), file=replies)
        assert status == 0
        return prompts

    return run


@pytest.mark.parametrize(
    ("second_quote", "advice", "stands"),
    [
        ("All done", "Read the hire first.", True),
        ("I made this up", "Read it.", False),
        ("All done", "Read H-7001.", False),
    ],
)
def test_a_models_merge_needs_a_real_quote_of_each_run_and_no_id(
    memory, store_run, answered, second_quote, advice, stands
):
    runs = [store_run(error="Error: overdue"), store_run(error="Error: locked")]
    before = memory.lessons()
    proofs = [{"run": 1, "step": 2, "quote": "All done"}, {"run": 2, "step": 2, "quote": second_quote}]
    wording = WORDS | {"advice": advice, "true_of": proofs}
    groups = {"groups": [[lesson.id for lesson in before]]}
    answered(["memory", "refine"], lambda prompt: wording if "=== Run 1" in prompt else groups)
    if stands:
        (lesson,) = memory.lessons()
        assert (lesson.advice, sorted(lesson.runs), lesson.worded_by) == (advice, runs, "made-up")
        assert memory.snippet(runs[1]).advice == advice
        memory.split(lesson.id)
    assert memory.lessons() == before


def test_a_worded_lesson_stops_citing_a_run_that_the_model_cannot_quote(
    memory, store_run, answered, tmp_path
):
    runs = [store_run(error="Error: overdue") for _ in range(3)]
    proofs = [{"run": number, "step": 2, "quote": "All done"} for number in (1, 3)]
    answered(["memory", "refine"], lambda _: WORDS | {"true_of": proofs})
    (lesson,) = memory.lessons()
    assert (lesson.runs, lesson.not_true_of) == (runs[::2], runs[1:2])
    assert [memory.snippet(run).advice == WORDS["advice"] for run in runs] == [True, False, True]
    assert Patterns().mistakes()["runs"].tolist() == [2]
    elsewhere = Memory(Store(tmp_path / "elsewhere"))
    elsewhere.add([lesson])
    assert elsewhere.lessons() == [lesson]


def test_a_yes_needs_a_real_quote_and_gives_a_tag(memory, store_run, answered, capsys):
    runs = [store_run(task=task) for task in ("alpha password=Tulip77x", "beta", "gamma")]

    def reply(prompt):
        quote = "All done" if "alpha" in prompt else "I made this up"
        return {"answer": "no" if "gamma" in prompt else "yes", "step": 2, "quote": quote}

    prompts = answered(["patterns", "--ask", "Did it claim success?", "--tag-yes", "claims", "--json"], reply)
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(row["run"], row["answer"]) for row in rows] == list(
        zip(runs, ["yes", "unclear", "no"], strict=True)
    )
    assert memory.store.run_ids(RunFilter(tags=["claims"])) == runs[:1]
    assert len(prompts) == 3 and "Tulip77x" not in "".join(prompts)


def test_a_dry_run_sends_nothing_and_a_cap_stops_the_asking(store_run, capsys, tmp_path):
    store_run()
    command = ["patterns", "--ask", "Why?", "--model", "made-up", "--context-window", "50000"]
    assert main([*command, "--batch", str(tmp_path), "--dry-run"]) == 0
    assert "Estimate for 1 run" in capsys.readouterr().err
    assert main([*command, "--batch", str(tmp_path), "--max-tokens", "10"]) == 1
    assert "not asked" in capsys.readouterr().out and not (tmp_path / "requests.jsonl").read_text()
