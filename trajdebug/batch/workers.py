"""Shares chunks out among processes, a few at a time, and hands their results back in order."""

import os
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Any

from trajdebug.batch.planning import Chunk
from trajdebug.batch.pool import Pool, WorkerLost
from trajdebug.batch.work import Case, Content, Item, Recipe, failure, needs_work, work
from trajdebug.ingest import LogFile

Worked = Generator[tuple[Chunk, list[list[Item]]], None, None]

_CHUNKS_A_WORKER = 4


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def work_through(chunks: Iterator[Chunk], recipe: Recipe, *, jobs: int, scheduler: str | None) -> Worked:
    if scheduler:
        from trajdebug.batch.cluster import ClusterPool

        yield from _on_pool(chunks, ClusterPool(recipe, scheduler))
        return
    # No more processes start than there are chunks, and none for a single one.
    opening = list(islice(chunks, jobs))
    if len(opening) > 1:
        from trajdebug.batch.processes import ProcessPool

        yield from _on_pool(chain(opening, chunks), ProcessPool(recipe, len(opening)))
    else:
        for chunk in chain(opening, chunks):
            yield chunk, work(recipe, _contents(chunk))


def _on_pool(chunks: Iterator[Chunk], pool: Pool) -> Worked:
    in_flight: deque[tuple[Chunk, Any]] = deque()
    with closing(pool):
        for chunk in chunks:
            contents = _contents(chunk)
            in_flight.append((chunk, pool.submit(contents) if any(map(needs_work, contents)) else None))
            while len(in_flight) >= _CHUNKS_A_WORKER * pool.size:
                yield _collect(pool, *in_flight.popleft())
        while in_flight:
            yield _collect(pool, *in_flight.popleft())


def _collect(pool: Pool, chunk: Chunk, ticket: Any) -> tuple[Chunk, list[list[Item]]]:
    contents = _contents(chunk)
    if ticket is None:
        return chunk, [[content] for content in contents if not isinstance(content, LogFile | Case)]
    try:
        return chunk, pool.result(ticket)
    except WorkerLost:
        return chunk, [_retry(pool, content) for content in contents]


def _retry(pool: Pool, content: Content, attempts: int = 2) -> list[Item]:
    """Alone, so that a log that kills its worker takes no other down with it."""
    for _ in range(attempts):
        with suppress(WorkerLost):
            return pool.result(pool.submit([content]))[0]
    return [failure(content, "the worker died each time it took this on; it may have run out of memory")]


def _contents(chunk: Chunk) -> list[Content]:
    return [piece.content for piece in chunk]
