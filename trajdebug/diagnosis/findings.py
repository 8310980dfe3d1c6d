"""What a detector hands to the later stages."""

from dataclasses import dataclass

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.records import Trigger, TriggerKind

PROOF = 0.5
"""The strength from which a trigger is shown as evidence rather than as a suspicion."""
CLEAR = 0.75
"""The strength of two quotes that plainly conflict."""
CERTAIN = 0.85
"""The strength of a conflict that was checked, as against replayed state. It outranks all others."""


@dataclass(kw_only=True)
class Finding:
    """A trigger, with what its detector knows of the error's later life."""

    trigger: Trigger
    object: str
    """The concrete thing violated, in a few words. Findings with the same object form one instance."""
    resolution: Quote | None = None
    """Later words that show it was put right."""
    mark: Quote | None = None
    """Words that show it reached the outcome. Without them, ``values`` and the step's effects decide."""
    values: tuple[str, ...] = ()
    """The wrong values, to be followed through the dependency graph."""
    caused_by: str | None = None
    """The object of the earlier finding that this one is a symptom of."""

    @classmethod
    def of(
        cls,
        detector: str,
        kind: TriggerKind,
        commitment: Quote,
        reference: Quote,
        *,
        object: str,
        explanation: str,
        advice: str,
        strength: float,
        cause: str = "",
        resolution: Quote | None = None,
        mark: Quote | None = None,
        values: tuple[str, ...] = (),
        caused_by: str | None = None,
    ) -> "Finding":
        """A finding at the step of its commitment."""
        trigger = Trigger(
            step=commitment.step,
            kind=kind,
            commitment=commitment,
            reference=reference,
            detector=detector,
            explanation=explanation,
            cause=cause,
            advice=advice,
            strength=strength,
        )
        return cls(
            trigger=trigger,
            object=object,
            resolution=resolution,
            mark=mark,
            values=values,
            caused_by=caused_by,
        )
