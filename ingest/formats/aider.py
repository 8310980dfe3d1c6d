"""Aider's ``.aider.chat.history.md``. Each launch that has a prompt is a run."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ..chat import Message, Session
from ..files.source import Source
from ..records import Call, Run, Step, Usage
from ..values import Row, as_text, as_time, decoded

_LAUNCH = "# aider chat started at "
_MISMATCH = re.compile(r"> # \d+ SEARCH/REPLACE blocks? failed")
_MISMATCH_ENDS = (
    "The SEARCH section must exactly",
    "# The other ",
    "Don't re-send them",
    "Just reply with fixed",
)
_PROMPT = re.compile(r"/(?:ask|code|architect|context)\s++(?=\S)")
_COMMAND = re.compile(r"/[a-z-]++(?:\s|$)|!|[ynd]$|<blank>$|[^\n]{0,200}\? \(Y\)es/\(N\)o")
_THINKING = re.compile(r"<(thinking-content-\w++)>(.*?)</\1>", re.DOTALL)
_TOKENS = re.compile(r"Tokens: ([\d.]{1,12})(k?) sent,(?:[^\n]{0,80},)? ([\d.]{1,12})(k?) received")
_MODEL = re.compile(r"^(?:Main model|Models?): (\S+)", re.MULTILINE)
_FOLDER = re.compile(r"^Git working dir: (.+)", re.MULTILINE)
_PROVIDER_ERROR = re.compile(
    r"^(?:litellm\.\w+|Traceback \(most|Model \S+ has hit a token limit).*", re.MULTILINE
)
_APPLIED = re.compile(r"^Applied edit to (.+)", re.MULTILINE)
_RUNNING = re.compile(r"^Running (.+)", re.MULTILINE)
_REFUSED = re.compile(
    r"^(?:Run shell|Allow edits|Create new file|Edit the files)[^\n]{0,200}: n$", re.MULTILINE
)
_MALFORMED = "The LLM did not conform to the edit format."
_BLOCK_START, _BLOCK_END = re.compile(r"<{5,9} SEARCH>?\s*$"), re.compile(r">{5,9} REPLACE\s*$")

_Voice = Literal["user", "aider", "model"]


class _Passage(NamedTuple):
    voice: _Voice
    lines: list[str]
    place: str


def is_text(head: str) -> bool:
    return head.startswith(_LAUNCH) or f"\n{_LAUNCH}" in head


def read_text(source: Source) -> Iterator[Run]:
    padded = bool(re.search(r"^> .*  $", source.head, re.MULTILINE))
    for started, lines in _launches(source.lines()):
        session = Session(source)
        session.identify(started)
        for passage in _passages(lines, padded):
            _add(session, passage)
        run = session.run
        # With --watch-files the agent may act, on comments in the code, before any prompt.
        run.task = run.task or next((step.text for step in run.steps if step.role == "user"), "")
        if run.task or run.steps:
            for step in run.steps[:1]:
                step.time = as_time(started)
            yield session.finish()


def _launches(lines: Iterable[str]) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    started, held = "", list[tuple[int, str]]()
    for number, line in enumerate(lines, 1):
        if line.startswith(_LAUNCH):
            yield started, held
            started, held = line.removeprefix(_LAUNCH).strip(), []
        else:
            held.append((number, line.rstrip("\n")))
    yield started, held


def _passages(lines: list[tuple[int, str]], padded: bool) -> list[_Passage]:
    """Aider ends its own messages and the user's with two spaces, unless an editor has trimmed them.

    That tells them from the model's quotes and headings. Only the first line of a long message is marked.
    """
    passages: list[_Passage] = []
    voice: _Voice = "aider"
    runs_on = in_mismatch = False
    for number, line in lines:
        ends = line.endswith("  ") or not padded
        if in_mismatch or (voice == "aider" and (runs_on or line.startswith(_MISMATCH_ENDS))):
            in_mismatch = in_mismatch and not line.startswith(_MISMATCH_ENDS)
            runs_on = runs_on and not (ends or line.startswith(_MISMATCH_ENDS))
        elif line[:5].rstrip() == "####" and ends:
            voice, line = "user", line[5:].rstrip()
        elif line[:2].rstrip() == ">" and (ends or voice != "model" or line.startswith("> Tokens: ")):
            in_mismatch, runs_on = bool(_MISMATCH.match(line)), not ends
            voice, line = "aider", line[2:].rstrip()
        elif line.strip():
            voice = "model"
        elif voice == "user":
            passages.append(_Passage("aider", [], f"line {number}"))  # parts one prompt from the next
            continue
        if not passages or passages[-1].voice != voice:
            passages.append(_Passage(voice, [], f"line {number}"))
        passages[-1].lines.append(line)
    return passages


def _add(session: Session, passage: _Passage) -> None:
    text = "\n".join(passage.lines).strip()
    row, last = Row(text, passage.place), session.last
    if passage.voice == "aider":
        _take_report(session, text, row)
    elif passage.voice == "model":
        thinking = _THINKING.match(text)
        prose, calls = _edits(text[thinking.end() if thinking else 0 :])
        session.take(Message("agent", prose, thinking[2].strip() if thinking else "", calls=calls), row)
    elif _COMMAND.match(text) and not _PROMPT.match(text):
        if last and text.startswith(("/run", "/test", "/undo", "!")):
            session.take(Message("environment", text, name="user"), row)
        else:
            session.skip(text.split()[0][:30], "of commands to Aider")
    else:
        text = text[mode.end() :] if (mode := _PROMPT.match(text)) else text
        # A prompt that follows a command such as /ask is written again without it.
        if text != (session.run.task if last is None else last.text if last.role == "user" else ""):
            session.take(Message("user", text), row)


def _edits(reply: str) -> tuple[str, list[Call]]:
    """The prose of a reply, and a call for each SEARCH/REPLACE block or fenced diff."""
    prose: list[str] = []
    calls: list[Call] = []
    lines, path = iter(reply.split("\n")), ""
    for line in lines:
        is_diff = line.rstrip() == "```diff"
        if not (is_diff or _BLOCK_START.match(line)):
            prose.append(line)
            continue
        body = [] if is_diff else [line]
        for inner in lines:
            if is_diff and inner.startswith("```"):
                break
            body.append(inner)
            if _BLOCK_END.match(inner):
                break
        names = [it[4:].removeprefix("b/") for it in body if it.startswith("+++ ")] if is_diff else prose[-3:]
        names = [name.strip("#*`: \t") for name in names if not name.startswith("```")]
        path = next((name for name in reversed(names) if re.fullmatch(r"\S*[./\\]\S*\w|\w+file", name)), path)
        if is_diff and not names and not any(map(_BLOCK_START.match, body)):
            prose += [line, *body, "```"]
        else:
            calls.append(Call(name="edit", arguments=as_text({"path": path, "diff": "\n".join(body)})))
    return re.sub(r"^```\w*+\n```$", "", "\n".join(prose), flags=re.MULTILINE).strip(), calls


def _take_report(session: Session, report: str, row: Row) -> None:
    """What Aider printed: the fate of the last reply's edits, the commands that it ran, and errors."""
    model, folder, last = _MODEL.search(report), _FOLDER.search(report), session.last
    session.run.model = session.run.model or (model[1] if model else None)
    session.identify(None, folder and folder[1])
    if not (session.run.task or last):
        return
    if last and last.role == "agent":
        session.source.keep(last, report)
        _settle(last, report)
    if report.startswith("Removed: "):
        edits = (step for step in reversed(session.run.steps) if step.calls and step.stopped != "reverted")
        if undone := next(edits, None):
            undone.stopped = "reverted"
    if errors := _PROVIDER_ERROR.findall(report):
        session.take(Message("environment", error=errors[-1]), row)
    elif "Attempt to fix " in report or report.endswith("Processing your request..."):
        session.take(
            Message("environment", report if "Attempt" in report else report.rpartition("\n")[2]), row
        )
    elif "^C again to exit" in report and (last is None or last.role == "user"):
        session.stop("interrupted", row, "^C")


