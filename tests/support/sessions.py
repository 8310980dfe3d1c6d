"""Made-up sessions of coding tools, in the tools' own formats, and a home folder that holds them.

A turn is what the user types (a string), a shell command (``run``), an edit (``edit``) or a reply (``say``).
"""

import json
import os


def run(command, result="ok", *, failed=False):
    return "Bash", {"command": command}, result, failed


def edit(path, new):
    return "Edit", {"file_path": path, "old_string": "old", "new_string": new}, "Edited.", False


def say(text):
    return None, text, None, False


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def _time(number):
    return f"2026-03-01T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"


def claude_code(turns, session="s1", project="/home/dev/shop"):
    rows = []

    def add(role, content, **more):
        place = {"uuid": f"u{len(rows)}", "parentUuid": f"u{len(rows) - 1}" if rows else None}
        message = {"role": role, "content": content, "id": f"m{len(rows)}"}
        about = {"sessionId": session, "cwd": project, "timestamp": _time(len(rows))}
        rows.append({"type": role, "message": message, **place, **about, **more})

    for turn in turns:
        if isinstance(turn, str):
            add("user", turn, **({"isCompactSummary": True} if turn.startswith("Summary:") else {}))
        elif turn[0] is None:
            add("assistant", [{"type": "text", "text": turn[1]}])
        else:
            call = f"c{len(rows)}"
            add("assistant", [{"type": "tool_use", "id": call, "name": turn[0], "input": turn[1]}])
            add(
                "user",
                [{"type": "tool_result", "tool_use_id": call, "content": turn[2], "is_error": turn[3]}],
            )
    return _lines(rows)


def codex(turns, session="s1", project="/home/dev/shop"):
    items = []
    for number, turn in enumerate(turns):
        if isinstance(turn, str):
            items.append(
                {"type": "message", "role": "user", "content": [{"type": "input_text", "text": turn}]}
            )
        elif turn[0] is None:
            said = [{"type": "output_text", "text": turn[1]}]
            items.append({"type": "message", "role": "assistant", "content": said})
        else:
            call = {"call_id": f"c{number}"}
            items.append({"type": "function_call", "name": "shell", "arguments": json.dumps(turn[1]), **call})
            items.append({"type": "function_call_output", "output": turn[2], **call})
    rows = [("session_meta", {"id": session, "cwd": project}), *(("response_item", item) for item in items)]
    return _lines(
        {"timestamp": _time(n), "type": kind, "payload": item} for n, (kind, item) in enumerate(rows)
    )


def pi(turns, session="s1", project="/home/dev/shop"):
    messages = []
    for number, turn in enumerate(turns):
        if isinstance(turn, str):
            messages.append({"role": "user", "content": [{"type": "text", "text": turn}]})
        elif turn[0] is None:
            messages.append({"role": "assistant", "content": [{"type": "text", "text": turn[1]}]})
        else:
            call = {"type": "toolCall", "id": f"c{number}", "name": turn[0].lower(), "arguments": turn[1]}
            result = {"toolCallId": call["id"], "content": [{"type": "text", "text": turn[2]}]}
            messages += [{"role": "assistant", "content": [call]}, {"role": "toolResult", **result}]
    rows = ({"type": "message", "timestamp": _time(n), "message": each} for n, each in enumerate(messages))
    return _lines([{"type": "session", "id": session, "cwd": project}, *rows])


PLACES = {
    claude_code: ".claude/projects/project/{}.jsonl",
    codex: ".codex/sessions/2026/03/01/rollout-{}.jsonl",
    pi: ".pi/agent/sessions/--project--/{}.jsonl",
}


def made_up_home(folder):
    """The environment under which nothing is looked for in the real home folder."""
    moved = (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "PI_CODING_AGENT_DIR",
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
        "APPDATA",
    )
    return {"HOME": str(folder), "USERPROFILE": str(folder), **dict.fromkeys(moved, "")}


def keep(home, tool, turns, session, project, *, at=None):
    """Write a session where its tool would. ``at`` is the time of its last change."""
    file = home / PLACES[tool].format(session)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(tool(turns, session, str(project)), encoding="utf-8")
    if at:
        os.utime(file, (at, at))
    return file


def told_to_use_pnpm(package, words="no, use pnpm, never npm"):
    return [
        f"Add {package} to the project",
        run(f"npm install {package}", "added 1 package"),
        say(f"I added {package}."),
        words,
        run(f"pnpm add {package}"),
        say("It is now installed with pnpm."),
    ]
