"""Takes secrets and e-mail addresses out of a run and its diagnosis, keeping every quote true to the run."""

import re
from dataclasses import dataclass, field
from typing import Any

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.text import Secret, find_secrets

# A shorter value would be found inside ordinary words.
_SHORTEST_TRACED = 6
_PLACES_NAMED = 3
_FRAGMENT = re.compile(r"[A-Za-z0-9_.+@/!#%^*-]{5,}[A-Za-z0-9]")
_OUR_OWN_WORDS = {"basis", "engine", "field", "kind", "outcome", "role", "run", "state", "time"}
_UNREPORTED: dict[str, Any] = {
    "tools": True,
    "initial_state": True,
    "state_schema": True,
    "steps": {"__all__": {"state": {"edits", "recorded"}}},
}


@dataclass
class MaskedValue:
    """One secret, wherever it occurs."""

    kind: str
    label: str
    """What stands in its place. Labels are numbered, so that a value can still be followed."""
    hint: str
    """Enough of it for its owner to know it."""
    steps: list[int] = field(default_factory=list)
    """0 is the task. Empty when it occurs only outside the steps, as in a note."""

    def describe(self) -> str:
        places = [f"step {step}" if step else "the task" for step in self.steps[:_PLACES_NAMED]]
        more = f" and {len(self.steps) - len(places)} more" if len(self.steps) > len(places) else ""
        return f"{self.hint} → {self.label}" + (f", in {', '.join(places)}{more}" if places else "")


def find_masked(run: Run, diagnosis: Diagnosis) -> list[MaskedValue]:
    """What a report of this run would mask."""
    return list(Masker(run, diagnosis).values.values())


class Masker:
    """Holds the masked ``run`` and ``diagnosis``, and the ``values`` that were taken out."""

    def __init__(self, run: Run, diagnosis: Diagnosis) -> None:
        self.values: dict[str, MaskedValue] = {}
        self._original = run
        self._found: dict[str, list[Secret]] = {}
        self._traced: re.Pattern[str] | None = None
        self._survey()
        self._all_values = "\0".join(self.values).lower()
        self.run = Run.model_validate(self._walk(run.model_dump(exclude=_UNREPORTED), in_prose=False))
        self.run.id = run.id
        self.diagnosis = Diagnosis.model_validate(self._walk(diagnosis.model_dump(), in_prose=True))

    def _survey(self) -> None:
        """A password is known by the words before it, so note each value first and then find it anywhere."""
        numbers = range(len(self._original.steps) + 1)
        fields = [(number, text) for number in numbers for _, text in self._original.fields(number)]
        for _, text in fields:
            for secret in self._secrets_in(text):
                self._value_of(text, secret)
        traced = [
            v for v, found in self.values.items() if len(v) >= _SHORTEST_TRACED and found.kind != "e-mail"
        ]
        if traced:
            self._traced = re.compile("|".join(map(re.escape, sorted(traced, key=len, reverse=True))))
        for number, text in fields:
            for secret in self._secrets_in(text):
                steps = self._value_of(text, secret).steps
                if steps[-1:] != [number]:
                    steps.append(number)

    def _secrets_in(self, text: str) -> list[Secret]:
        if text not in self._found:
            self._found[text] = find_secrets(text, emails=True)
        known = self._traced.finditer(text) if self._traced else ()
        return _merged([*self._found[text], *(Secret(*match.span(), "secret") for match in known)])

    def _value_of(self, text: str, secret: Secret) -> MaskedValue:
        value = text[secret.start : secret.end]
        if value not in self.values:
            label = f"[masked {secret.kind} {len(self.values) + 1}]"
            self.values[value] = MaskedValue(secret.kind, label, _hint(value, secret.kind))
        return self.values[value]

    def _replace(self, text: str, start: int, end: int) -> str:
        """A stretch of a text, with a label for each secret that reaches into it."""
        parts, position = [], start
        for secret in self._secrets_in(text):
            if secret.start < end and secret.end > start:
                parts += [text[position : secret.start], self._value_of(text, secret).label]
                position = secret.end
        return "".join(parts) + text[position:end]

    def _walk(self, item: Any, *, in_prose: bool) -> Any:
        if isinstance(item, str):
            masked = self._replace(item, 0, len(item))
            return _FRAGMENT.sub(self._mask_fragment, masked) if in_prose else masked
        if isinstance(item, list):
            return [self._walk(part, in_prose=in_prose) for part in item]
        if not isinstance(item, dict):
            return item
        if item.keys() == Quote.model_fields.keys():
            return self._mask_quote(Quote(**item))
        return {
            key: part
            if key in _OUR_OWN_WORDS and isinstance(part, str)
            else self._walk(part, in_prose=in_prose)
            for key, part in item.items()
        }

    def _mask_fragment(self, match: re.Match[str]) -> str:
        """An explanation clips what it cites, and a clipped secret no longer looks like one."""
        is_clipped = "…" in match.string[max(0, match.start() - 1) : match.end() + 2]
        is_plain_word = match[0].isalpha() and not is_clipped
        return "[masked]" if not is_plain_word and match[0].lower() in self._all_values else match[0]

    def _mask_quote(self, quote: Quote) -> Quote:
        """A quote may begin or end inside a secret, so it is masked as part of its field."""
        text = dict(self._original.fields(quote.step)).get(quote.field, "")
        if not text.startswith(quote.text, quote.start):
            return quote.model_copy(update={"text": self._walk(quote.text, in_prose=True)})
        words = self._replace(text, quote.start, quote.start + len(quote.text))
        start = dict(self.run.fields(quote.step))[quote.field].find(words)
        return quote.model_copy(update={"text": words, "start": start})


def _merged(secrets: list[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def _hint(value: str, kind: str) -> str:
    if kind == "e-mail":
        return f"{value[0]}…@{value.rpartition('@')[2]}"
    return f"{value[: min(4, len(value) // 5)]}… ({len(value)} characters)"
