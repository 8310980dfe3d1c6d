"""The session files of Factory's Droid."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Session, parse_message, sessions
from ..files.source import Source
from ..records import Run
from ..values import Object, Row, as_object, as_text


def is_row(value: Object) -> bool:
    return value.get("type") == "session_start" and "id" in value


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for entries in sessions(rows, is_row):
        session = Session(source)
        for row in entries:
            entry, said = row.value, as_object(row.value.get("message"))
            if is_row(entry):
                session.identify(entry["id"], entry.get("cwd"))
            elif entry.get("summaryText"):
                session.take(Message("environment", as_text(entry["summaryText"]), compaction=True), row)
            elif message := parse_message(
                {"reasoning_content": said.get("chatCompletionReasoningContent"), **said}
            ):
                if message.role == "user" and said.get("visibility") in ("llm_only", "user_only"):
                    message.role = session.context(message.text).role
                session.take(message, row, entry.get("timestamp"))
            else:
                session.skip_row(entry, "todo_state session_end compaction_state")
        yield session.finish()
