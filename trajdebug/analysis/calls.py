"""Each call of a run, with what it acts on and how it turned out."""

import re
from functools import cached_property
from typing import Any

from trajdebug.analysis import shell
from trajdebug.analysis.context import Context
from trajdebug.analysis.effects import Effect, is_named_as_read, name_words, resources_of
from trajdebug.analysis.quotes import Quote, quote_around, quote_call, quote_span, sentence_bounds
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.analysis.words import stem, topic_words
from trajdebug.ingest import Step
from trajdebug.text import one_line

_WRAPPER = re.compile(
    r"(?i)\s*(?:<(?:return|exit)_?code>-?\d+</\w+>|(?:exit|return) ?_?code:? -?\d+[^\n]{0,40}|</?output>"
    r"|(?:code )?output:|observation:)"
)
_EMPTY = re.compile(
    r"(?i)(?:|\[\]|\{\}|none|null|\(?(?:no|0) (?:\w+ ){0,3}(?:results?|match\w*|rows?|records?"
    r"|found)\b.{0,120}"
    r"""|\{"\w+": ?\[\](?:, ?"\w+": ?0)?\}|(?:未|没有)(?:找到|查询到).{0,60})"""
)
_CODE_FOUND_NOTHING = re.compile(
    r"(?i)(?:^|: )(?:\[\]|\{\}|0)$|:$|not found|\bno [\w ]{0,40}found|does not contain|failed to|could not"
)
_REFUSAL = re.compile(
    r"(?i)(?:error\b|failed\b|invalid\b|could ?n[o']t |cannot |can't |unable to |nothing happens"
    r"|denied\b|错误|失败)"
    r"""|\{[^{}]{0,200}?['"](?:error['"]: ?['"{][^'"}]"""
    r"""|(?:success|ok)['"]: ?false|status['"]: ?['"](?:error|failed|declined|rejected|denied)"""
    r"""|(?:status_?)?code['"]: ?[45]\d\d\b)"""
    r"|(?:http )?[45]\d\d (?:bad |not f|service|internal|forbid|unauth|too many|gateway|conflict)"
    r"|syntax error|no such (?:table|column|file)"
    r"|[^\n]{0,80}(?:does not exist|permission denied|access denied|timed out|connection refused)"
    r"|(?:\w+ ){1,2}(?:declined|rejected|refused|failed|not found)[:.]"
    r"|[^\n]{0,80} is not a valid tool"
)
_ERROR_LINE = re.compile(
    r"(?m)^(?:E +)?[\w.]{0,80}(?:Error|Exception)\b.*|^(?:FAILED|FAIL:|ERROR:?|fatal:|error:) .*"
)
_CODE_TOOL = re.compile(
    r"(?i)^(?:py|js|node|javascript|r|code)$|python|interpreter|jupyter|(?:run|execute)_code"
)
_FINISHING_TOOL = re.compile(
    r"(?i)(?:finish|final_?answer|submit(?:_answer)?|answer|done|(?:attempt_)?complet\w+)$"
)


