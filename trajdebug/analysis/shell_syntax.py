"""Parses a shell command line into the simple commands that it runs. Nothing is executed or expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Fault = Literal["unterminated here-document", "unterminated quote", "syntax error"]

# Programs that run another program, each with those of its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -C -D -h -p --user --group",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    **dict.fromkeys(("nohup", "setsid", "exec", "command", "builtin"), ""),
}
_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh"))
_SIMPLE = frozenset(("command", "declaration_command", "unset_command", "test_command"))
_HOLDS_MORE = re.compile(r"[<>`]|\$\(")
_DEEPEST_NESTING = 4
# The parser is slow to recover from errors, so a huge input that is no shell at all would stall it.
_LONGEST_PARSED = 100_000


class Redirect(NamedTuple):
    operator: str
    """Such as ``>``, ``>>``, ``&>`` or ``<``, without the descriptor before it."""
    target: str


@dataclass(eq=False)
class Command:
    """One simple command, without wrappers such as ``sudo``, ``env``, ``timeout`` and ``xargs``."""

    path: str
    """The program as it was written; empty for a bare redirect."""
    words: list[str]
    """The arguments, without their quotes."""
    text: str
    """The command and its arguments as they were written."""
    redirects: list[Redirect] = field(default_factory=list)
    heredoc: str | None = None
    """The body of its here-document."""
    piped: bool = False
    """Whether it reads the output of the command before it."""
    substituted: bool = False
    """Whether it stands in ``$(...)``, and so only gives another command a word."""

    @property
    def program(self) -> str:
        return self.path.rpartition("/")[2]


class Script(NamedTuple):
    commands: tuple[Command, ...]
    """In the order written, with those given to ``bash -c`` or ``find -exec``. Cached: don't change them."""
    fault: Fault | None
    """Why the parser could not read all of it. A plain syntax error may be valid shell that it lacks."""


@lru_cache(maxsize=4096)  # a run with more commands than this has each parsed several times
def parse(line: str, depth: int = 0) -> Script:
    reader = _Reader(line[:_LONGEST_PARSED], depth)
    return Script(tuple(reader.commands), reader.fault if len(line) <= _LONGEST_PARSED else None)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class _Reader:
    def __init__(self, line: str, depth: int) -> None:
        from tree_sitter import Parser

        self.line, self.depth = line, depth
        self.fault: Fault | None = None
        self._found: list[Command] = []
        self._waiting: Command | None = None
        self._delimiter = ""
        self._piped = False
        # With one byte a character, the tree's offsets are those of the text.
        root = Parser(_bash()).parse(line.encode("ascii", "replace")).root_node
        pending = [(root, False)]
        while pending:
            node, substituted = pending.pop()
            if self._visit(node, substituted):
                inside = substituted or node.type in ("command_substitution", "process_substitution")
                pending += [(child, inside) for child in reversed(node.children)]
        if self._waiting:
            self.fault = "unterminated here-document"
        elif root.has_error and not self.fault:
            self.fault = "syntax error"
        self.commands = [inner for command in self._found for inner in self._unwrap(command)]

    def _visit(self, node: "Node", substituted: bool) -> bool:
        """Take in one node, and say whether its children are to be visited."""
        kind = node.type
        if kind in _SIMPLE:
            parts = [
                part for part in node.children if not part.type.endswith(("_redirect", "variable_assignment"))
            ]
            path, *words = [self._word(part) for part in parts] or [""]
            self._found.append(Command(path, words, self._text(node), [], None, self._piped, substituted))
            self._piped = False
            return node.has_error or bool(_HOLDS_MORE.search(self._found[-1].text))
        if kind in ("|", "|&"):
            self._piped = True
        elif kind == "file_redirect":
            operator = next((part.type for part in node.children if not part.is_named), "")
            target, *words = [self._word(part) for part in node.children_by_field_name("destination")] or [""]
            command = self._current(substituted)
            command.redirects.append(Redirect(operator, target))
            command.words += words
        elif kind == "heredoc_start":
            self._delimiter = re.sub(r"""['"\\]""", "", self._text(node))
            self._waiting = self._current(substituted)
            self._waiting.heredoc = ""
        elif kind == "heredoc_body" and self._waiting:
            self._waiting.heredoc = self._text(node)
            return False
        elif kind == "heredoc_end" and self._waiting and self._text(node).strip() == self._delimiter:
            self._waiting = None
        elif (node.is_error and self._text(node)[:1] == "'") or (kind == '"' and _is_unpaired(node)):
            self.fault = "unterminated quote"
        return node.child_count > 0

    def _current(self, substituted: bool) -> Command:
        """The command that a redirect belongs to: the last one, since the tree hangs it on a whole list."""
        for command in reversed(self._found):
            if command.substituted == substituted:
                return command
        self._found.append(Command("", [], "", substituted=substituted))
        return self._found[-1]

    def _text(self, node: "Node") -> str:
        return self.line[node.start_byte : node.end_byte]

    def _word(self, node: "Node") -> str:
        text = self._text(node)
        match node.type:
            case "command_name" | "concatenation":
                return "".join(map(self._word, node.children))
            case "raw_string":
                return text[1:-1]
            case "string":
                return re.sub(r'\\([$`"\\])', r"\1", text[1:-1]) if "\\" in text else text[1:-1]
            case "word" if "\\" in text:
                return re.sub(r"\\(.)", r"\1", text)
        return text

    def _unwrap(self, command: Command) -> Iterator[Command]:
        """The command without its wrappers, then those that it is told to run."""
        while command.program in _WRAPPERS and command.words[:1] not in (["-v"], ["-V"]):
            start, valued = 0, _WRAPPERS[command.program].split()
            while start < len(command.words) and _SETTING.fullmatch(command.words[start]):
                start += 2 if command.words[start] in valued else 1
            if start >= len(command.words):
                break
            command.path, *command.words = command.words[start:]
        script = _script_given_to(command) if self.depth < _DEEPEST_NESTING else None
        if script is None:
            yield command
            yield from (inner for run in _run_by_find(command) for inner in self._unwrap(run))
            return
        inner = parse(script, self.depth + 1)
        self.fault = self.fault or inner.fault
        yield from inner.commands
        if command.redirects:
            yield Command("", [], "", command.redirects)


def _is_unpaired(quote: "Node") -> bool:
    return quote.is_missing or (quote.parent is not None and quote.parent.is_error)


def _script_given_to(command: Command) -> str | None:
    if command.program == "eval":
        return " ".join(command.words)
    if command.program not in _SHELLS and command.program != "su":
        return None
    for option, script in zip(command.words, command.words[1:], strict=False):
        if re.fullmatch(r"-[a-z]*c", option):
            return script
    return command.heredoc if all(word.startswith("-") for word in command.words) else None


def _run_by_find(command: Command) -> Iterator[Command]:
    if command.program != "find":
        return
    words: list[str] | None = None
    for word in command.words:
        if words is None:
            words = [] if word in ("-exec", "-execdir", "-ok") else None
        elif word not in (";", "+"):
            words.append(word)
        elif words:
            yield Command(words[0], words[1:], command.text, piped=True)
            words = None
