"""Whether a number can be worked out from others, so that a sum is not taken for an invention."""

import re
from collections.abc import Iterable
from itertools import accumulate

from trajdebug.analysis.words import NUMBER, to_number

_NUMBER = re.compile(NUMBER)
_MOST_OPERANDS = 120


def is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdecimal() and len(value) < 16


def numbers_in(text: str) -> list[float]:
    return [to_number(written) for written in _NUMBER.findall(text)]


def is_derivable(target: float, operands: Iterable[float]) -> bool:
    """Whether one operation on two operands, a small multiple, a rounding or a running total gives it."""
    ordered = [number for number in operands if number][-_MOST_OPERANDS:]
    cents = {round(number * 100) for number in ordered}
    goal = round(target * 100)
    if goal in cents or any(abs(number - target) <= (0.5 if target % 1 == 0 else 0.05) for number in ordered):
        return True
    if any(goal == amount * scale for amount in cents for scale in (10**3, 10**6, 10**9)):
        return True
    for amount in cents - {0}:
        if not cents.isdisjoint((goal - amount, goal + amount, amount - goal)):
            return True
        if goal % amount == 0 and goal // amount <= 12 and amount > 1200:
            return True
        if goal and not cents.isdisjoint((round(100 * goal / amount), round(goal * amount / 100))):
            return True
    totals = {0, *accumulate(round(number * 100) for number in ordered)}
    return any(total - goal in totals for total in totals)
