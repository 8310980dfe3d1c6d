"""The calls of past runs with their circumstances and results, read once and kept in the store."""

import hashlib
import re
from collections.abc import Iterator

from trajdebug.analysis.masking import Masker
from trajdebug.analysis.values import argument_leaves, objects_in, parse_json
from trajdebug.foresight.circumstances import circumstances_of
from trajdebug.foresight.history import History, arguments_of, ids_of
from trajdebug.foresight.records import Observation
from trajdebug.ingest import Call, Run, Tool
from trajdebug.store import RunFilter, Store
from trajdebug.store import experience as sql
from trajdebug.text import one_line

RECENT_RUNS = 2000
RECENT_CALLS = 1000
_BATCH = 100
_WORD = re.compile(r"[\w./@-]{1,80}")


def tokens_of(call: Call) -> frozenset[str]:
    """Each word of the arguments, under its argument's name."""
    leaves = argument_leaves(arguments_of(call))
    tokens = {f"{key}={word}" for key, leaf in leaves for word in _WORD.findall(str(leaf)[:2000])}
    return frozenset(sorted(tokens)[:120])


def observe(run: Run) -> Iterator[tuple[str, Observation]]:
    """Yield (tool, observation) for each call of a run that got a result."""
    history, masker = History(run), Masker(run)
    for step in run.steps:
        history.begin(step)
        for call in step.calls:
            if call.result is not None or call.error:
                records = [] if call.error else objects_in(parse_json(call.result))
                observation = Observation(
                    run=run.id,
                    step=step.step,
                    case=_case_of(call, run),
                    arguments=_excerpt(call.arguments, masker),
                    result=_excerpt(call.result or "", masker) or "(nothing)",
                    failed=call.error,
                    tokens=tokens_of(call),
                    facts=circumstances_of(call, history),
                    yields=sorted({key for record in records for key in record})[:200],
                )
                yield call.name, observation
            history.finish(call)


def _case_of(call: Call, run: Run) -> str:
    return hashlib.sha256(next(iter(ids_of(call)), run.task or run.id).encode()).hexdigest()[:12]


def _excerpt(text: str, masker: Masker) -> str:
    return one_line(masker.mask(text[:1000]), 200)


class Experience:
    """What the store's recent runs show of each tool, as of the moment this object is made."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._observations: dict[str, list[Observation]] = {}
        self._catch_up()
        with store.transaction() as db:
            self.called = sql.tools_called(db)
            declarations = map(Tool.model_validate_json, sql.latest_declarations(db))
            self.declared = {tool.name: tool for tool in declarations}

    def of(self, tool: str) -> list[Observation]:
        """The latest calls of a tool, newest first."""
        if tool not in self._observations:
            with self._store.transaction() as db:
                records = sql.observations(db, tool, RECENT_CALLS)
            self._observations[tool] = [Observation.model_validate_json(record) for record in records]
        return self._observations[tool]

    def _catch_up(self) -> None:
        with self._store.transaction() as db:
            unread = sql.unread_runs(db, RECENT_RUNS)
        for start in range(0, len(unread), _BATCH):
            runs = self._store.iter_runs(RunFilter(ids=unread[start : start + _BATCH]))
            read = [
                (
                    run.id,
                    [(tool, observation.model_dump_json()) for tool, observation in observe(run)],
                    [(tool.name, tool.model_dump_json()) for tool in run.tools],
                )
                for run in runs
            ]
            with self._store.transaction(write=True) as db:
                for run_id, calls, tools in read:
                    sql.save(db, run_id, calls, tools)
