"""ReAct text: Thought, Action and Observation lines, numbered or not, and LangChain's verbose output."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...files.source import Source
from ...headers import stated_task
from ...outcomes import outcome_of
from ...records import Run
from ...syntax.prefixes import strip_colours, strip_prefix
from ...values import Object, Row, as_word, first
from .. import TEXT_KEYS
from .blocks import STEP_KINDS, Block, blocks, open_block, without_rules
from .builder import Builder
from .lines import Piece, line_prefix, pieces
from .respelling import respelled

_CHAIN = re.compile(r"^.{0,200}> Entering new [^\n\\]{0,80}chain\.\.\.(?!.{12})", re.MULTILINE)
_PROMPT = re.compile(r"You are |Answer the following |Solve a |你是")
_REQUEST = re.compile(r"^(?:user )?(?:query|request|prompt|problem|input|task|question) ?: *", re.I | re.M)
_SENTENCE = re.compile(r"(?:\w[^\n ]* [^\n ]+ [^\n]*[^.][.?]|[^\n]{4,}[。？])\Z")
_HELD_HEAD = 50_000


def is_text(head: str) -> bool:
    if head.lstrip()[:2] in ('{"', "[{"):
        return False
    prefix = line_prefix(head)
    lines = (Piece(0, strip_colours(strip_prefix(line, prefix))) for line in io.StringIO(head))
    opened = (open_block(line.text, 0) for line in respelled(lines))
    kinds = {block.kind for block in opened if block}
    spoken = kinds & {"task", "user", "input", "answer", "reply", *STEP_KINDS}
    acts = bool(kinds & {"thought", "action"}) or {"user", "reply"} <= kinds
    return (acts and len(spoken) > 1) or bool(_CHAIN.search(head))


def read_text(source: Source) -> Iterator[Run]:
    return _runs(pieces(source), source)


def is_document(value: Object) -> bool:
    return bool(_held_text(value))


def read_document(document: Row, source: Source) -> Iterator[Run]:
    """A JSON object that holds the text, with the task and the verdict beside it."""
    lines = enumerate(io.StringIO(_held_text(document.value), newline=None), 1)
    for run in _runs((Piece(number, strip_colours(line)) for number, line in lines), source):
        run.task = run.task or stated_task(document.value) or as_word(first(document.value, "input", "query"))
        run.outcome = outcome_of(document.value, run.outcome)
        for step in run.steps:
            step.place = document.place
        yield run


def _held_text(value: Object) -> str:
    for key in TEXT_KEYS.split():
        held = value.get(key)
        text = "\n".join(map(as_word, held)) if isinstance(held, list) else as_word(held)
        if text and is_text(text[:_HELD_HEAD]):
            return text
    return ""


def _runs(lines: Iterable[Piece], source: Source) -> Iterator[Run]:
    builder = Builder(source, "unknown")
    for block in _with_prompt_joined(blocks(respelled(lines))):
        if builder.ends_before(block):
            yield builder.finish()
            builder = Builder(source, builder.banner)
        builder.add(block)
    if builder.run.steps or builder.run.task:
        yield builder.finish()


def _with_prompt_joined(found: Iterator[Block]) -> Iterator[Block]:
    """An opening that speaks to the model is its prompt, and so is the example of the format that ends it."""
    opening = next(found)
    if not _PROMPT.match(opening.text):
        following = list(islice(found, 1))
        if following and following[0].kind in STEP_KINDS:
            return chain(_with_task(opening), following, found)
        return chain([opening], following, found)
    opening.kind = "instructions"
    rest = list(islice(found, 10))
    questions = [index for index, block in enumerate(rest) if block.kind == "task"]
    if opening.text.endswith("format:") and len(questions) > 1:
        opening.parts += [block.written for block in rest[: questions[1]]]
        del rest[: questions[1]]
    return chain([opening], rest, found)


def _with_task(opening: Block) -> list[Block]:
    """What stands before the first step is its task, if it has a label of that kind or is a sentence."""
    text = without_rules(opening.text)
    if label := _REQUEST.search(text):
        before = Block("stray", opening.line, parts=[text[: label.start()]])
        return [before, Block("task", opening.line, parts=[text[label.end() :]])]
    is_sentence = _SENTENCE.match(text.rpartition("\n")[2][:2000])
    return [Block("task", opening.line, parts=[text]) if is_sentence else opening]
