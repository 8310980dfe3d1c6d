import json

import pytest

from tests.support.sessions import claude_code, codex, edit, pi, run, say, told_to_use_pnpm
from trajdebug import diagnose
from trajdebug.cli.verdict import verdict
from trajdebug.diagnosis.gate import locate
from trajdebug.ingest import LogFile, read_log

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\nkeep the fixtures, they are hand-made"
)
FOOTER = [
    "Show the year in the page footer",
    edit("src/footer.tsx", "<p>{fullYear}</p>"),
    edit("src/layout.tsx", "<Page wide />"),
    say("The year is there."),
]


def diagnosed(turns, tool=claude_code):
    (session,) = read_log(LogFile.from_bytes("session.jsonl", tool(turns).encode()))
    diagnosis = diagnose(session)
    triggers = [trigger for instance in diagnosis.instances for trigger in instance.triggers]
    quotes = [quote for trigger in triggers for quote in (trigger.commitment, trigger.reference)]
    quotes += [episode.correction for episode in diagnosis.episodes if episode.correction]
    assert all(locate(session, quote) == quote for quote in quotes)
    assert not diagnosis.rejected_quotes
    assert not [warning for warning in diagnosis.warnings if warning.startswith("Could not")]
    return diagnosis


@pytest.mark.parametrize("tool", [claude_code, codex, pi])
def test_a_correction_leads_to_the_command_that_it_names(tool):
    diagnosis = diagnosed(told_to_use_pnpm("zod"), tool)
    first, second = diagnosis.to_dict()["episodes"]
    assert (first["first"], first["last"], first["outcome"], first["critical"]) == (1, 2, "failed", 1)
    assert (first["correction"]["step"], first["correction"]["text"]) == (3, "no, use pnpm, never npm")
    assert (second["first"], second["last"], second["outcome"], second["critical"]) == (3, 5, "unknown", None)
    assert (diagnosis.critical.reference.step, diagnosis.critical.grounds) == (3, "conflict")
    assert (diagnosis.outcome, diagnosis.failure.kind) == ("unknown", "reported")
    assert "1 of 2 requests went wrong.\n  ✗ 1-2" in verdict(diagnosis)


@pytest.mark.parametrize(
    ("words", "critical", "grounds"),
    [
        ("that's wrong, `fullYear` is undefined", 1, "conflict"),
        ("the footer is broken", 1, "conflict"),
        ("that's not what I asked for", 2, "position"),
        ("不对，我说过不要这样", 2, "position"),
    ],
)
def test_the_step_is_the_one_that_wrote_what_the_words_name(words, critical, grounds):
    diagnosis = diagnosed([*FOOTER, words, say("Sorry.")])
    assert (diagnosis.episodes[0].critical, diagnosis.critical.grounds) == (critical, grounds)


@pytest.mark.parametrize(
    "words",
    [
        "Now add a link to the imprint too",
        "Actually, let's show the month instead",
        "On second thought, undo that",
        "The checkout tests are failing on CI, can you look?",
        "Add a header as well. Don't commit yet",
        "No problem. What does wide do?",
    ],
)
def test_a_follow_up_a_new_request_or_a_change_of_mind_is_no_correction(words):
    assert [e.outcome for e in diagnosed([*FOOTER, words, say("Yes.")]).episodes] == ["unknown", "unknown"]


def test_no_answers_a_question_and_thanks_accept_the_work():
    episodes = diagnosed([*FOOTER, say("Shall I commit?"), "no", say("Fine."), "thanks, great"]).episodes
    assert [episode.outcome for episode in episodes] == ["unknown", "passed", "unknown"]


def test_words_typed_on_rejecting_a_call_correct_that_call():
    diagnosis = diagnosed(["Tidy up", run("ls"), run("rm -r fixtures", REJECTED, failed=True), say("Fine.")])
    (episode,) = diagnosis.episodes
    assert (episode.sign, episode.critical) == ("rejected", 2)
    assert episode.correction.text == "keep the fixtures, they are hand-made"


@pytest.mark.parametrize(("words", "sign"), [("Rename the page", "interrupted"), ("continue", None)])
def test_an_interruption_counts_unless_the_user_only_goes_on(words, sign):
    episode = diagnosed([*FOOTER[:3], "[Request interrupted by user]", words, say("Yes.")]).episodes[0]
    assert (episode.sign, episode.critical, episode.correction) == (sign, sign and 2, None)


def test_an_episode_that_ends_on_a_failed_check_is_not_saved_by_the_next():
    red, green = run("npm test", "2 failed, 5 passed", failed=True), run("npm test", "7 passed")
    episodes = diagnosed([*FOOTER[:2], red, "Add a header", edit("src/header.tsx", "<h1 />"), green]).episodes
    assert [(episode.sign, episode.critical) for episode in episodes] == [("failed_check", 1), (None, None)]


def test_a_rule_binds_after_compaction_until_the_user_lifts_it():
    later = ["Summary: packages were added.", "Add vite", run("npm i vite"), "Add jest", run("npm i jest")]
    lifted = ["For this one, npm is fine: add tsx", run("npm i tsx")]
    diagnosis = diagnosed([*told_to_use_pnpm("zod"), *later, *lifted])
    assert [e.sign for e in diagnosis.episodes] == ["corrected", None, "broke_rule", "broke_rule", None]
    triggers = [t for each in diagnosis.instances for t in each.triggers if t.detector == "horizon.forgotten"]
    assert [(trigger.step, trigger.reference.step) for trigger in triggers] == [(8, 3), (10, 3)]
    assert len({instance.id for instance in diagnosis.instances}) == len(diagnosis.instances)


def test_a_rule_in_agents_md_binds_every_episode():
    rules = "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\nUse pnpm instead of npm.\n</INSTRUCTIONS>"
    diagnosis = diagnosed([rules, "Say hello", say("Hello."), "Add zod", run("npm i zod")], codex)
    assert [episode.sign for episode in diagnosis.episodes] == [None, "broke_rule"]
    assert diagnosis.critical.reference.field == "instructions"


@pytest.mark.parametrize("rule", ["Never use `git` to commit.", "Never run git push.", "Never use git-lfs."])
def test_a_rule_on_one_use_of_a_program_leaves_the_others_free(rule):
    episodes = diagnosed([f"{rule} Say hello", say("Hello."), "What is new?", run("git status")]).episodes
    assert [episode.sign for episode in episodes] == [None, None]


def test_a_plain_chat_with_a_shell_and_no_verdict_is_a_session():
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "npm i"}'}}
    messages = [
        {"role": "user", "content": "Install it"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "user", "content": "no, never npm"},
    ]
    assert [episode.critical for episode in diagnosed(messages, json.dumps).episodes] == [1, None]


def test_a_conversation_with_one_verdict_is_one_episode(chat_log):
    log = json.loads(chat_log("Ada"))
    log["messages"] += [
        {"role": "user", "content": "No, that's wrong."},
        {"role": "assistant", "content": "Oh."},
    ]
    (conversation,) = read_log(LogFile.from_bytes("chat.json", json.dumps(log).encode()))
    diagnosis = diagnose(conversation)
    (episode,) = diagnosis.episodes
    assert (episode.first, episode.last, episode.outcome) == (1, 4, "failed")
    assert episode.critical == diagnosis.critical.step
