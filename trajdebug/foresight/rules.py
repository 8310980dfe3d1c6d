"""The learned layer: rules distilled from the calls that failed, and similar past calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trajdebug.analysis.terms import terms_of
from trajdebug.foresight.circumstances import ALWAYS, describe
from trajdebug.foresight.records import Circumstance, Observation, Reason
from trajdebug.memory.generalising import shape_of
from trajdebug.text import count

FULL_TRUST = 10
"""Fewer observations than this are trusted in proportion."""

_PRIORS = {
    "repeat": 0.9,
    "overdraws": 0.8,
    "unseen": 0.7,
    "ignores": 0.7,
    "streak": 0.6,
    "blamed": 0.5,
    "just_failed": 0.35,
}
"""Signs of trouble with any tool, and the risk assumed until stored calls say otherwise."""
_PRIOR_WEIGHT = 3
_ERROR_WORDS = {
    "empty": "empty required missing",
    "changed": "already",
    "exceeds": "exceed enough insufficient",
}
"""How errors speak of circumstances that have no words of their own."""
_LEAST_CASES = 3
_STRONG = 0.8
_ALIKE = 0.8


def trust(observations: int) -> float:
    return min(1.0, observations / FULL_TRUST)


class ToolRecord:
    """How the calls of one tool have fared, circumstance by circumstance."""

    def __init__(self, tool: str, observations: Sequence[Observation]) -> None:
        self.tool = tool
        self.observations = observations
        self.successes = sum(not past.failed for past in observations)
        self._under: dict[Circumstance, list[Observation]] = defaultdict(list)
        for past in observations:
            for fact in past.facts:
                self._under[fact].append(past)

    @property
    def failure_rate(self) -> float:
        return (len(self.observations) - self.successes + 0.5) / (len(self.observations) + 1)

    def reasons(self, facts: frozenset[Circumstance]) -> Iterator[Reason]:
        """One ground for each sign of trouble, and the best rule for each error."""
        rules: dict[str, Reason] = {}
        for fact in sorted(facts):
            if fact.kind in _PRIORS:
                yield self._known_sign(fact)
            elif error := _commonest_error(self._under[fact]):
                rule, shape = self._distil(fact, error), shape_of(error)
                if rule and (shape not in rules or rule.risk > rules[shape].risk):
                    rules[shape] = rule
        yield from rules.values()

    def similar(self, tokens: frozenset[str], least: float) -> list[Observation]:
        """Past calls whose arguments overlap at least this much (Jaccard), the closest first."""
        scored = [(_jaccard(tokens, past.tokens), past) for past in self.observations]
        return [past for score, past in sorted(scored, key=lambda pair: -pair[0]) if score >= least]

    def precedent(self, tokens: frozenset[str]) -> Reason | None:
        """What became of nearly the same call."""
        alike = self.similar(tokens, _ALIKE)
        failed = [past for past in alike if past.failed]
        if not failed:
            return None
        text = (
            f"Nearly the same call failed {len(failed)} of {count(len(alike), 'time')}: “{failed[0].result}”"
        )
        risk = (len(failed) + 0.5) / (len(alike) + 1) * trust(len(alike))
        return Reason(kind="similar", layer="learned", text=text, risk=risk, observations=len(alike))

    def _known_sign(self, fact: Circumstance) -> Reason:
        failed, seen = sum(past.failed for past in self._under[fact]), len(self._under[fact])
        risk = (failed + _PRIORS[fact.kind] * _PRIOR_WEIGHT) / (seen + _PRIOR_WEIGHT)
        sentence = describe(fact)
        text = sentence if sentence.startswith(fact.subject or "\0") else sentence[0].upper() + sentence[1:]
        text += f". In stored runs that failed {failed} of {count(seen, 'time')}." if seen else "."
        kind = "missing_input" if fact.kind == "unseen" else fact.kind
        return Reason(kind=kind, layer="history", text=text, risk=risk, observations=seen)

    def _distil(self, fact: Circumstance, error: str) -> Reason | None:
        """The rule that this circumstance brings this error, unless the two may meet by coincidence."""
        under, shape = self._under[fact], shape_of(error)
        explained = [
            past for past in under if past.failed and (fact == ALWAYS or shape_of(past.result) == shape)
        ]
        rate = _rate_by_case(explained, [past for past in under if not past.failed])
        if fact == ALWAYS:
            bearing, when = len(under), ""
        elif self.successes and (self._mentions(error, fact) or _is_established(explained, rate)):
            # The calls that worked without the circumstance bear the rule out as well.
            bearing, when = len(explained) + self.successes, f" when {describe(fact)}"
        else:
            return None
        text = f"{self.tool} failed {len(explained)} of {count(len(under), 'time')}{when}: “{error}”"
        return Reason(
            kind="rule", layer="learned", text=text, risk=rate * trust(bearing), observations=bearing
        )

    def _mentions(self, error: str, fact: Circumstance) -> bool:
        words = f"{fact.subject.partition(' ')[2]} {fact.value} {_ERROR_WORDS.get(fact.kind, '')}"
        return not (terms_of(words) - terms_of(self.tool)).isdisjoint(terms_of(error))


def _commonest_error(observations: Sequence[Observation]) -> str:
    errors = [past.result for past in observations if past.failed]
    shapes = Counter(map(shape_of, errors))
    return max(errors, key=lambda error: shapes[shape_of(error)], default="")


def _rate_by_case(failed: Sequence[Observation], worked: Sequence[Observation]) -> float:
    """The share that failed, with one vote for each case: an agent that loops does not make a rule."""
    failures, successes = (Counter(past.case for past in group) for group in (failed, worked))
    votes = [failures[case] / (failures[case] + successes[case]) for case in failures | successes]
    return (sum(votes) + 0.5) / (len(votes) + 1)


def _is_established(failures: Sequence[Observation], rate: float) -> bool:
    return len({past.case for past in failures}) >= _LEAST_CASES and rate >= _STRONG


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if one or other else 1.0
