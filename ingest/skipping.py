"""How rows that give no step are reported."""

from collections import Counter

from .values import Json, as_object, as_word, first

_LISTED = 8


def row_type(raw: Json) -> str:
    return as_word(first(as_object(raw), "type", "kind", "event", "role"))[:60] or "untyped"


def skipped_rows(kinds: Counter[str], why: str) -> str:
    """Such as "skipped 3 rows of bookkeeping: mode ×2, summary ×1"."""
    listed = ", ".join(f"{kind} ×{count}" for kind, count in kinds.most_common(_LISTED))
    total, more = kinds.total(), ", …" if len(kinds) > _LISTED else ""
    return f"skipped {total} row{'s' * (total > 1)} {why}: {listed}{more}"
