"""Finds keys, passwords and e-mail addresses, so that they can be kept out of what is shared."""

import re
from functools import cache
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str

    @property
    def label(self) -> str:
        return f"[masked {self.kind}]"


_SECRET_NAME = (
    r"(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|passphrase"
    r"|(?:access|auth|api|refresh|session|bot|github|hf|npm)[_-]?token|(?<![a-z_])token|密码|密钥)"
)
# Each pattern's group is the part to hide. Repeats are bounded, so no text makes a search quadratic.
_PATTERNS = (
    (
        "private key",
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=:,\\]{0,8000}(?:-----END [A-Z ]{0,31}-----)?)",
    ),
    (
        "API key",
        r"(?<![A-Za-z0-9])((?:[sprk]k[-_](?=[\w-]{0,60}\d)|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|lsv2_)"
        r"[A-Za-z0-9_-]{16,300}|(?:hf|gsk|npm)_[A-Za-z0-9]{24,80}|(?:AKIA|ASIA)[A-Z0-9]{16}"
        r"|AIza[A-Za-z0-9_-]{35})",
    ),
    ("token", r"(?<![\w-])(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,4000}\.[\w-]{8,2000})"),
    ("token", r"\b(?:Bearer|Authorization: Basic) {1,3}((?=[^\s]{0,80}[\d=])[A-Za-z0-9._~+/=-]{12,2000})"),
    ("password", r"://[^\s:/@]{0,100}:([^\s/@]{1,200})@"),
    ("secret", rf"""(?i){_SECRET_NAME}\\?["']? ?[:=：] ?\\?["']([^\s"'\\]{{4,300}})\\?["']"""),
    # Unquoted, a value needs a digit: `password = form.password` is code, not a secret.
    ("secret", rf"(?i){_SECRET_NAME} ?[:=：] ?((?=[^\s(\[]{{0,60}}\d)[A-Za-z0-9_+/=!@#%^*.-]{{6,300}})"),
)
_EMAIL = (
    "e-mail",
    r"(?a)(?:(?<=\\[nt])|(?<![\w.+\\-]))([\w.+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24})\b",
)


@cache
def _compiled(emails: bool) -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(pattern)) for kind, pattern in (*_PATTERNS, *([_EMAIL] if emails else []))]


def find_secrets(text: str, *, emails: bool = False) -> list[Secret]:
    """Return the places to hide, in order and without overlaps."""
    found = sorted(
        Secret(*match.span(1), kind)
        for kind, pattern in _compiled(emails)
        for match in pattern.finditer(text)
    )
    merged: list[Secret] = []
    for secret in found:
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def mask(text: str, *, emails: bool = False) -> str:
    """Replace each secret by a label such as ``[masked API key]``."""
    parts, position = [], 0
    for secret in find_secrets(text, emails=emails):
        parts += [text[position : secret.start], secret.label]
        position = secret.end
    return "".join(parts) + text[position:]
