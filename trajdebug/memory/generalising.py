"""Replaces the ids and values of one run by placeholders, so that its lesson fits the next."""

import re
from collections.abc import Mapping
from functools import lru_cache

from trajdebug.analysis.effects import name_words
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.ingest import Run

QUOTED = re.compile(r"“[^”]*”(?:[^“”]*”)*|`[^`\n]+`")
"""How a diagnosis marks the log's words within its own sentences."""

_VALUE = re.compile(
    r"(?a)(?<![\w./<-])(?:(?P<email>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6})"
    r"|(?P<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)"
    r"|(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,30}(?:\.\d{1,20})?)"
    r"|(?P<id>#?(?=[\w-]{0,60}\d)\w[\w-]{1,80}\w)"
    r"|(?P<code>[A-Z]{5,12}))(?![\w/(-]|\.\w)"
)
_STEP_REFERENCE = re.compile(r"(?i)\b(?:(at|in|from|of|since|by) )?steps? \d+(?:(?:, | and | to |–)\d+)*")
_STATUS_CODE = re.compile(r"(?i)(?:(?:http|status|code|errno|exit)\W{1,3}\d+|error\W{1,3}[45]\d\d)$")
_SHORTEST_NUMERIC_ID = 6
_WORD_WITH_DIGITS = re.compile(
    r"[A-Z]?[a-z]{2,}-?\d{1,3}[a-z]?|[A-Z]{2,4}-?\d|\d{1,2}(?:st|nd|rd|th|[ap]m)|\d\d-\d\d"
)
"""Such as utf-8, sha256, MP3, 21st and 10-12, which are not ids."""
_PARTICULAR = re.compile(
    r"(?P<path>(?<![\w.~:-])[\w.~:-]{0,80}[/\\][\w./\\~-]+|\b[\w-]{1,80}\.[a-z]{1,4}\b)"
    r"|(?P<number>(?<![\w=])\d[\d,.:]*\b)"
    r"|(?P<name>(?<=[^.!?:]\W)[A-Z]\w+|\b[A-Z]{3,}\b)"
)


def _kind(match: re.Match[str]) -> str | None:
    """What sort of value this is, or None for a word that belongs to the lesson."""
    kind = match.lastgroup
    if kind == "code" or (kind == "id" and _WORD_WITH_DIGITS.fullmatch(match[0])):
        return None
    if kind == "number" and _STATUS_CODE.search(match.string, max(0, match.start() - 10), match.end()):
        return None
    return kind


@lru_cache(maxsize=4096)
def shape_of(text: str) -> str:
    """A text without its values, case and punctuation: equal for two errors of the same sort."""
    bare = _VALUE.sub(lambda match: " # " if _kind(match) else match[0], _STEP_REFERENCE.sub(" ", text))
    return re.sub(r"#(?: #)+", "#", " ".join(re.findall(r"\w+|#", bare.casefold())))


class Generaliser:
    """Names each id after the argument that it was passed as. What the instructions state is kept."""

    def __init__(self, run: Run, step: int) -> None:
        self._instructions = " ".join(run.instructions.split())
        self._names = _argument_names(run, step)
        self._tools = {call.name for turn in run.steps for call in turn.calls}

    def __call__(self, text: str) -> str:
        parts, position = [], 0
        for quoted in QUOTED.finditer(text):
            inner = quoted[0][1:-1].strip("…")
            if " " in inner and inner in self._instructions:
                parts += [self._replace(text[position : quoted.start()]), quoted[0]]
                position = quoted.end()
        return "".join(parts) + self._replace(text[position:])

    def anonymous(self, text: str) -> str:
        """A log's own words also without their paths, figures and the names that the instructions lack."""

        def placeholder(match: re.Match[str]) -> str:
            is_known = match.lastgroup == "name" and match[0].casefold() in self._instructions.casefold()
            return match[0] if is_known or match[0] in self._tools else f"<{match.lastgroup}>"

        return _PARTICULAR.sub(placeholder, self._replace(text.replace("**", "").strip(" -")))

    def _replace(self, text: str) -> str:
        return _VALUE.sub(self._placeholder, _STEP_REFERENCE.sub(_another_step, text))

    def _placeholder(self, match: re.Match[str]) -> str:
        value, kind = match[0], _kind(match)
        if name := self._names.get(value.lstrip("#")):
            return f"<{name}>"
        if kind == "number":
            return "<id>" if value.isdigit() and len(value) >= _SHORTEST_NUMERIC_ID else value
        return f"<{kind}>" if kind and value not in self._tools else value


def _another_step(match: re.Match[str]) -> str:
    words = f"{match[1]} another step" if match[1] else "another step"
    return words.capitalize() if match[0][0].isupper() else words


def _argument_names(run: Run, step: int) -> Mapping[str, str]:
    """Map each id passed near this step to the name of its argument."""
    names: dict[str, str] = {}
    for turn in run.steps[max(0, step - 40) : step + 10]:
        for call in turn.calls:
            for key, leaf in argument_leaves(parse_json(call.arguments)):
                words = name_words(key)
                if words[-1:] in (("id",), ("ids",), ("number",), ("code",)) and len(str(leaf)) >= 3:
                    names.setdefault(str(leaf).lstrip("#"), "_".join(words).removesuffix("s")[:40])
    return names
