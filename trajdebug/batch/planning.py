"""Cuts the input into chunks of work, leaving out what the store has already."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from trajdebug.batch.work import Content, Recipe, Result, read
from trajdebug.ingest import LogError, LogFile, Run
from trajdebug.store.intake import Done, Intake
from trajdebug.store.originals import log_id

# A larger log may hold thousands of runs. It is read here as a stream, and its runs are shared out.
SMALL_LOG_BYTES = 1 << 19
# A chunk is worth a message to a worker and a commit, yet is little to lose in a crash.
CHUNK_BYTES = 1 << 18
CHUNK_PIECES = 16


@dataclass
class Origin:
    """A log that is to be kept, and how its reading has gone so far."""

    id: str
    log: LogFile
    runs: int = 0
    flawed: bool = False


@dataclass
class Piece:
    content: Content
    origin: Origin | None = None
    size: int = 0
    last: bool = True
    """Whether its log ends with it."""


Chunk = list[Piece]


def in_chunks(pieces: Iterable[Piece]) -> Iterator[Chunk]:
    chunk: Chunk = []
    for piece in pieces:
        chunk.append(piece)
        if len(chunk) >= CHUNK_PIECES or sum(piece.size for piece in chunk) >= CHUNK_BYTES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


class Planner:
    def __init__(self, recipe: Recipe, intake: Intake | None, *, force: bool) -> None:
        self._recipe = recipe
        self._storing = intake is not None
        self._known = None if force else intake

    def pieces(self, logs: Iterable[LogFile | LogError]) -> Iterator[Piece]:
        for log in logs:
            if isinstance(log, LogError):
                yield Piece(log)
                continue
            try:
                yield from self._pieces_of(log)
            except OSError as error:
                yield Piece(LogError(log.name, error.strerror or str(error)))

    def _pieces_of(self, log: LogFile) -> Iterator[Piece]:
        size = log.path.stat().st_size if log.path else len(log.data)
        if size <= SMALL_LOG_BYTES:
            log = replace(log, path=None, data=log.read_bytes())  # workers may not share this disk
        origin = Origin(log_id(log), log) if self._storing else None
        if origin and self._known and (run_ids := self._known.done_log(origin.id)):
            for position, run_id in enumerate(run_ids):
                # A run that is missing now has just been deleted.
                if done := self._known.done_run(run_id):
                    yield Piece(_stored_result(done, log.name, position))
        elif size <= SMALL_LOG_BYTES:
            yield Piece(log, origin, size)
        else:
            yield from self._streamed(log, origin)

    def _streamed(self, log: LogFile, origin: Origin | None) -> Iterator[Piece]:
        held = None
        for item in read(self._recipe, log):
            if held:
                yield held
            held = Piece(item, origin, last=False)
            if isinstance(item, Run):
                if self._known and (done := self._known.done_run(item.id)):
                    held.content = _stored_result(done, log.name, item.index)
                else:
                    held.size = sum(len(text) for step in item.steps for _, text in step.fields())
        if held:
            # A log that grew while it was read is not the one that was hashed.
            held.last = origin is not None and log_id(log) == origin.id
            yield held


def _stored_result(done: Done, file: str, position: int) -> Result:
    return Result(
        run=done.run,
        file=file,
        format=done.format,
        calls=done.calls,
        new=False,
        position=position,
        record=done.diagnosis,
    )
