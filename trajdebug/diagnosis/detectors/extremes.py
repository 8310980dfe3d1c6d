"""Naming as the highest or lowest an entry that the result shows is not."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, previous_attempt
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.entities import Entities
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import NUMBER, is_statement, to_number
from trajdebug.diagnosis.detectors.results import misreading
from trajdebug.diagnosis.findings import Finding

_HIGHEST = ("highest", "largest", "biggest", "most expensive", "最高", "最多")
_EXTREME = Cue(*_HIGHEST, "lowest", "smallest", "cheapest", "最低", "最便宜")
_ROW = re.compile(rf"""\W*([^\W\d][\w -]{{0,40}}?)['"]?[ :=|,]+[$€£¥]?({NUMBER})\W*""")
_LONGEST_TABLE = 2000


def detect(context: Context) -> Iterator[Finding]:
    for hit in context.shared(agent_words).first_by_step(_EXTREME).values():
        source = context.shared(previous_attempt).get(hit.step)
        if source is None or len(source.result) > _LONGEST_TABLE or hit.step - source.step > 1:
            continue
        table = _table(context, source)
        named = [
            name
            for name in table
            if re.search(rf"(?<![a-z0-9]){re.escape(name.lower())}(?![a-z0-9])", hit.sentence)
        ]
        if len(table) < 2 or len(named) != 1 or not is_statement(hit.sentence) or "second" in hit.sentence:
            continue
        best = (max if hit.match[0] in _HIGHEST else min)(table.values())
        if table[named[0]] != best:
            subject = f"which entry is {hit.match[0]}"
            yield misreading(
                context, "results.extreme", hit, source.quote_result(), source, subject, named[0]
            )


def _table(context: Context, source: Attempt) -> dict[str, float]:
    """The result as names with one number each. With more columns, the agent may have filtered by them."""
    parsed = context.shared(Entities).results.get(source)
    if isinstance(parsed, list):
        pairs = [list(row.values()) if isinstance(row, dict) else row for row in parsed]
        plain = all(type(pair) is list and [*map(type, pair)] in ([str, int], [str, float]) for pair in pairs)
        return dict(pairs) if plain else {}
    rows = [_ROW.fullmatch(row) for row in re.split(r"[;\n]|\), ", source.output) if row.strip()]
    return {row[1]: to_number(row[2]) for row in rows if row} if all(rows) else {}
