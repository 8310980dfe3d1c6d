"""The signals that a step can carry, each with the weight it is expected to have before any fitting."""

from typing import NamedTuple

Signals = dict[str, float]


class Meaning(NamedTuple):
    prior: float
    description: str


FAMILIES = {
    "calls": "a failed call",
    "garbled": "a call that arrived mangled",
    "loops": "a loop",
    "provenance": "something that no tool or user supplied",
    "results": "a misread result",
    "intent": "an action against the agent's own thought",
    "instructions": "a broken instruction",
    "completion": "unfinished work",
    "horizon": "a lost goal or decision",
    "coding": "a faulty edit",
    "state": "a bad write to state",
}

MEANINGS = {
    # What the detectors found.
    "evidence": Meaning(3.0, "starts an error that reaches the outcome"),
    "clear": Meaning(2.5, "the two quotes plainly conflict"),
    "certain": Meaning(5.0, "the conflict was checked against the agent's state or the failure"),
    "preceded": Meaning(-1.0, "other errors that reach the outcome come before it"),
    "symptom": Meaning(0.5, "carries on an error that began earlier"),
    "dormant": Meaning(0.7, "starts an error that was never put right"),
    "repaired": Meaning(-0.5, "its error was put right"),
    "hinted": Meaning(2.0, "departs from the passing runs"),
    **{f"family.{family}": Meaning(0.0, f"the error is {kind}") for family, kind in FAMILIES.items()},
    # What kind of turn it is.
    "acts": Meaning(0.5, "acts through a tool"),
    "reports": Meaning(0.4, "brings back what other agents go by"),
    "looks_up": Meaning(-1.5, "only reads"),
    "searches": Meaning(-0.6, "only searches for leads"),
    "irreversible": Meaning(1.0, "makes a change that cannot be undone"),
    "changes": Meaning(0.7, "changes something"),
    "last_edit": Meaning(1.0, "is the last edit of a file that the result holds"),
    "delegates": Meaning(-0.3, "hands work to another agent"),
    "deliberates": Meaning(-1.0, "only thinks"),
    "filler": Meaning(-2.5, "says next to nothing"),
    "plans": Meaning(-0.7, "only plans or asks"),
    "user": Meaning(-1.5, "is the user's turn"),
    "chooses": Meaning(1.0, "makes the choice that a later change carries out"),
    "proposes": Meaning(0.8, "puts to the user the change that is then made"),
    "refuses": Meaning(0.7, "declines or gives up"),
    # What the outcome rests on.
    "answer_origin": Meaning(1.0, "is where the answer first appears"),
    "new_facts": Meaning(0.7, "states facts of its own that later steps repeat"),
    "concludes": Meaning(1.2, "is the first to declare a result"),
    "after_conclusion": Meaning(-1.2, "comes after the result was declared"),
    "after_failure": Meaning(0.5, "carries on without a tool after a call gave nothing"),
    "came_up_empty": Meaning(0.7, "its code ran and gave nothing"),
    "abandons": Meaning(1.0, "drops the plan for a new one"),
    # Where it stands.
    "opening": Meaning(-0.5, "opens the run"),
    "routine": Meaning(-1.0, "is one of very many turns of its kind"),
    "late": Meaning(-0.7, "has many turns of its kind before it"),
}
