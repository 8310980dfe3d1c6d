"""What a detector hands to the later stages."""

from dataclasses import dataclass

from trajdebug.diagnosis.records import Quote, Trigger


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
