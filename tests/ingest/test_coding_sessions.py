"""Made-up sessions of coding tools, in the shapes that the public samples do not show."""

import copy
import json
import random
import sqlite3
from contextlib import closing

import pytest

from trajdebug.ingest import LogError, read_runs

ASK, AGAIN = "Add a test.", "No, use pnpm."


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def text(words):
    return {"type": "text", "text": words}


def story(run):
    return [(step.role, step.stopped, [call.error for call in step.calls]) for step in run.steps]


def wrapped(role, *content, **fields):
    return {"type": "message", "message": {"role": role, "content": list(content), **fields}}


def claude(number, role, *content, **fields):
    place = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "s1", "cwd": "/shop"}
    return {**wrapped(role, *content), "type": role, **place, **fields}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_user(*texts):
    parts = [{"type": "input_text", "text": words} for words in texts]
    return codex("response_item", type="message", role="user", content=parts)


def copilot(kind, **data):
    return {"type": kind, "data": data, "parentId": None}


def cursor_call(subtype, **body):
    call = {"shellToolCall": {"args": {"command": "npm i"}, **body}}
    return {"type": "tool_call", "subtype": subtype, "call_id": "c1", "tool_call": call, "session_id": "s1"}


def opencode(name, role, *parts, **info):
    return {"info": {"id": name, "role": role, **info}, "parts": list(parts)}


def opencode_call(**state):
    return {"type": "tool", "tool": "bash", "callID": "c1", "state": {"input": {"command": "npm i"}, **state}}


