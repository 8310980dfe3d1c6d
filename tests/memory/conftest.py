import itertools
import json

import pytest

from trajdebug import Diagnosis, Memory, Run
from trajdebug.analysis.quotes import Quote, cite
from trajdebug.diagnosis.records import Candidate, Instance, Trigger
from trajdebug.ingest import Call, Step

POLICY = """# Bike hire
## Extending a hire
- A hire can be extended only before its due date, never once overdue, and by at most 14 days.
## Refunds
- Deposits are never refunded in cash.
"""


@pytest.fixture
def memory():
    return Memory()


@pytest.fixture
def store_run(memory):
    """Store a two-step run with a diagnosis written out here, so that no test depends on the detectors."""
    numbers = itertools.count(1)

    def store(task="Please extend my bike hire", tool="extend_hire", error=None, outcome="failed", hire=None):
        number = next(numbers)
        hire = hire or f"H-{7000 + number}"
        result = error.replace("{hire}", hire) if error else "done"
        call = Call(name=tool, arguments=json.dumps({"hire_id": hire}), result=result, error=bool(error))
        steps = [Step(step=1, actor="agent", calls=[call]), Step(step=2, actor="agent", text="All done.")]
        run = Run(id=f"run{number}", file=f"{number}.json", task=task, instructions=POLICY, steps=steps)
        run.outcome = outcome
        memory.store.add(run, _diagnosis(run, call))
        return run.id

    return store


def _diagnosis(run, call):
    diagnosis = Diagnosis(run=run.id, file=run.file, outcome=run.outcome, steps=2)
    commitment = Quote(step=1, text=call.arguments, field="calls.0.arguments")
    blamed = Candidate(
        step=1,
        message=None,
        actor="agent",
        confidence=0.5,
        basis="suspect",
        summary=f"The outcome rests on {call.name}.",
        commitment=commitment,
    )
    if call.error:
        blamed.basis, blamed.grounds, blamed.instance = "evidence", "conflict", "E1"
        blamed.reference = Quote(step=1, text=call.result, field="calls.0.result")
        blamed.summary = f"{call.name} failed with “{call.result}”"
        blamed.advice = f"Look the hire up before calling {call.name}, or you get {cite(call.result)}."
        trigger = Trigger(
            step=1,
            kind="history",
            commitment=commitment,
            reference=blamed.reference,
            detector="calls.failed",
            explanation=blamed.summary,
        )
        diagnosis.instances = [Instance(id="E1", object=call.name, state="active", triggers=[trigger])]
    diagnosis.ranking = [] if run.outcome == "passed" else [blamed]
    return diagnosis
