"""Stand-ins for coding clients, in a folder that is the tests' whole PATH, and a real run to ask about."""

import json
import sys

from tests.model.scripted import VERDICT
from trajdebug import read_runs

_START = """#!{python} -IS
import json, os, sys, time
prompt = sys.stdin.buffer.read().decode()
call = dict(arguments=sys.argv[1:], prompt=prompt, folder=os.getcwd(), files=os.listdir(), pid=os.getpid())
with open({record!r}, "a") as record:
    print(json.dumps(call), file=record)
"""


def install(home, name, body):
    program = home / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(_START.format(python=sys.executable, record=str(program.with_name("calls"))) + body)
    program.chmod(0o755)
    return program


def calls_to(home):
    record = home / "bin" / "calls"
    return [json.loads(line) for line in record.read_text().splitlines()] if record.exists() else []


def real_log(corpus):
    return min((corpus / "tau-airline").glob("*.json"))


def real_run(corpus):
    return read_runs(real_log(corpus))[0]


def answer_for(run, **changes):
    """Blames the last call, with true quotes. It says nothing of where the run really went wrong."""
    step = [step for step in run.steps if step.calls][-1]
    evidence = {
        **VERDICT["evidence"],
        "step": step.step,
        "commitment": step.calls[0].arguments,
        "reference": {"step": 0, "text": run.task[:80].strip()},
        **changes,
    }
    return {
        **VERDICT,
        "ranking": [{**VERDICT["ranking"][0], "step": step.step}],
        "evidence": evidence,
        "errors": [evidence],
    }
