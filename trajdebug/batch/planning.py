"""Cuts the input into chunks of work, leaving out what the store has already."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from trajdebug.batch.cases import Cases
from trajdebug.batch.work import Content, Item, Recipe, Result, read, work
from trajdebug.ingest import LogError, LogFile, Run, dump_run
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
    def __init__(self, recipe: Recipe, intake: Intake | None, cases: Cases, *, force: bool) -> None:
        self._recipe = recipe
        self._cases = cases
        self._storing = intake is not None
        self._known = None if force else intake
        self._workers_read = True

    def pieces(self, logs: Iterable[LogFile | LogError]) -> Iterator[Piece]:
        for log in logs:
            if isinstance(log, LogError):
                yield Piece(log)
                continue
            try:
                yield from self._pieces_of(log)
            except OSError as error:
                yield Piece(LogError(log.name, error.strerror or str(error)))

    def revised(self, piece: Piece, items: list[Item]) -> list[tuple[Piece, list[Item]]]:
        """A worker that reads a log knows nothing else. Where that falls short, the work is done again."""
        results = (item for item in items if isinstance(item, Result))
        if not isinstance(piece.content, LogFile) or not any(map(self._cases.wanted_for, results)):
            return [(piece, items)]
        self._workers_read = False  # the logs to come are probably alike
        pieces = self._streamed(piece.content, piece.origin)
        return [(again, work(self._recipe, [again.content])[0]) for again in pieces]

    def _pieces_of(self, log: LogFile) -> Iterator[Piece]:
        size = log.path.stat().st_size if log.path else len(log.data)
        if size <= SMALL_LOG_BYTES:
            log = replace(log, path=None, data=log.read_bytes())  # workers may not share this disk
        origin = Origin(log_id(log), log) if self._storing else None
        if log.trial or self._cases.are_told:
            yield from self._streamed(log, origin)
        elif origin and self._known and (run_ids := self._known.done_log(origin.id)):
            for position, run_id in enumerate(run_ids):
                # A run that is missing now has just been deleted.
                if done := self._known.done_run(run_id):
                    yield Piece(_stored_result(done, log.name, position))
        elif size <= SMALL_LOG_BYTES and self._workers_read:
            yield Piece(log, origin, size)
        else:
            yield from self._streamed(log, origin)

    def _streamed(self, log: LogFile, origin: Origin | None) -> Iterator[Piece]:
        held = None
        for item in read(self._recipe, log):
            if held:
                yield held
            held = (
                self._piece(item, log, origin) if isinstance(item, Run) else Piece(item, origin, last=False)
            )
        if held:
            # A log that grew while it was read is not the one that was hashed.
            held.last = origin is not None and log_id(log) == origin.id
            yield held

    def _piece(self, run: Run, log: LogFile, origin: Origin | None) -> Piece:
        id_of_log = run.id
        case = self._cases.of(run, log.trial.name if log.trial else "")
        if (
            origin and run.id != id_of_log and not case.content_id
        ):  # the log itself would read back as its twin
            own = LogFile.from_bytes(log.name, dump_run(run).encode())
            origin = Origin(log_id(own), own)
        if self._known and (done := self._known.done_run(run.id, case.digest)):
            return Piece(_stored_result(done, log.name, run.index), origin, last=False)
        size = sum(len(text) for step in run.steps for _, text in step.fields())
        return Piece(case, origin, size, last=False)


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
