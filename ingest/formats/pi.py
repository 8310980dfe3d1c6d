"""The session files of the pi coding agent."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Session, content_text, parse_message, sessions
from ..files.source import Source
from ..records import Call, Run
from ..values import Object, Row, as_object, as_text, as_word, first

_BOOKKEEPING = "model_change thinking_level_change label session_info custom"
_SUMMARIES = ("compaction", "branch_summary", "compactionSummary", "branchSummary")
_COMMAND = re.compile(r"/[\w-]+")


def is_row(value: Object) -> bool:
    return value.get("type") == "session" and "id" in value


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for entries in sessions(rows, is_row):
        session = Session(source)
        steps_at: dict[str, int] = {"": 0}
        leaf = ""
        for row in entries:
            entry = row.value
            if is_row(entry):
                session.identify(entry["id"], entry.get("cwd"))
                continue
            # Entries form a tree, and one that does not follow the last abandons a branch.
            if (
                (parent := as_word(entry.get("parentId"))) != leaf
                and "parentId" in entry
                and parent in steps_at
            ):
                session.revert(steps_at[parent])
            _add(session, row)
            leaf = as_word(entry.get("id"))
            steps_at[leaf] = len(session.run.steps)
        yield session.finish()


def _add(session: Session, row: Row) -> None:
    message = _message(as_object(row.value.get("message")) or row.value, session)
    if message is None:
        session.skip_row(row.value, _BOOKKEEPING)
    elif message.stopped and not (session.last or message.calls) and _COMMAND.fullmatch(session.run.task):
        session.skip("command", "that the user mistyped and cancelled")
        session.run.task = ""
    else:
        session.take(message, row, row.value.get("timestamp"))


def _message(said: Object, session: Session) -> Message | None:
    kind = first(said, "role", "type")
    if kind in _SUMMARIES:
        return Message("environment", as_text(said.get("summary")), compaction=True)
    if kind == "bashExecution":
        ran = Call(name="bash", arguments=as_text(said.get("command")), result=as_text(said.get("output")))
        ran.error = bool(said.get("exitCode"))
        return Message("environment", name="user", calls=[ran])
    if kind in ("custom_message", "custom", "hookMessage") and "content" in said:
        return session.context(content_text(said["content"]))
    message = parse_message(said) if "role" in said else None
    if message and said.get("stopReason") == "aborted":
        message.stopped, message.error = "interrupted", ""
        message.text = message.text or ("" if message.calls else as_word(said.get("errorMessage")))
    if message and message.results and said.get("isError") is False:
        message.results[0].error = False
    return message