USE = {"type": "tool_use", "id": "c1", "name": "bash", "input": {"command": "npm i"}}
REFUSED = {"type": "tool_result", "tool_use_id": "c1", "content": "The user doesn't want to proceed."}
RULES = "<system-reminder>Contents of AGENTS.md: be brief</system-reminder>"
DETAILS = text("<environment_details>\n# Current Working Directory (/shop) Files\n</environment_details>")
OPENCODE = [
    opencode("m1", "user", text(ASK), {**text(RULES), "synthetic": True}),
    opencode(
        "m2", "assistant", opencode_call(status="error", error="The user rejected permission to use it.")
    ),
    opencode("m3", "user", text(AGAIN)),
]
VSCODE_REQUEST = {
    "message": {"text": ASK},
    "result": {
        "metadata": {
            "renderedGlobalContext": [{"text": "I am in a workspace with the following folders:\n- /shop"}],
            "toolCallRounds": [{"toolCalls": [{"name": "run", "arguments": "{}", "id": "c1"}]}],
            "toolCallResults": {
                "c1": {
                    "content": [{"value": {"node": {"children": [{"text": "The user chose to skip it"}]}}}]
                }
            },
        }
    },
}
# In each, the user asks, refuses the agent's call, and corrects it.
SESSIONS = {
    "pi": [
        {"type": "session", "id": "s1", "cwd": "/shop"},
        wrapped("user", text(ASK)),
        wrapped("assistant", {**USE, "type": "toolCall"}),
        wrapped("toolResult", text("The user denied this call"), toolCallId="c1", isError=True),
        wrapped("user", text(AGAIN)),
    ],
    "droid": [
        {"type": "session_start", "id": "s1", "cwd": "/shop"},
        wrapped("user", text("Today is Monday."), visibility="llm_only"),
        wrapped("user", text(ASK)),
        wrapped("assistant", USE),
        wrapped("user", REFUSED),
        wrapped("user", text(AGAIN)),
    ],
    "claude-code": [
        claude(1, "user", text(RULES), text(ASK)),
        claude(2, "assistant", USE),
        claude(3, "user", REFUSED),
        claude(4, "user", text("<ide_opened_file>a.py</ide_opened_file>"), text(AGAIN)),
    ],
    "codex": [
        codex("session_meta", id="s1", cwd="/shop"),
        codex_user("<recommended_plugins>none</recommended_plugins>", "# AGENTS.md instructions\nbe brief"),
        codex_user(f"# Context from my IDE setup:\n\n## My request for Codex:\n{ASK}"),
        codex("response_item", type="function_call", name="shell", arguments="{}", call_id="c1"),
        codex(
            "response_item", type="function_call_output", call_id="c1", output="exec command rejected by user"
        ),
        codex_user(AGAIN),
    ],
    "gemini-cli": {
        "sessionId": "s1",
        "projectHash": "0",
        "messages": [
            {
                "id": "0",
                "type": "user",
                "content": "<session_context>working in the directory: /shop\n</session_context>",
            },
            {"id": "1", "type": "user", "content": f"{ASK} --- Content from files", "displayContent": ASK},
            {
                "id": "2",
                "type": "gemini",
                "toolCalls": [
                    {
                        "id": "c1",
                        "name": "run_shell_command",
                        "status": "cancelled",
                        "result": [
                            {
                                "functionResponse": {
                                    "response": {
                                        "error": "[Operation Cancelled] Reason: User denied execution."
                                    }
                                }
                            }
                        ],
                    }
                ],
            },
            {"id": "3", "type": "user", "content": [{"functionResponse": {"id": "c1", "response": {}}}]},
            {"id": "4", "type": "user", "content": AGAIN},
        ],
    },
    "copilot-cli": [
        copilot("session.start", sessionId="s1", context={"cwd": "/shop"}),
        copilot("user.message", content=ASK),
        copilot("assistant.message", toolRequests=[{"toolCallId": "c1", "name": "bash", "arguments": "{}"}]),
        copilot("tool.execution_start", toolCallId="c1", toolName="bash"),
        copilot(
            "tool.execution_complete",
            toolCallId="c1",
            success=False,
            error={"message": "The user rejected this tool call."},
        ),
        copilot("user.message", content=AGAIN),
    ],
    "cursor": [
        {"type": "system", "subtype": "init", "session_id": "s1", "cwd": "/shop"},
        {**wrapped("user", text(ASK)), "type": "user"},
        cursor_call("started"),
        cursor_call("completed", result={"rejected": {"reason": ""}}),
        {**wrapped("user", text(AGAIN)), "type": "user"},
    ],
    "opencode": {"info": {"id": "s1", "directory": "/shop"}, "messages": OPENCODE},
    "goose": [
        {"working_dir": "/shop", "id": "s1"},
        {"role": "user", "created": 1, "content": [text(ASK)]},
        {
            "role": "assistant",
            "created": 2,
            "content": [{"type": "toolRequest", "id": "c1", "toolCall": {"value": {"name": "sh"}}}],
        },
        {
            "role": "user",
            "created": 3,
            "content": [
                {
                    "type": "toolResponse",
                    "id": "c1",
                    "toolResult": {"status": "error", "error": "The user has declined to run this tool."},
                }
            ],
        },
        {"role": "user", "created": 4, "content": [text(AGAIN)]},
    ],
    "vscode-chat": [
        {"kind": 0, "v": {"sessionId": "s1", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [{"message": {"text": ASK}}, {"message": {"text": AGAIN}}]},
        {"kind": 1, "k": ["requests", 0, "result"], "v": VSCODE_REQUEST["result"]},
    ],
    "cline": [
        {"role": "user", "content": [text(f"<task>\n{ASK}\n</task>"), DETAILS]},
        {"role": "assistant", "content": [USE]},
        {
            "role": "user",
            "content": [
                text("[bash for 'npm i'] Result:"),
                text(f"The user denied this operation:\n<feedback>\n{AGAIN}\n</feedback>"),
                DETAILS,
            ],
        },
    ],
}
every_tool = pytest.mark.parametrize("tool", SESSIONS)


def saved(session):
    return jsonl(session) if isinstance(session, list) else json.dumps(session)


@every_tool
def test_every_tool_gives_the_same_facts(read, tool):
    run = read(saved(SESSIONS[tool]), name="s1/api_conversation_history.json")
    assert (run.format, run.session, run.project, run.task) == (tool, "s1", "/shop", ASK)
    assert story(run) == [("agent", "rejected", [True]), ("user", None, [])]
    assert run.step(2).text == AGAIN
    assert ("be brief" in run.instructions) == ("be brief" in saved(SESSIONS[tool]))


def holders(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    ):
        yield value, key
        yield from holders(value[key])


@every_tool
def test_a_damaged_session_is_read_or_refused_but_never_crashes(read_all, tool):
    chance = random.Random(tool)
    for _ in range(60):
        session = copy.deepcopy(SESSIONS[tool])
        holder, key = chance.choice(list(holders(session)))
        holder[key] = chance.choice([None, 7, "x", [], {}, [None], {"text": []}])
        assert read_all(saved(session))


def test_claude_code_marks_interruptions_summaries_and_rewinds(read):
    rows = [
        claude(1, "user", text(ASK)),
        claude(2, "assistant", text("Done.")),
        claude(3, "user", text("Delete it all.")),
        claude(4, "assistant", text("Deleted.")),
        claude(5, "user", text(AGAIN), parentUuid="u2"),
        claude(6, "user", text("[Request interrupted by user]")),
        claude(7, "user", text("So far: a test."), isCompactSummary=True),
    ]
    run = read(jsonl(rows))
    assert [step.stopped for step in run.steps] == [None, "reverted", "reverted", None, "interrupted", None]
    assert [step.step for step in run.steps if step.role == "user"] == [2, 4]
    assert [step.step for step in run.steps if step.compaction] == [6]


def test_pi_marks_the_branch_that_the_user_left(read):
    said = [("user", None), ("assistant", "0"), ("user", "1"), ("assistant", "2"), ("user", "1")]
    rows = [
        {**wrapped(role, text(f"say {at}")), "id": str(at), "parentId": parent}
        for at, (role, parent) in enumerate(said)
    ]
    run = read(jsonl([SESSIONS["pi"][0], *rows, {"type": "compaction", "summary": "So far."}]))
    assert [step.stopped for step in run.steps] == [None, "reverted", "reverted", None, None]
    assert run.step(5).compaction


def test_a_copilot_sub_agent_keeps_its_own_calls(read):
    inner = {"parentToolCallId": "c1", "toolCallId": "c2"}
    rows = [
        *SESSIONS["copilot-cli"][:4],
        copilot("assistant.message", toolRequests=[{"toolCallId": "c2", "name": "view"}], **inner),
        copilot("tool.execution_complete", success=True, result={"content": "inner"}, **inner),
        copilot("tool.execution_complete", toolCallId="c1", success=True, result={"content": "outer"}),
    ]
    steps = read(jsonl(rows)).steps
    assert [(step.parent, step.calls[0].result) for step in steps] == [(None, "outer"), (1, "inner")]


def test_cursor_joins_partial_output_once(read):
    pieces = [
        {**wrapped("assistant", text(words)), "type": "assistant"}
        for words in ("I will", " look.", "I will look.")
    ]
    failed = cursor_call("completed", result={"failure": {"exitCode": 1, "stdout": "", "stderr": "no npm"}})
    (step,) = read(jsonl([*SESSIONS["cursor"][:2], *pieces, cursor_call("started"), failed])).steps
    assert (step.text, step.calls[0].result, step.calls[0].error) == ("I will look.", "no npm", True)


def test_a_vscode_request_without_rounds_is_read_from_what_was_shown(read):
    shown = {"kind": "toolInvocationSerialized", "toolId": "run", "toolCallId": "c1"}
    ended = {**shown, "isComplete": True, "resultDetails": {"output": [{"value": "no"}], "isError": True}}
    request = {"message": {"text": ASK}, "response": [{"value": "Look."}, shown, ended], "isCanceled": True}
    assert story(read({"responderUsername": "x", "requests": [request]})) == [
        ("agent", "interrupted", [True])
    ]


def test_opencode_marks_exit_codes_and_undone_turns(read):
    failing = opencode("m4", "assistant", opencode_call(status="completed", output="", metadata={"exit": 1}))
    run = read({"info": {"revert": {"messageID": "m3"}}, "messages": [*OPENCODE, failing]})
    assert story(run)[1:] == [("user", "reverted", []), ("agent", "reverted", [True])]


def test_opencodes_database_is_read_while_it_is_in_use_and_from_an_upload(read, tmp_path):
    path = tmp_path / "open code.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE session (id, directory, revert, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
            "INSERT INTO session VALUES ('s1', '/shop', NULL, 1), ('unused', '/shop', NULL, 2)"
        )
        for message in OPENCODE:
            name = message["info"]["id"]
            database.execute(
                "INSERT INTO message VALUES (?, 's1', 1, ?)", [name, json.dumps(message["info"])]
            )
            parts = [(at, name, json.dumps(part)) for at, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, 's1', ?)", parts)
        database.commit()
        (run,) = read_runs(path)
    assert run.id == read(SESSIONS["opencode"]).id == read(path.read_bytes()).id


