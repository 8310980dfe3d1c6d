"""Requests and replies as files in OpenAI's Batch format, for batch APIs and machines with no network."""

import json
import threading
from pathlib import Path
from typing import Any

from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.llm.budget import Budget, spending_on
from trajdebug.llm.catalog import ModelFacts
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.messages import Reply, Request, read_completion
from trajdebug.llm.provider import overflow_in
from trajdebug.text import count, one_line

# What a reply that has not come yet counts for under a cap.
_TYPICAL_REPLY = Reply(output_tokens=800)


class BatchFiles:
    def __init__(self, folder: str | Path, facts: ModelFacts, budget: Budget) -> None:
        self.requests_file = Path(folder) / "requests.jsonl"
        self.waiting: dict[str, dict[str, Any]] = {}
        self._facts = facts
        self._budget = budget
        self._replies: dict[str, Reply] = {}
        self._used: set[str] = set()
        self._skipped: list[str] = []
        self._lock = threading.Lock()
        for file in sorted(Path(folder).glob("replies*.jsonl")):
            self._read(file)

    def send(self, request: Request, reply_limit: int) -> Reply:
        """The reply from the files. Without one, the request joins the next round."""
        with self._lock:
            reply = self._replies.get(request.id)
            if reply is None:
                self._queue(request, reply_limit)
                raise AwaitingRepliesError("waiting for batch replies")
            if request.id not in self._used:
                self._used.add(request.id)
                self._budget.charge(spending_on(request, reply, self._facts))
        if overflow := overflow_in(reply.failure):
            raise overflow
        return reply

    def write_requests(self) -> None:
        """Replace the last round's requests, so that none is sent twice."""
        self.requests_file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.requests_file.with_suffix(".tmp")
        with draft.open("w", encoding="ascii", newline="\n") as file:
            file.writelines(json.dumps(self.waiting[key]) + "\n" for key in sorted(self.waiting))
        draft.replace(self.requests_file)

    def remarks(self) -> list[str]:
        remarks = list(self._skipped)
        if self.waiting and (unused := len(self._replies.keys() - self._used)):
            remarks.append(
                f"No request matches {count(unused, 'line')} of replies: "
                "they are for other logs, or for another model or options."
            )
        return remarks

    def _queue(self, request: Request, reply_limit: int) -> None:
        if request.id in self.waiting:
            return
        with self._budget.reserve(request, reply_limit):
            self._budget.charge(spending_on(request, _TYPICAL_REPLY, self._facts))
        body = {
            "model": self._facts.name,
            "messages": request.messages,
            "response_format": request.response_format,
            "max_completion_tokens": reply_limit,
        }
        line = {"custom_id": request.id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        self.waiting[request.id] = line

    def _read(self, file: Path) -> None:
        try:
            text = decode_text(file.read_bytes(), str(file)) if file.stat().st_size else ""
        except OSError as error:
            raise TrajdebugError(f"{file}: {error.strerror}") from error
        for number, line in enumerate(text.split("\n"), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line, strict=False)
                request_id, reply = str(row["custom_id"]), _read_row(row)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self._skipped.append(f"{file}, line {number}: skipped; not a JSON reply with a custom_id")
                continue
            # A later line corrects an earlier one, but a failure never hides an answer.
            if not reply.failure or request_id not in self._replies:
                self._replies[request_id] = reply


def _read_row(row: dict[str, Any]) -> Reply:
    if "content" in row:
        content = row["content"] or ""
        return Reply(content=content if isinstance(content, str) else json.dumps(content))
    response = row.get("response") or {}
    body = response.get("body") or {}
    if error := row.get("error") or body.get("error"):
        reason = error.get("message") or error.get("code") if isinstance(error, dict) else error
        return Reply(failure=f"the batch request failed ({one_line(str(reason), 300)})")
    return read_completion(body)