class Attempt:
    """One call in its step."""

    def __init__(self, turn: Step, index: int, effect: Effect) -> None:
        self.turn, self.index, self.effect = turn, index, effect
        self.step, self.call = turn.step, turn.calls[index]
        self.name = self.call.name
        self.command = shell.command_of(self.call)
        """The command line, when the tool is a shell."""
        self.is_code = self.command is None and bool(_CODE_TOOL.search(self.name))
        self.finishes = bool(_FINISHING_TOOL.match(self.name))
        self.result = self.call.result or ""
        self.output_start = 0
        while wrapper := _WRAPPER.match(self.result, self.output_start):
            self.output_start = wrapper.end()
        self.failed = self.call.error or self._says_it_failed()

    def _says_it_failed(self) -> bool:
        if self.finishes or self.shows_file or len(self.result) > 1500:
            return False
        # A record that was looked up may well have the status "declined"; that is no failure of the look-up.
        describes = self.effect == "read" and self.output.startswith("{") and "error" not in self.output
        return bool(_REFUSAL.match(self.output)) and not (describes and '"status"' in self.output)

    @property
    def is_structured(self) -> bool:
        """Whether the tool takes arguments, rather than a program to run."""
        return self.command is None and not self.is_code

    @property
    def changes(self) -> bool:
        """Whether it changed something."""
        return self.effect != "read" and not self.failed

    @property
    def may_act(self) -> bool:
        """Whether it is meant to change something, or has a verb that could be."""
        unknown = self.is_structured and not self.finishes and not is_named_as_read(self.name)
        return self.effect != "read" or unknown

    @cached_property
    def output(self) -> str:
        """The result without the exit code and tags around it."""
        return self.result[self.output_start :].removesuffix("</output>").strip()

    @cached_property
    def shows_file(self) -> bool:
        """Whether the output is a file's content, in which the word "error" means nothing."""
        if self.command is not None:
            return self.effect == "read" and shell.only_inspects(self.command)
        return self.effect == "read" and not {
            "file",
            "view",
            "cat",
            "grep",
            "log",
            "logs",
            "read",
        }.isdisjoint(name_words(self.name))

    @property
    def empty(self) -> bool:
        """Whether it came back with nothing."""
        if self.call.result is None or self.failed:
            return False
        if self.is_code and _CODE_FOUND_NOTHING.search(self.output[-200:].rpartition("\n")[2]):
            return True
        return len(self.result) < 300 and bool(_EMPTY.fullmatch(self.output))

    @property
    def fruitless(self) -> bool:
        return self.failed or self.empty

    @cached_property
    def arguments(self) -> Any:
        return parse_json(self.call.arguments)

    @cached_property
    def leaves(self) -> list[tuple[str, Any]]:
        """(key, value) for each argument; a bare string has the key ``""``."""
        return list(argument_leaves(self.call.arguments if self.arguments is None else self.arguments))

    @cached_property
    def resources(self) -> list[str]:
        return resources_of(self.call)

    @cached_property
    def verbs(self) -> frozenset[str]:
        """The stems in the tool's name."""
        return frozenset(map(stem, name_words(self.name)))

    @property
    def leading_verb(self) -> frozenset[str]:
        """The stem of the first word in the tool's name."""
        return frozenset(map(stem, name_words(self.name)[:1]))

    @cached_property
    def topic(self) -> frozenset[str]:
        return topic_words(self.call.arguments[:1500])

    @cached_property
    def label(self) -> str:
        """How to name the call in a sentence."""
        if self.command is not None:
            return f"`{one_line(shell.main_command(self.command), 60)}`"
        return f"the {self.name} code" if self.is_code else one_line(self.name, 60)

    def quote(self, value: str = "") -> Quote:
        """Quote the call, around a value if it holds it."""
        start = self.call.arguments.find(value) if value else -1
        if start < 0:
            return quote_call(self.turn, self.index)
        field = f"calls.{self.index}.arguments"
        return quote_around(self.step, field, self.call.arguments, start, start + len(value))

    def quote_result(self, start: int | None = None, end: int | None = None) -> Quote:
        """Quote part of the result: by default its opening, or the call where nothing came back."""
        if not self.result.strip():
            return self.quote()
        if start is None:
            start = self.output_start if self.output else 0
            end = self.result.find(self.output, start) + len(self.output) if self.output else None
        return quote_span(self.step, f"calls.{self.index}.result", self.result, start, end)

    def quote_around(self, start: int, end: int) -> Quote:
        """Quote the sentence or line of the result that holds a span."""
        return self.quote_result(*sentence_bounds(self.result, start, end))

    @cached_property
    def complaint(self) -> Quote:
        """The words of the result that say what went wrong: a traceback's last line, else the opening."""
        lines = list(_ERROR_LINE.finditer(self.result, max(0, len(self.result) - 6000)))
        return self.quote_result(*lines[-1].span()) if lines else self.quote_result()


def attempts(context: Context) -> list[Attempt]:
    effects = context.graph.effects
    return [
        Attempt(step, index, effect)
        for step in context.agent_steps
        for index, effect in enumerate(effects[step.step])
    ]


def attempts_by_step(context: Context) -> dict[int, list[Attempt]]:
    grouped: dict[int, list[Attempt]] = {}
    for attempt in context.shared(attempts):
        grouped.setdefault(attempt.step, []).append(attempt)
    return grouped


def previous_attempt(context: Context) -> dict[int, Attempt]:
    """For each step, the last call before it that got a result."""
    by_step, latest, previous = context.shared(attempts_by_step), None, {}
    for step in context.run.steps:
        if latest:
            previous[step.step] = latest
        for attempt in by_step.get(step.step, ()):
            latest = attempt if attempt.call.result is not None else latest
    return previous