def test_another_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    with pytest.raises(LogError, match="SQLite database"):
        read_runs(tmp_path / "other.db")


BLOCK = "<<<<<<< SEARCH\n{}\n=======\nnew\n>>>>>>> REPLACE"
AIDER = f"""
# aider chat started at 2026-01-02 10:00:00

> Aider v0.86~

# aider chat started at 2026-01-02 11:00:00

#### /add a.py~

#### /code {ASK}~

#### {ASK}~

a.py
```
{BLOCK.format("one")}
{BLOCK.format("two")}
```

> Tokens: 2.5k sent, 1k cache hit, 80 received.~
> The LLM did not conform to the edit format.~
> # 1 SEARCH/REPLACE block failed to match!

{BLOCK.format("two")}

The SEARCH section must exactly match an existing block of lines

# The other 1 SEARCH/REPLACE block were applied successfully.
Don't re-send them.
Just reply with fixed versions of the block above that failed to match.~

b.py
```
whole file
```

> Applied edit to b.py~
> Running pytest~

#### /undo~
> Removed: abc1234 feat~
"""


@pytest.mark.parametrize("line_end", ["  ", ""])
def test_aider_pairs_each_edit_with_its_fate_even_with_its_spaces_trimmed(read, line_end):
    run = read(AIDER.replace("~", line_end))
    assert (run.task, run.session, run.step(1).usage.prompt) == (ASK, "2026-01-02 11:00:00", 2500)
    assert story(run) == [
        ("agent", None, [False, True]),
        ("agent", "reverted", [False, False]),
        ("environment", None, []),
    ]
    assert [call.name for call in run.step(2).calls] == ["edit", "shell"]


def test_a_models_quotes_and_headings_are_not_aiders_or_the_users(read):
    reply = "#### Plan\n\n> a quote\n\nDone."
    run = read(f"# aider chat started at now\n\n> Aider  \n\n#### {ASK}  \n\n{reply}\n")
    assert [step.text for step in run.steps] == [reply]


def test_gemini_clis_stream_is_read_as_events(read):
    rows = [
        {"type": "init", "session_id": "s1"},
        {"type": "message", "role": "user", "content": ASK},
        *({"type": "message", "role": "assistant", "content": part, "delta": True} for part in ("Lo", "ok.")),
        {"type": "tool_use", "tool_name": "ls", "tool_id": "c1", "parameters": {}},
        {"type": "tool_result", "tool_id": "c1", "status": "error", "error": {"message": "no folder"}},
    ]
    (step,) = read(jsonl(rows)).steps
    assert (step.text, step.calls[0].result, step.calls[0].error) == ("Look.", "no folder", True)
