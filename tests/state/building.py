"""Short made-up runs with explicit state."""

import json

from trajdebug.ingest import LogFile, read_log


def read_all(content, name="run.jsonl"):
    if not isinstance(content, str):
        content = "\n".join(json.dumps(row, ensure_ascii=False) for row in content)
    return list(read_log(LogFile.from_bytes(name, content.encode())))


def read(content):
    (run,) = read_all(content)
    assert not isinstance(run, Exception), run
    return run


def turn(observation="", patch=None, action="WAIT", result="OK", **more):
    return {
        "observation": observation,
        "state_patch": patch or {},
        "action": action,
        "result": result,
        **more,
    }


def episode(initial, *turns, success=False, **header):
    return read([{"task": "Do the job.", "initial_state": initial, **header}, *turns, {"success": success}])
