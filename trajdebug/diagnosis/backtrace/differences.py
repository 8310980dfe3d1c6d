"""Sets the changes that a run made against those that it should have made."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.effects import effect_of, is_named_as_read
from trajdebug.analysis.values import parse_json
from trajdebug.diagnosis.backtrace.talk import record_of
from trajdebug.diagnosis.backtrace.wording import listed
from trajdebug.ingest import Call
from trajdebug.text import one_line

_SMALL_COUNT = 20
_MOST_PAIRS = 10_000


class WrongArgument(NamedTuple):
    path: str
    """Such as ``flights[0].date``."""
    sent: Any
    wanted: Any

    @property
    def argument(self) -> str:
        """The tool's own parameter that holds it."""
        return self.path.partition(".")[0].partition("[")[0] or "input"

    @property
    def key(self) -> str:
        """The key that it stands under in the JSON."""
        return self.path.rpartition(".")[2].partition("[")[0]

    def __str__(self) -> str:
        return f"{self.path or 'input'} {shown(self.sent)} instead of {shown(self.wanted)}"


class Difference(NamedTuple):
    """A call that was made with ``wrong`` arguments, one that was ``made`` for nothing, or a missing one."""

    call: Call
    """The expected call, or the extra one."""
    made: Attempt | None
    wrong: Sequence[WrongArgument] = ()

    def __str__(self) -> str:
        if self.wrong:
            return f"{self.call.name} was called with {listed([str(wrong) for wrong in self.wrong], 6)}"
        if self.made:
            return f"{signature(self.call)} was called and should not have been"
        return f"{signature(self.call)} was never carried out"


def shown(value: Any, limit: int = 120) -> str:
    """An argument's value, briefly."""
    if value in (None, [], ""):
        return "nothing"
    if isinstance(value, dict):
        return one_line(" ".join(map(shown, value.values())), limit)
    if isinstance(value, list):
        return one_line(f"[{', '.join(map(shown, value))}]", limit)
    return one_line(value if isinstance(value, str) else json.dumps(value), limit)


def signature(call: Call) -> str:
    arguments = _arguments(call)
    if not isinstance(arguments, dict):
        return f"{call.name}({one_line(call.arguments, 100)})"
    return f"{call.name}({', '.join(f'{key}={shown(value, 70)}' for key, value in arguments.items())})"


def differences(context: Context, expected: Sequence[Call]) -> list[Difference]:
    """Reads and the order of calls do not count, and neither does a call that the tool refused."""
    wanted = [
        call
        for call in expected
        if effect_of(call, context.config) != "read" or not is_named_as_read(call.name)
    ]
    names = {call.name for call in wanted}
    made = [
        call for call in context.shared(attempts) if call.changes or (call.name in names and not call.failed)
    ]
    sent = {attempt: _arguments(attempt.call) for attempt in made}
    missing = {place: _arguments(call) for place, call in enumerate(wanted)}
    # Equal calls pair off first, so that only the few others are each compared with each.
    places = defaultdict[tuple[str, str], deque[int]](deque)
    for place, arguments in missing.items():
        places[wanted[place].name, json.dumps(arguments, sort_keys=True)].append(place)
    for attempt in sorted(made, key=lambda attempt: -attempt.step):
        if equal := places[attempt.name, json.dumps(sent[attempt], sort_keys=True)]:
            del sent[attempt], missing[equal.popleft()]
    # Where even those are many, a call is compared only with the ones about its own record.
    subject = record_of if len(sent) * len(missing) > _MOST_PAIRS else lambda _: ""
    alike = defaultdict[tuple[str, str], list[Attempt]](list)
    for attempt in sent:
        alike[attempt.name, subject(attempt.call)].append(attempt)
    pairs = [
        (list(_compare(sent[attempt], theirs, "")), attempt, place)
        for place, theirs in missing.items()
        for attempt in alike[wanted[place].name, subject(wanted[place])]
    ]
    found = []
    # The closest calls pair first; of two that are as close, the later one is what stands at the end.
    for wrong, attempt, place in sorted(pairs, key=lambda pair: (len(pair[0]), -pair[1].step)):
        if attempt in sent and place in missing:
            del sent[attempt], missing[place]
            if wrong:
                # A sum to pay follows from the other arguments, so it is the least likely to be the mistake.
                wrong.sort(key=lambda each: isinstance(each.sent, int | float) and each.sent > _SMALL_COUNT)
                found.append(Difference(wanted[place], attempt, wrong))
    found += [Difference(attempt.call, attempt) for attempt in sent if attempt.changes]
    found.sort(key=lambda difference: difference.made.step if difference.made else 0)
    return found + [Difference(wanted[place], None) for place in missing]


def _arguments(call: Call) -> Any:
    parsed = parse_json(call.arguments)
    return call.arguments.strip() or {} if parsed is None else parsed


def _compare(sent: Any, wanted: Any, path: str) -> Iterator[WrongArgument]:
    """An expected call may name fewer fields than were sent, and list its items in another order."""
    if isinstance(wanted, dict) and isinstance(sent, dict):
        for key, value in wanted.items():
            yield from _compare(sent.get(key), value, f"{path}.{key}" if path else key)
    elif isinstance(wanted, list) and isinstance(sent, list) and len(sent) == len(wanted):
        if Counter(map(repr, sent)) != Counter(map(repr, wanted)):
            for index, (ours, theirs) in enumerate(zip(sent, wanted, strict=True)):
                yield from _compare(ours, theirs, f"{path}[{index}]")
    elif sent != wanted and str(sent) != str(wanted):
        yield WrongArgument(path, sent, wanted)
