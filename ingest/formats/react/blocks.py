"""Cuts a text log into labelled blocks, and tells real labels from words that only look like them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...outcomes import verdict
from .lines import Piece

_WORDS = {
    "task": "question|task|claim|instruction|goal|objective|your task is to|step input|问题|任务|目标",
    "instructions": "system(?: prompt)?|instructions|policy|reflections|系统(?:提示)?|规则",
    "user": "user(?: input| query)?|human|用户",
    "thought": "thought|think(?:ing)?|reasoning|思考|想法|思路|推理",
    "input": "(?:action|tool)[ _]input|(?:行动|动作|工具)(?:输入|参数)",
    "action": "action|act|using tool|行动|动作",
    "patch": "state[ _](?:patch|update)",
    "observation": "observation|obs|tool output|观察(?:结果)?|观测",
    "answer": "final[ _]answer|最终(?:答案|回答)",
    "reply": "answer|assistant|ai|答案|回答|助手",
    "gold": "(?:correct|gold|expected|reference) answer|ground[ _]truth|gt_answer|(?:正确|标准|参考)答案",
    "verdict": "outcome|verdict|reward|success|result|(?:final |run )?status|结果",
}
_LABEL = re.compile(
    r"(?P<indent>[ \t]{0,12}+)(?:(?:[-*•]|\d{1,6}[.)]?|step \d{1,6}[ :.-]{0,2}"
    r"|assistant:|agent|> running step \S{1,40}) )?"
    r"(?:[^\w\s\"'{|]{1,6}+ ?){0,2}(?P<word>"
    + "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items())
    + r")(?:[ _]?[#(]?(?P<number>\d{1,6})\)?)?(?:[*_\]】]{0,2} ?[:：](?:\*\*|__)?"
    r"|(?P<bare>[\]】]|(?:\*\*)?(?=[ \t]*+\n)))[ \t]?",
    re.IGNORECASE,
)
_LONGEST_LABEL = 400
_FRAME = re.compile(
    r"(?P<chain>> Entering new [^\n]{0,80}chain)|(?P<chain_end>> Finished [^\n]{0,80}chain)"
    r"|(?P<banner>-{3,80} BEGIN \w{1,20} AGENTS)|(?=(?P<invocation>Invoking: `))"
    r"|(?=(?P<summary>\{['\"](?:steps|input|reward|answer|em)['\"]: ))"
    r"|(?=(?P<crash>Traceback \(most recent call last\)))"
)
_GRADING = re.compile(r"(?P<gold>Expected(?: output)?|Gold):|(?P<verdict>Correct|Passed):")
FAILURE = re.compile(r"(?:failed|failure|incorrect|失败) ?[-–—(（:：,，]", re.IGNORECASE)
"""A verdict that goes on to give its reason."""
_GAP = re.compile(r"\n[ \t]*+(?:[-=#*_─━]{3}[^\n]*+)?\n\Z")
_CLOSING = re.compile(r"finish|submit|final[ _]answer", re.IGNORECASE)
_FIELD = re.compile(r"[\w ]{1,30}: ")
_RULE = re.compile(
    r"[-=#*_─━]{3,}+(?: [^\n]{0,80} [-=#*_─━]{3,}+)?|PAUSE|# Agent: .{1,80}"
    r"|[#* 【]{0,5}第 ?\w{1,6} ?[步轮][：:*】]{0,3}"
    r"|(?i:[#* \[]{0,5}(?:step|iteration|turn|round) \d{1,6}(?:/\d{1,6})?[:*\]]{0,3})"
)
STEP_KINDS = ("thought", "action", "observation")
ENDINGS = ("gold", "verdict", "summary", "chain_end", "banner")
_OPENINGS = ("thought", "action", "instructions", "chain")


@dataclass(slots=True)
class Block:
    kind: str
    line: int
    label: str = ""
    """As written, so that it can be put back if it turns out to be text."""
    number: int | None = None
    indent: int = 0
    lower_case: bool = False
    bare: bool = False
    """A heading or a word in brackets, with no colon."""
    parts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.parts).strip()

    @property
    def written(self) -> str:
        return self.label + "".join(self.parts)


def open_block(text: str, line: int) -> Block | None:
    """The block that this line opens, if it starts with a label."""
    found = _LABEL.match(text[:_LONGEST_LABEL].replace("\xa0", " "))
    if found and (found["bare"] is None or found.start("word") > found.end("indent")):
        return Block(
            kind=next(kind for kind in _WORDS if found[kind]),
            line=line,
            label=text[: found.end()],
            number=int(found["number"]) if found["number"] else None,
            indent=len(found["indent"]),
            lower_case=found["word"].islower(),
            bare=found["bare"] is not None,
            parts=[text[found.end() :]],
        )
    found = _FRAME.match(text)
    return Block(found.lastgroup or "", line, found[0], parts=[text[found.end() :]]) if found else None


def without_rules(text: str) -> str:
    """Drop the separator lines that close a block."""
    for _ in range(4):
        body, _, last = text.rpartition("\n")
        if not _RULE.fullmatch(last.strip()):
            break
        text = body.rstrip()
    return text


def blocks(pieces: Iterable[Piece]) -> Iterator[Block]:
    """Yield the blocks, with each false label put back into the text around it."""
    judge = _Judge()
    candidates = _candidates(pieces)
    current = next(candidates)
    following = next(candidates, None)
    while block := following:
        following = next(candidates, None)
        if judge.is_inner_chain(block, current):
            block = Block("stray", block.line, parts=[block.written])
        if judge.is_label(block, current, following):
            yield current
            current = block
            judge.note(block)
        else:
            current.parts.append(block.written)
    yield current


def _candidates(pieces: Iterable[Piece]) -> Iterator[Block]:
    current = Block("stray", 1)
    for line, text, voice in pieces:
        block = None if voice == "tool" else open_block(text, line)
        answers = current.kind in ("action", "input", "invocation") and voice in ("tool", "uncoloured")
        answers = answers or (current.kind == "chain_end" and voice == "tool")
        if not block and answers and (voice == "tool" or text.strip()):
            block = Block("observation", line, parts=[text])
        elif not block and voice == "model" and current.kind in ("observation", "chain", "chain_end"):
            block = Block("prose", line, parts=[text])
        if block := block or _opened_after(current, text, line):
            yield current
            current = block
        else:
            current.parts.append(text)
    yield current


def _opened_after(current: Block, text: str, line: int) -> Block | None:
    """Words that are labels in one place only: an error just after a call, and grading after the answer."""
    if current.kind in ("action", "input") and len(current.parts) == 1 and text.startswith("Error: "):
        return Block("observation", line, parts=[text])
    if current.kind in ("answer", "gold", "verdict") and (found := _GRADING.match(text)):
        return Block(found.lastgroup or "", line, found[0], parts=[text[found.end() :]])
    return None


class _Judge:
    """A tool's result can hold any text, a FAQ or another agent's log included."""

    def __init__(self) -> None:
        self.latest: dict[str, Block] = {}
        self.uses_colons = False
        self.number = 0
        self.chain = ""
        self.inner_chains = 0

    def note(self, block: Block) -> None:
        if block.kind in ("task", "chain"):
            self.latest.clear()
        self.latest[block.kind] = block
        self.uses_colons = self.uses_colons or (block.kind in ("task", *STEP_KINDS) and not block.bare)
        self.number = block.number or self.number
        self.chain = block.label if block.kind == "chain" else "" if block.kind == "chain_end" else self.chain

    def is_label(self, block: Block, current: Block, following: Block | None) -> bool:
        if block.bare and self.uses_colons:
            return False
        ends = following is None or following.kind in (*ENDINGS, "task", "user", "chain", "instructions")
        if block.kind == "crash":
            return current.kind != "observation" and ends
        if block.kind == "patch":
            return block.text.startswith(("{", "```")) and current.kind not in ("task", "instructions")
        if block.kind == "verdict" and "status" in block.label.lower():
            return _is_run_status(block, current, ends)
        if block.kind == "verdict":
            is_brief = len(block.text) < 40 or (current.kind == "answer" and bool(FAILURE.match(block.text)))
            return ends and is_brief and (current.kind != "observation" or bool(current.text))
        if block.kind == "summary":
            return current.kind == "chain_end" or (ends and bool(current.text) and "'reward'" in block.text)
        if current.kind in ("task", "instructions") and block.kind in ("task", "reply", "observation"):
            return block.kind != current.kind and block.kind != "reply"
        if current.kind in ("observation", "input", "thought", "answer") and block.label:
            return self._interrupts(block, current, following, ends)
        return True

    def is_inner_chain(self, block: Block, current: Block) -> bool:
        """A tool that is itself a verbose chain prints its banners inside the agent's."""
        calling = current.kind in ("action", "input", "invocation", "observation", "stray")
        if block.kind == "chain" and self.chain and block.label != self.chain and calling:
            self.inner_chains += 1
        elif block.kind == "chain":
            self.inner_chains = 0
        inside = self.inner_chains > 0
        self.inner_chains -= inside and block.kind == "chain_end"
        return inside

    def _interrupts(self, block: Block, current: Block, following: Block | None, ends: bool) -> bool:
        if block.kind in ("task", "user", "instructions"):
            return self._opens_run(block, current, following)
        if block.kind in ("reply", "gold"):
            return ends and not (block.kind == "reply" and current.kind in ("input", "answer"))
        earlier = self.latest.get(block.kind) or self.latest.get("action")
        if earlier is None or current.kind == "thought" or block.kind not in STEP_KINDS:
            return True
        lost_number = earlier.kind == block.kind and earlier.number is not None and block.number is None
        if lost_number and not (following and following.kind == "answer"):
            return False
        return block.indent <= earlier.indent + 1 and block.lower_case <= earlier.lower_case

    def _opens_run(self, block: Block, current: Block, following: Block | None) -> bool:
        if block.kind == "user":
            return current.kind == "answer" or "user" in self.latest
        if current.kind == "answer" or (
            block.kind == "instructions" and following and following.kind == "task"
        ):
            return not block.indent
        if following and following.number is not None and following.kind in STEP_KINDS:
            return following.number <= min(self.number, 1)
        if block.kind == "task" and "task" in block.label.lower() and not self._has_ended(current):
            return False
        same = block.kind in self.latest and self.latest[block.kind].label.strip("0123456789 ") in block.label
        return same and following is not None and following.kind in _OPENINGS

    def _has_ended(self, current: Block) -> bool:
        """A to-do list in a result has "Task:" lines too, but no gap or closing action comes before them."""
        action = self.latest.get("action")
        is_set_off = bool(current.text) and bool(_GAP.search("".join(current.parts[-3:])[-200:]))
        return is_set_off or bool(action and _CLOSING.match(action.text))


def _is_run_status(block: Block, current: Block, ends: bool) -> bool:
    """A record that a tool returned may have a status too, among its other fields."""
    if verdict(block.text) == "unknown" and not FAILURE.match(block.text):
        return False
    if current.kind == "observation":
        line_before = "".join(current.parts[-1:]).removesuffix("\n").rpartition("\n")[2]
        return ends and bool(current.text) and not _FIELD.match(line_before)
    return ends or current.kind == "task"
