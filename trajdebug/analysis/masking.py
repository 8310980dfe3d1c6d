"""Masks a run, and whatever is made from it, with all that the whole run gives away."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel

from trajdebug.analysis.quotes import Quote, field_text
from trajdebug.config import home
from trajdebug.ingest import Run, TrajdebugError, decode_text
from trajdebug.text.masking import Secret, Secrets, replace

T = TypeVar("T")

STANDING_LIST = "mask.txt"
# These name a run, an engine or a field. They are our own words, and are looked up as they stand.
_REFERENCES = {"run", "engine", "field"}


class Masker:
    """Learns the secrets of a run and of any other records or texts given, and then masks them in anything.

    Records are walked, so a field that is added to one is masked with no change here.
    """

    def __init__(
        self,
        run: Run,
        *others: object,
        emails: bool = False,
        numbered: bool = False,
        also: Iterable[str] = (),
    ) -> None:
        self.secrets = Secrets(emails=emails, numbered=numbered)
        self._original = run
        self._own = dict.fromkeys([*_texts([run], []), *(text for _, text in run.fields(0))])
        self._found: dict[str, list[Secret]] = {}
        self.secrets.learn(self._own)
        self.secrets.learn(
            (text for text in dict.fromkeys(_texts(others, [])) if text not in self._own), excerpts=True
        )
        for value in (*_standing_list(), *also):
            self.secrets.add(value)

    @cached_property
    def run(self) -> Run:
        return self.mask(self._original).model_copy(update={"id": self._original.id})

    def mask(self, item: T) -> T:
        """A masked copy of a text, a record, or a list or dict of them. Quotes stay true to ``run``."""
        return cast(T, self._masked(item)) if self.secrets.kinds else item

    def find(self, text: str) -> list[Secret]:
        """A text that is not the run's own may have been cut out of it, in the middle of a secret."""
        if text not in self._found:
            self._found[text] = self.secrets.find(text, excerpt=text not in self._own)
        return self._found[text]

    def unmask(self, quote: Quote) -> Quote:
        """The words of the real run that a located quote of the masked run stands for."""
        text = self._field_of(quote)
        start, end = quote.start, quote.start + len(quote.text)
        for secret in self.find(text):
            label_end = secret.start + len(secret.label)
            growth = secret.end - label_end
            if start > secret.start:
                start = start + growth if start >= label_end else secret.start
            if end > secret.start:
                end = end + growth if end >= label_end else secret.end
        return quote.model_copy(update={"text": text[start:end], "start": start})

    def _masked(self, item: Any) -> Any:
        if isinstance(item, str):
            return replace(item, self.find(item), 0, len(item))
        if isinstance(item, Quote) and self._field_of(item).startswith(item.text, item.start):
            return self._masked_quote(item)
        if isinstance(item, BaseModel):
            parts = {name: getattr(item, name) for name in _open_fields(type(item))}
            return item.model_copy(update={name: self._masked(part) for name, part in parts.items() if part})
        if isinstance(item, dict):
            return {self._masked(key): self._masked(part) for key, part in item.items()}
        return type(item)(map(self._masked, item)) if type(item) in (list, tuple) else item

    def _masked_quote(self, quote: Quote) -> Quote:
        """A quote may begin or end inside a secret, so it is masked as part of its field."""
        text = self._field_of(quote)
        secrets = self.find(text)
        start = next((s.start for s in secrets if s.start < quote.start < s.end), quote.start)
        shrunk = sum(s.end - s.start - len(s.label) for s in secrets if s.end <= start)
        words = replace(text, secrets, start, quote.start + len(quote.text))
        return quote.model_copy(update={"text": words, "start": start - shrunk})

    def _field_of(self, quote: Quote) -> str:
        return field_text(self._original, quote.step, quote.field)


def _texts(parts: Iterable[object], found: list[str]) -> list[str]:
    """Add every text within these to ``found``."""
    for part in parts:
        if isinstance(part, str):
            found.append(part)
        elif not part or isinstance(part, int):
            continue
        elif isinstance(part, (list, tuple)):
            _texts(part, found)
        elif isinstance(part, dict):
            for key, value in part.items():
                _texts((key, value), found)
                if isinstance(value, str):
                    found.append(f'{key}: "{value}"')  # the key may be all that gives it away
        elif isinstance(part, BaseModel):
            _texts(filter(None, map(vars(part).get, _open_fields(type(part)))), found)
    return found


@cache
def _open_fields(record: type[BaseModel]) -> list[str]:
    """The fields that can hold a log's words."""
    return [
        name
        for name, field in record.model_fields.items()
        if Literal not in map(get_origin, (field.annotation, *get_args(field.annotation)))
        and not (name in _REFERENCES and field.annotation is str)
    ]


def _standing_list() -> list[str]:
    path = home() / STANDING_LIST
    try:
        return decode_text(path.read_bytes(), str(path)).splitlines() if path.exists() else []
    except OSError as error:
        raise TrajdebugError(f"{path}: {error.strerror}") from error
