"""Calls whose arguments arrived mangled, as when a model or its server breaks the tool-call syntax.

Such a call often exits with 0, so nothing else in the log marks it.
"""

import re
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import cite

# `: > file`, `: ${NAME:=value}` and `:; command` are the no-op's proper uses, and `>file.txt` empties a file.
_STRAY_IN_COMMAND = re.compile(
    r"""\s*(?::(?=\s|$)(?!\s*(?:[;>]|"?\$\{|<<))|[,;)\]}]|>&|>(?!>| |\S+\.\w+\s*(?:[;&]|$)))"""
)
_IDLE_LINES = re.compile(r"\A(?:[ \t:]*+(?:#.*)?\n)+\s*")
_STRAY_IN_PATH = re.compile(r"\s*[:,;>]|.*\S\n|\s*\n")
_STRAY_IN_CODE = re.compile(r"\s*[:,;>)\]}]")
_PATH_KEY = re.compile(r"(?i)(?:file_?)?path|file(?:_?name)?")
_CONTENT_KEY = re.compile(r"(?i)contents?|(?:file_)?text")
_PROGRAM = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|c|cc|cpp|h|cs|swift|scala|R|json|toml)$")
_EFFECTS = {
    ":": "the shell's no-op, so the program after it never ran",
    ">": "which the shell takes for a redirect, so the program never ran",
}
_SHARE_THAT_CRIPPLES = 0.2


class Garble(NamedTuple):
    fault: str
    """Completes "Step 4 …"."""
    meant_to_act: bool
    """Whether the call, had it arrived whole, would have done more than look."""
    wrote: bool = False
    """Whether the mangled text ended up in the right file."""


def garbled(context: Context) -> dict[Attempt, Garble]:
    return {call: garble for call in context.shared(attempts) if (garble := _garble(call))}


def is_crippling(context: Context) -> bool:
    """Whether so many calls were mangled that the agent could not work."""
    return len(context.shared(garbled)) >= max(3, _SHARE_THAT_CRIPPLES * len(context.shared(attempts)))


def unrecovered(context: Context) -> list[Attempt]:
    """The mangled calls after which their tool never again got a sound one."""
    mangled = context.shared(garbled)
    answered = (call for call in context.shared(attempts) if call.call.result is not None)
    last_sound = {call.name: call.step for call in answered if call not in mangled and not call.failed}
    return [call for call in mangled if call.step > last_sound.get(call.name, 0)]


def _garble(call: Attempt) -> Garble | None:
    if call.command is not None:
        # A no-op on a line of its own harms nothing that follows it.
        command = _IDLE_LINES.sub("", call.command) or call.command
        stray = _STRAY_IN_COMMAND.match(command)
        # Keys typed into a running program, such as an editor, follow no shell's grammar.
        if stray is None or any(key in ("keystrokes", "is_input") for key, _ in call.leaves):
            return None
        sign, rest = stray[0].strip()[0], command[stray.end() :]
        effect = _EFFECTS.get(sign, "so the shell could not run it") if rest.strip() else "and holds no more"
        fault = f"sent the command {cite(command, 70)}, which opens with a stray `{sign}`, {effect}"
        return Garble(fault, bool(rest.strip()) and not shell.only_inspects(rest))
    texts = {key: value for key, value in call.leaves[:8] if isinstance(value, str)}
    path = next((value for key, value in texts.items() if _PATH_KEY.fullmatch(key)), "")
    if _STRAY_IN_PATH.match(path):
        fault = f"gave {call.label} the mangled path {cite(path, 50)}, so it never reached the right file"
        return Garble(fault, call.effect != "read")
    content = next((value for key, value in texts.items() if _CONTENT_KEY.fullmatch(key)), "")
    opening = content.lstrip().partition("\n")[0]
    if call.effect != "read" and _PROGRAM.search(path) and (_STRAY_IN_CODE.match(opening) or opening == path):
        first = (
            "its own path as the first line" if opening == path else f"a stray opening, {cite(opening, 50)}"
        )
        fault = f"wrote {cite(path)} with {first}, which is not valid code"
        return Garble(fault, True, wrote=not call.failed)
    return None
