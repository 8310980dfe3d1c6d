"""What a report masks, and how that is shown to its sender."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from trajdebug.analysis.masking import Masker
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.text.search import folded

CAUTION = (
    "Patterns miss some secrets, and names, phone numbers and postal addresses are not looked for. "
    "Read the report before you send it."
)
_PLACES_NAMED = 3


@dataclass
class MaskedValue:
    """One secret, wherever it occurs."""

    kind: str
    label: str
    """What stands in its place. Labels are numbered, so that a value can still be followed."""
    hint: str
    """Enough of it for its owner to know it."""
    steps: list[int] = field(default_factory=list)
    """0 is the task or the failure. Empty when it occurs only outside the steps, as in a note."""

    def describe(self) -> str:
        places = [f"step {step}" if step else "the task" for step in self.steps[:_PLACES_NAMED]]
        more = f" and {len(self.steps) - len(places)} more" if len(self.steps) > len(places) else ""
        where = f", in {', '.join(places)}{more}" if places else ", in no step"
        return f"{self.hint} → {self.label}{where}"


class ReportMasker(Masker):
    """Holds the masked ``run`` and ``diagnosis`` of a report."""

    def __init__(self, run: Run, diagnosis: Diagnosis, also: Iterable[str] = ()) -> None:
        super().__init__(run, diagnosis, emails=True, numbered=True, also=also)
        self.diagnosis = self.mask(diagnosis)

    def values(self) -> list[MaskedValue]:
        """What was taken out. A word of the user's that occurs nowhere is not listed."""
        secrets = self.secrets
        values = {
            value: MaskedValue(kind, secrets.labels[value], _hint(value, kind))
            for value, kind in secrets.kinds.items()
        }
        for number in range(len(self.run.steps) + 1):
            texts = (text for _, text in self._original.fields(number))
            for value in {secret.value for text in texts for secret in self.find(text)}:
                values[value].steps.append(number)
        used = {secret.value for found in self._found.values() for secret in found}
        return [masked for value, masked in values.items() if value in used]

    def unmet(self, words: Iterable[str]) -> list[str]:
        """Those of the user's words that hide nothing, perhaps for a typing mistake."""
        met = folded(
            "\0".join(
                f"{s.value}\0{text[s.start : s.end]}" for text, found in self._found.items() for s in found
            )
        )
        return [word for word in words if folded(word.strip()) not in met]


def find_masked(run: Run, diagnosis: Diagnosis, also: Iterable[str] = ()) -> list[MaskedValue]:
    """What a report of this run would mask."""
    return ReportMasker(run, diagnosis, also).values()


def _hint(value: str, kind: str) -> str:
    if kind == "e-mail":
        return f"{value[0]}…@{value.rpartition('@')[2]}"
    return f"{value[: min(4, len(value) // 5)]}… ({len(value)} characters)"
