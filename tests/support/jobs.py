"""Made-up evaluation jobs, laid out as their harnesses write them."""

import json

FAILED = """\
============================= test session starts ==============================
=================================== FAILURES ===================================
_________________________________ test_report __________________________________

>       assert Path("/app/report.csv").exists(), "/app/report.csv is missing"
E       AssertionError: /app/report.csv is missing

=========================== short test summary info ============================
FAILED tests/test_outputs.py::test_report - AssertionError: /app/report.csv i...
============================== 1 failed in 0.02s ===============================
"""
BROKEN = (
    "curl: (6) Could not resolve host: tools.example\n/tests/test.sh: line 9: pytest: command not found\n"
)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def atif(*commands, task="Write the totals to /app/report.csv.", **fields):
    steps = [{"source": "user", "message": task}] if task else []
    for command in commands:
        call = {"tool_call_id": command, "function_name": "bash", "arguments": {"command": command}}
        result = {"source_call_id": command, "content": "done"}
        steps.append({"source": "agent", "tool_calls": [call], "observation": {"results": [result]}})
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "made-up"}, "steps": steps, **fields}


def trial(job, name, *, reward=0.0, output=FAILED, log=None, error=None):
    """One Harbor trial. ``name`` is ``task__try``; ``log=False`` leaves the agent's log out."""
    result = {
        "task_name": name.partition("__")[0],
        "trial_name": name,
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error, "exception_message": "after 900 seconds"},
    }
    write(job / "config.json", {"job_name": job.name})
    write(job / name / "result.json", result)
    write(job / name / "trial.log", "starting the environment")
    write(job / name / "verifier/test-stdout.txt", output)
    if log is not False:
        write(job / name / "agent/trajectory.json", log or atif(f"echo {name} > /app/reports.csv"))
    return job / name