def _settle(step: Step, report: str) -> None:
    if tokens := _TOKENS.search(report):
        sent, received = (round(float(tokens[at]) * (1000 if tokens[at + 1] else 1)) for at in (1, 3))
        step.usage = Usage(prompt=sent, completion=received)
    complaint = report[report.find(_MALFORMED) :] if _MALFORMED in report else ""
    applied = {_file_name(found[1]): found for found in _APPLIED.finditer(report)}
    edits = [(call, decoded(call.arguments)) for call in step.calls if call.name == "edit"]
    for call, edit in edits:
        if complaint and (
            edit["diff"].partition("\n=======")[0] in complaint or "# The other " not in complaint
        ):
            call.result, call.error = complaint, True
        elif complaint:
            call.result = next(line for line in complaint.split("\n") if line.startswith("# The other "))
        elif found := applied.get(_file_name(edit["path"])) or next(iter(applied.values()), None):
            call.result = found[0]
    if not edits:  # in the "whole" format, only the report shows that a listing was an edit
        step.error = complaint
        step.calls += [
            Call(name="edit", arguments=as_text({"path": found[1]}), result=found[0])
            for found in applied.values()
        ]
    step.calls += [Call(name="shell", arguments=command, result="") for command in _RUNNING.findall(report)]
    if _REFUSED.search(report):
        step.stopped = "rejected"


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]
