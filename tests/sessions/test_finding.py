import hashlib
import json
import sqlite3
from contextlib import closing

from tests.support.sessions import claude_code, codex, keep, pi, say, told_to_use_pnpm
from trajdebug import Store
from trajdebug.cli import main
from trajdebug.sessions import find_sessions


def printed(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_sessions_are_listed_by_project_newest_first_and_nothing_is_stored(user, capsys):
    keep(user, claude_code, told_to_use_pnpm("zod"), "a", user / "shop", at=1000)
    keep(user, codex, ["Write a post", say("Done.")], "b", user / "blog", at=2000)
    newest = keep(user, pi, told_to_use_pnpm("vite"), "c", user / "shop", at=3000)
    keep(user, claude_code, ["A sub-agent's task", say("Done.")], "agent-1", user / "shop")
    keep(user, claude_code, [], "empty", user / "shop")
    assert main(["sessions", "--json"]) == 0
    found = printed(capsys)
    assert [(each["tool"], each["project"], each["task"]) for each in found] == [
        ("pi", str(user / "shop"), "Add vite to the project"),
        ("claude-code", str(user / "shop"), "Add zod to the project"),
        ("codex", str(user / "blog"), "Write a post"),
    ]
    assert found[0]["file"] == str(newest)
    assert not Store().path.exists()


def test_a_damaged_file_is_named_and_hides_no_other(user, capsys):
    keep(user, pi, told_to_use_pnpm("zod"), "a", user / "shop")
    keep(user, codex, [], "damaged", user / "shop").write_bytes(b"\xff\x00 not a log")
    assert main(["sessions"]) == 0
    out, err = capsys.readouterr()
    assert "Add zod" in out and "rollout-damaged.jsonl" in err


def test_a_request_is_found_behind_many_rows_and_in_a_moved_folder(user, monkeypatch):
    file = keep(user / "elsewhere", claude_code, told_to_use_pnpm("zod"), "a", user / "shop")
    file.write_text('{"type": "file-history-snapshot", "messageId": "m"}\n' * 50 + file.read_text())
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user / "elsewhere/.claude"))
    assert [each.task for each in find_sessions()] == ["Add zod to the project"]


def test_last_takes_the_newest_of_the_nearest_project(user, capsys, monkeypatch):
    keep(user, pi, told_to_use_pnpm("zod"), "a", user / "shop", at=1000)
    wanted = keep(user, codex, told_to_use_pnpm("vite"), "b", user / "shop", at=2000)
    keep(user, claude_code, told_to_use_pnpm("jest"), "c", user, at=3000)
    monkeypatch.chdir(user / "shop/src")
    assert main(["analyze", "--last", "--json", "--jobs", "1"]) == 0
    assert [each["file"] for each in printed(capsys)] == [str(wanted)]
    monkeypatch.chdir(user / ".pi")
    assert main(["analyze", "--last"]) == 1
    assert "no coding session was found" in capsys.readouterr().err


def test_tools_that_name_no_project_are_placed_by_their_folder(user):
    shop = str(user / "shop")
    chats = user / ".gemini/tmp" / hashlib.sha256(shop.encode()).hexdigest() / "chats"
    chats.mkdir(parents=True)
    messages = [
        {"id": "1", "type": "user", "content": "Hello"},
        {"id": "2", "type": "gemini", "content": "Hi"},
    ]
    (chats / "session-1.json").write_text(
        json.dumps({"sessionId": "g", "projectHash": "x", "messages": messages})
    )
    (user / "shop/.aider.chat.history.md").write_text(
        "# aider chat started at 2026-03-01 10:00:00\n\n#### Tidy\n"
    )
    assert {(each.tool, each.project) for each in find_sessions()} == {("gemini-cli", shop), ("aider", shop)}


def test_each_launch_of_aider_is_a_session(user):
    launches = (f"\n# aider chat started at 2020-03-0{day} 10:00:00\n\n#### Day {day}\n" for day in (1, 2))
    (user / "shop/.aider.chat.history.md").write_text("".join(launches))
    assert [each.task for each in find_sessions()] == ["Day 2", "Day 1"]
    assert main(["analyze", "--last", "--jobs", "1"]) == 0
    assert [(run.task, run.project) for run in Store().iter_runs()] == [("Day 2", str(user / "shop"))]


def test_one_session_is_taken_out_of_opencodes_database(user):
    (user / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(user / ".local/share/opencode/opencode.db")) as db, db:
        db.executescript(
            """CREATE TABLE session (id, parent_id, directory, title, revert, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, session_id, data);"""
        )
        for time, name in enumerate(("private", "wanted"), 1):
            db.execute("INSERT INTO session VALUES (?1, NULL, ?2, ?1, NULL, 0)", [name, str(user / "shop")])
            db.execute("INSERT INTO message VALUES (?1, ?1, ?2, ?3)", [name, time, '{"role": "user"}'])
            db.execute(
                "INSERT INTO part VALUES (?1, ?1, ?1, ?2)", [name, json.dumps({"type": "text", "text": name})]
            )
    assert main(["analyze", "--last", "--jobs", "1"]) == 0
    (run,) = Store().iter_runs()
    assert run.task == "wanted" and b"private" not in Store().original(run.id)
