"""A scripted agent for the boot-refund sample: as a model, and as a runner."""

import json
import shlex
import sys
from pathlib import Path

from tests.model.scripted import says

REFUND = Path(__file__).parents[2] / "samples/logs/boot-refund.json"
_RUNNER = """
import json, os, pathlib, sys, time
resume = json.load(open(os.environ["TRAJDEBUG_RESUME"]))
folder = pathlib.Path(__file__).parent
(folder / f"started-{os.getpid()}").write_text(json.dumps(resume))
while (folder / "hold").exists() and len(list(folder.glob("started-*"))) > 4:
    time.sleep(0.05)
print(json.dumps({"messages": resume["messages"], "success": resume["repair"]["step"] <= int(sys.argv[1])}))
"""


def runner(folder, cause):
    """It passes up to ``cause``. While ``folder`` has a file named hold, trials after the fourth wait."""
    (folder / "runner.py").write_text(_RUNNER)
    return shlex.join([sys.executable, "-S", str(folder / "runner.py"), str(cause)])


def refunds(wrongly):
    method = "gift_card_2290" if wrongly else "visa_8834"
    arguments = json.dumps({"payment_method_id": method, "amount": 148, "return_id": "ret_9057"})
    call = {"id": "1", "type": "function", "function": {"name": "issue_refund", "arguments": arguments}}
    return says(None, "tool_calls", tool_calls=[call])


def careful_when_told(words):
    return lambda body: refunds(wrongly=words not in json.dumps(body))
