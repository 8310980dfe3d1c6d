"""Keeps log text as text wherever it is shown or sent."""

from trajdebug.text.excerpts import (
    clip,
    count,
    estimate_tokens,
    fence,
    in_quotes,
    map_texts,
    one_line,
    terminal_safe,
)
from trajdebug.text.masking import Secret, find_secrets, mask

__all__ = [
    "Secret",
    "clip",
    "count",
    "estimate_tokens",
    "fence",
    "find_secrets",
    "in_quotes",
    "map_texts",
    "mask",
    "one_line",
    "terminal_safe",
]
