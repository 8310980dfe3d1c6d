import pytest

from tests.support.sessions import claude_code, codex, edit, keep, pi, say, told_to_use_pnpm
from trajdebug import Store, import_logs
from trajdebug.cli import main
from trajdebug.memory.library import Memory


def corrected(words):
    return ["Tidy the cart", edit("src/cart.ts", "tidy"), say("It is tidy."), words, say("Sorry.")]


@pytest.fixture
def add(user):
    def add(name, turns, tool=claude_code, project="shop"):
        return import_logs(keep(user, tool, turns, name, user / project), store=Store()).run_ids[0]

    return add


def repeated():
    return [lesson for lesson in Memory().lessons() if lesson.times]


def test_corrections_in_other_words_and_tools_are_one_lesson_with_a_count_and_links(add):
    runs = [
        add("a", told_to_use_pnpm("zod")),
        add("b", told_to_use_pnpm("vite", "why did you use npm again? we have a pnpm lockfile"), codex),
        add("c", told_to_use_pnpm("jest", "I told you, don't run npm here. It is a pnpm workspace."), pi),
        add("d", corrected("You forgot to run the linter before finishing")),
        add("e", corrected("no, always run the linter before finishing!")),
        add("f", corrected("no, that's wrong")),
        add("g", corrected("no, that's wrong")),
    ]
    pnpm, linter = repeated()
    assert (pnpm.advice, pnpm.times) == ("use pnpm, never npm", 3)
    assert [(quote.run, quote.step) for quote in pnpm.evidence] == [(run, 3) for run in runs[:3]]
    assert Memory().snippet(runs[1]).id == pnpm.id
    assert (linter.advice, linter.runs) == ("always run the linter before finishing!", runs[3:5])


def test_one_session_or_two_projects_are_no_recurrence(add):
    add("a", told_to_use_pnpm("zod"))
    add("a", [*told_to_use_pnpm("zod"), "thanks"])
    add("a", told_to_use_pnpm("vite"))
    add("b", told_to_use_pnpm("zod"), project="blog")
    assert Memory().lessons() == []


def test_the_lesson_goes_to_its_own_project_and_a_rule_that_is_there_is_pointed_out(add, user, capsys):
    add("a", told_to_use_pnpm("zod"))
    add("b", told_to_use_pnpm("vite"))
    (user / "blog").mkdir()
    (user / "shop/CLAUDE.md").write_text("# Shop\n\n- Use `pnpm`, not `npm`.\n")
    for file, holds, is_known in (
        ("blog/AGENTS.md", 0, 0),
        *[("shop/AGENTS.md", 1, 0)] * 2,
        ("shop/CLAUDE.md", 1, 1),
    ):
        assert main(["memory", "export", "--update", str(user / file)]) == 0
        assert (user / file).read_text().count("Do: use pnpm, never npm\n") == holds
        assert "npm" in (user / file).read_text() if holds else "npm" not in (user / file).read_text()
        assert capsys.readouterr().err.count(", line 3. Unless you have added it since") == is_known


def test_a_rule_that_the_agent_was_given_is_said_to_be_broken_anyway(add):
    rules = "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\nNever use npm.\n</INSTRUCTIONS>"
    add("a", [rules, *told_to_use_pnpm("zod")], codex)
    add("b", told_to_use_pnpm("vite"))
    assert repeated()[0].mistake.endswith("was broken anyway.")


def test_a_retired_lesson_stays_retired_when_it_is_said_again(add):
    add("a", corrected("no, always run the linter before finishing"))
    add("b", corrected("You forgot to run the linter"))
    Memory().retire(repeated()[0].id)
    add("c", corrected("no, run the linter first"))
    assert repeated() == []
