"""Requests and replies as files in OpenAI's Batch format, for batch APIs and machines with no network."""

import json
import threading
from collections import Counter
from pathlib import Path
from typing import Any

from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.llm.budget import TYPICAL_REPLY, Budget, spending_on
from trajdebug.llm.catalog import SAFETY, ModelFacts
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.messages import Reply, Request, read_completion, read_usage
from trajdebug.llm.provider import SCHEMA_REFUSAL, overflow_in
from trajdebug.text import count, one_line

# OpenAI's limits for one input file.
MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
# Ours, and the names under which OpenAI's and Anthropic's files are downloaded.
_REPLY_FILES = (
    "replies*.jsonl",
    "errors*.jsonl",
    "*batch*_output.jsonl",
    "*batch*_error.jsonl",
    "*batch*_results.jsonl",
)
_NEVER_RAN = {"batch_expired", "batch_cancelled", "expired", "canceled"}


class BatchFiles:
    def __init__(self, folder: str | Path, facts: ModelFacts, budget: Budget) -> None:
        self.requests_file = Path(folder) / "requests.jsonl"
        self.written: list[Path] = []
        self.waiting: dict[str, dict[str, Any]] = {}
        self._facts = facts
        self._budget = budget
        self._replies: dict[str, Reply] = {}
        self._used: set[str] = set()
        self._skipped: list[str] = []
        self._faults: Counter[str] = Counter()
        self._lock = threading.Lock()
        for file in sorted({file for pattern in _REPLY_FILES for file in Path(folder).glob(pattern)}):
            self._read(file)
        self._takes_schema = not any(SCHEMA_REFUSAL.search(reply.failure) for reply in self._replies.values())

    def send(self, request: Request, reply_limit: int) -> Reply:
        """The reply from the files. Without one, the request joins the next round."""
        with self._lock:
            reply = self._replies.get(request.id)
            if reply is None:
                self._queue(request, reply_limit)
                raise AwaitingRepliesError("waiting for batch replies")
            if request.id not in self._used:
                self._used.add(request.id)
                self._faults.update(filter(None, [reply.failure]))
                self._budget.charge(spending_on(request, reply, self._facts))
        if overflow := overflow_in(reply.failure):
            raise overflow
        return reply

    def write_requests(self) -> None:
        """Replace the last round's requests, so that none is sent twice."""
        parts: list[list[str]] = [[]]
        size = 0
        for key in sorted(self.waiting):
            line = json.dumps(self.waiting[key]) + "\n"
            size += len(line)
            if parts[-1] and (len(parts[-1]) >= MOST_REQUESTS or size > MOST_BYTES):
                parts.append([])
                size = len(line)
            parts[-1].append(line)
        folder = self.requests_file.parent
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob("requests.part*.jsonl"):
            stale.unlink()
        others = (folder / f"requests.part{number}.jsonl" for number in range(2, len(parts) + 1))
        self.written = [self.requests_file, *others]
        for file, lines in zip(self.written, parts, strict=True):
            draft = file.with_suffix(".tmp")
            draft.write_text("".join(lines), encoding="ascii", newline="\n")
            draft.replace(file)

    def remarks(self) -> list[str]:
        remarks = list(self._skipped)
        if self.waiting:
            remarks += [f"For {count(n, 'request')}, {fault}." for fault, n in self._faults.most_common(3)]
        if self.waiting and (unused := len(self._replies.keys() - self._used)):
            remarks.append(
                f"No request matches {count(unused, 'line')} of replies: "
                "they are for other logs, or for another model or options."
            )
        return remarks

    def _queue(self, request: Request, reply_limit: int) -> None:
        if request.id in self.waiting:
            return
        with self._budget.reserve(int(request.tokens / SAFETY), reply_limit) as granted:
            self._budget.charge(spending_on(request, TYPICAL_REPLY, self._facts))
        body = {
            "model": self._facts.name,
            **request.body(with_schema=self._takes_schema),
            "max_completion_tokens": granted,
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
            if reply and (not reply.failure or request_id not in self._replies):
                self._replies[request_id] = reply


def _read_row(row: dict[str, Any]) -> Reply | None:
    """None for a request that the provider never got to, which is simply asked again."""
    if "content" in row:
        content = row["content"] or ""
        return Reply(content=content if isinstance(content, str) else json.dumps(content))
    if result := row.get("result"):
        return _from_anthropic(result)
    body = (row.get("response") or {}).get("body") or {}
    error = row.get("error") or body.get("error")
    return _failed(error) if error else read_completion(body)


def _from_anthropic(result: dict[str, Any]) -> Reply | None:
    if result["type"] != "succeeded":
        error = result.get("error") or result
        return _failed(error.get("error") or error)
    message = result["message"]
    blocks = message["content"]
    uses = [
        {"name": part["name"], "arguments": json.dumps(part["input"])} for part in blocks if "input" in part
    ]
    return Reply(
        content="".join(part.get("text", "") for part in blocks),
        calls=uses,
        cut_off=message.get("stop_reason") == "max_tokens",
        failure="the model refused" if message.get("stop_reason") == "refusal" else "",
        **read_usage(message.get("usage")),
    )


def _failed(error: Any) -> Reply | None:
    code, reason = None, error
    if isinstance(error, dict):
        code, reason = error.get("code") or error.get("type"), error.get("message")
    if code in _NEVER_RAN:
        return None
    said = ": ".join(str(part) for part in (code, reason) if part)
    return Reply(failure=f"the batch request failed ({one_line(said, 300)})")
