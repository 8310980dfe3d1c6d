"""Runs with fixed diagnoses, so that tests of the pages do not change with the detectors."""

import json

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.gate import locate
from trajdebug.diagnosis.records import Candidate, Diagnosis, Instance, Signal, Trigger
from trajdebug.ingest import Call, Evidence, Failure, Run, Step

LAST = 60
CRITICAL = 30
RULE = "Ship only to the address on file."
WRONG_ADDRESS = "9 Quay Lane"
EXPECTED_ADDRESS = "4 Mill Road"
PATCH = "--- a/label.py\n+++ b/label.py\n@@ -1 +1 @@\n-width = 10\n+width = 12"
STOCK = {"items": [{"sku": f"sku_{n}", "name": "保温杯" if n == 70 else "mug"} for n in range(90)]}


def call(name, result="ok", *, error=False, **arguments):
    return {"calls": [Call(name=name, arguments=json.dumps(arguments), result=result, error=error)]}


def parcel_run(**changes):
    """An agent ships a parcel to the wrong address, and makes one error of each other kind on the way."""
    turns = {
        1: call("find_customer", '{"customer": "cus_4471"}', name_="Ada"),
        2: call("list_orders", '{"order": "ord_8812", "total": 12345678901234567890}', customer="cus_4471"),
        3: call("read_stock", json.dumps(STOCK)),
        4: call("read_log", "\n".join(f"log line {n}" for n in range(1, 301))),
        5: call("print_label", "Error: printer offline", error=True),
        6: {"text": "🙂🙂 The printer was offline, so I try again.", **call("print_label", "printed")},
        7: {"text": "I hand this over.", "recipient": "packer"},
        8: {"actor": "packer", "parent": 7, **call("edit", PATCH, code="import os  # needed")},
        9: {"actor": "packer", "parent": 7, "text": "Packed."},
        12: call("notify", "Error: no such channel", error=True),
        15: call("charge", "Error: charged twice", error=True),
        18: call("refund", "refunded"),
        20: {"actor": "customer", "role": "user", "text": "请把保温杯寄出。"},
        CRITICAL: call("ship", "shipped as trk_5150", order="ord_8812", address=WRONG_ADDRESS),
        LAST: {"text": "It is on its way as trk_5150."},
    }
    filler = {"thought": "I wait for the carrier. " + "Nothing has changed. " * 30}
    steps = [
        Step(**{"step": n, "message": n, "actor": "clerk", **turns.get(n, filler)})
        for n in range(1, LAST + 1)
    ]
    opening = {"task": "Send Ada her order.", "instructions": f"Be brief. {RULE}", "outcome": "failed"}
    return Run(
        **{"id": "parcel", "file": "parcel.json", "format": "made-up", "steps": steps, **opening, **changes}
    )


def quoted(run, step, text):
    quote = locate(run, Quote(step=step, text=text))
    assert quote, f"step {step} does not hold {text!r}"
    return quote


def error(name, state, commitment, reference, resolution=None, why="The call failed."):
    trigger = Trigger(
        step=commitment.step, kind="task", commitment=commitment, reference=reference, explanation=why
    )
    return Instance(
        id=name, object=f"object of {name}", state=state, triggers=[trigger], resolution=resolution
    )


def blame(run, instance, confidence, **changes):
    trigger, step = instance.triggers[0], run.step(instance.origin)
    evidence = {"commitment": trigger.commitment, "reference": trigger.reference, "basis": "evidence"}
    place = {"step": step.step, "message": step.message, "actor": step.actor, "instance": instance.id}
    return Candidate(**place, **evidence | changes, confidence=confidence, summary=trigger.explanation)


def diagnosis_of(run, **found):
    return Diagnosis(run=run.id, file=run.file, outcome=run.outcome, steps=len(run.steps), **found)


def parcel_story():
    run = parcel_run()

    def at(step, text):
        return quoted(run, step, text)

    why = "It shipped to an address that is not on file."
    instances = [
        error("E1", "repaired", at(5, "print_label"), at(5, "printer offline"), at(6, "I try again")),
        error("E2", "dormant", at(12, "notify"), at(12, "no such channel")),
        error("E3", "costly", at(15, "charge"), at(15, "charged twice"), at(18, "refunded")),
        error("E4", "active", at(CRITICAL, WRONG_ADDRESS), at(0, RULE), why=why),
    ]
    signals = [Signal(name="lasting", description="It cannot be undone", weight=1.5)]
    ranking = [blame(run, instances[3], 0.6, signals=signals), blame(run, instances[2], 0.2, basis="suspect")]
    return run, diagnosis_of(run, instances=instances, ranking=ranking, chain=[CRITICAL, LAST])


def failure_story(kind="actions"):
    """The parcel story, with a checker that says what it expected."""
    run, diagnosis = parcel_story()
    evidence = [Evidence(source="checks.json", text=text) for text in ("ship was wrong", EXPECTED_ADDRESS)]
    run.failure = diagnosis.failure = Failure(kind=kind, summary="The parcel never came.", evidence=evidence)
    diagnosis.critical.reference = diagnosis.instances[3].triggers[0].reference = quoted(
        run, 0, EXPECTED_ADDRESS
    )
    if kind == "infrastructure":
        diagnosis.ranking = diagnosis.chain = []
    return run, diagnosis


def clueless_story():
    """A failed run with no error, whose steps are ranked by their position alone."""
    run = parcel_run()
    words = {"actor": "clerk", "basis": "suspect", "confidence": 0.4, "advice": "Be careful."}
    ranking = [Candidate(step=n, message=n, summary=f"Step {n} acts.", **words) for n in (CRITICAL, 8)]
    return run, diagnosis_of(run, ranking=ranking, chain=[CRITICAL, LAST])


def crowded_story(steps, errors):
    """A run with many errors, evenly spread, in all four states."""
    turns = [Step(step=n, actor="clerk", text=f"turn {n}.") for n in range(1, steps + 1)]
    run = Run(id="crowded", file="crowded.json", task="Count.", outcome="failed", steps=turns)
    states = ["active", "repaired", "dormant", "costly"]
    instances = []
    for index in range(errors):
        origin, state = 2 + index * (steps - 3) // errors, states[index % 4]
        here, before, after = (quoted(run, n, f"turn {n}.") for n in (origin, origin - 1, origin + 1))
        instances.append(error(f"E{index + 1}", state, here, before, after if index % 2 else None))
    critical = instances[errors // 8 * 4]
    ranking = [blame(run, critical, 0.5)]
    return run, diagnosis_of(run, instances=instances, ranking=ranking, chain=[critical.origin, steps])
