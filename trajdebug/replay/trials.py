"""Runs an experiment's trials with the user's runner, and stores each as it ends."""

import hashlib
import io
import json
import threading
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from trajdebug.analysis.context import Context
from trajdebug.config import Config
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.repair.guidance import write_guidance
from trajdebug.repair.planning import blamed, changes_in
from trajdebug.repair.resume_file import Api, resume_from
from trajdebug.repair.retry import only_run
from trajdebug.repair.runner import StoppedError, retry_log, split_command
from trajdebug.repair.tools import with_described_effects
from trajdebug.replay.experiment import BUDGET, JOBS, Replay, Trial, experiment
from trajdebug.store import Store, replays
from trajdebug.text import count, mask, one_line

_MOST_DUDS = 4
"""So many trials in a row without an outcome mean that the runner is broken."""


def irreversible_warning(run: Run, config: Config | None = None) -> str:
    graph = Context(run, with_described_effects(run, config)).graph
    lasting = [each for each in changes_in(graph, [step.step for step in run.steps]) if each.irreversible]
    if not lasting:
        return ""
    return (
        f"This run made {count(len(lasting), 'irreversible call')}, starting at step {lasting[0].step} "
        f"with {one_line(lasting[0].action)}. Every trial may make such calls again, "
        "so the runner must work on a copy of the world."
    )


def stored_replays(run_id: str, store: Store) -> dict[str, Replay]:
    """The latest first, by the key of their trials. One that was cut short has the trials that ended."""
    found = {key: Replay.model_validate_json(record) for key, record in replays.results(store, run_id, "end")}
    for key, replay in found.items():
        replay.trials = replay.trials or _stored_trials(run_id, key, store)
    return found


def zipped_logs(run_id: str, key: str, store: Store) -> bytes:
    """The trials' logs as an archive, which ``analyze`` and the Runs page can open."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (record, log) in enumerate(replays.trial_logs(store, run_id, key), 1):
            trial = Trial.model_validate_json(record)
            if log:
                archive.writestr(f"{number:03}-{trial.arm}-from-{trial.start}-{trial.outcome}.json", log)
    return buffer.getvalue()


class Replayer:
    """One runner on one run. The trials of an earlier search with the same command count as run."""

    def __init__(
        self,
        run: Run,
        diagnosis: Diagnosis,
        command: str,
        store: Store,
        *,
        api: Api = "openai",
        timeout: float | None = None,
        reveal_expected: bool = False,
        on_trial: Callable[[Trial], None] = lambda _: None,
    ) -> None:
        self._run, self._diagnosis, self._command, self._store = run, diagnosis, command, store
        self._api, self._timeout, self._reveal, self._on_trial = api, timeout, reveal_expected, on_trial
        # The command may hold a key, so only its hash is kept.
        setting = [split_command(command), api, reveal_expected, [tool.model_dump() for tool in run.tools]]
        self.key = hashlib.sha256(json.dumps(setting).encode()).hexdigest()[:16]
        self._stop = threading.Event()
        self._duds = 0
        self.trials = _stored_trials(run.id, self.key, store) if store.path.exists() else []

    def cancel(self) -> None:
        self._stop.set()

    def search(self, *, budget: int = BUDGET, jobs: int = JOBS, fresh: bool = False) -> Replay:
        run, diagnosis, store = self._run, self._diagnosis, self._store
        if run.outcome == "passed":
            raise TrajdebugError(f"{run.file or run.id}: the run passed, so there is no cause to look for")
        if not store.diagnoses(run.id):
            store.add(run, diagnosis)
        # A runner that never worked has spent none of the budget.
        if fresh or all(trial.passed is None for trial in self.trials):
            replays.forget_trials(store, run.id, self.key)
            self.trials = []
        self._save(Replay(run=run.id))
        with ThreadPoolExecutor(jobs) as pool:

            def perform(trials: Sequence[Trial]) -> list[Trial]:
                return list(pool.map(self._try, trials))

            try:
                replay = experiment(run, diagnosis, perform, earlier=self.trials[:], budget=budget, jobs=jobs)
            finally:
                self.cancel()
        if all(trial.passed is None for trial in replay.trials):
            raise TrajdebugError(f"no trial gave an outcome: {replay.trials[-1].problem}")
        self._save(replay)
        if replay.step:
            store.save_diagnosis(_proved(run, diagnosis, replay.step, replay.explanation))
        return replay

    def _save(self, replay: Replay) -> None:
        replays.save_result(self._store, replay.run, "end", self.key, replay.model_dump_json())

    def _try(self, trial: Trial) -> Trial:
        run, guidance, text = self._run, "", b""
        if trial.arm == "guided":
            candidate = blamed(run, self._diagnosis, trial.start, reveal_expected=self._reveal)
            assert candidate
            guidance = write_guidance(run, candidate.model_copy(update={"grounds": "replay"}))
        resume = resume_from(run, trial.start, guidance, api=self._api)
        try:
            with retry_log(self._command, resume, "its log", timeout=self._timeout, stop=self._stop) as log:
                text = log.read_bytes()
                trial.passed = _passed(only_run(log))
        except StoppedError:
            raise
        except TrajdebugError as error:
            trial.problem = one_line(mask(str(error)), 500)
        replays.add_trial(self._store, run.id, self.key, trial.model_dump_json(), text)
        self.trials.append(trial)
        self._on_trial(trial)
        self._duds = self._duds + 1 if trial.passed is None else 0
        if self._duds >= _MOST_DUDS:
            raise TrajdebugError(f"{_MOST_DUDS} trials in a row gave no outcome: {trial.problem}")
        return trial


def _stored_trials(run_id: str, key: str, store: Store) -> list[Trial]:
    return [Trial.model_validate_json(record) for record in replays.trials(store, run_id, key)]


def _passed(trial: Run) -> bool:
    if trial.failure and trial.failure.kind == "infrastructure":
        raise TrajdebugError("the checker or the machine broke")
    if trial.outcome == "unknown":
        raise TrajdebugError('its log does not say whether it passed; add "success": true or false to it')
    return trial.outcome == "passed"


def _proved(run: Run, diagnosis: Diagnosis, step: int, explanation: str) -> Diagnosis:
    known = blamed(run, diagnosis, step, reveal_expected=True)
    assert known
    changes = {"grounds": "replay", "confidence": 1.0, "summary": known.summary or explanation}
    others = (candidate for candidate in diagnosis.ranking if candidate.step != step)
    proved = diagnosis.model_copy(deep=True, update={"engine": "replay", "correction": None})
    proved.ranking = [
        known.model_copy(update=changes),
        *(each for each in others if each.grounds not in ("correction", "replay")),
    ]
    proved.chain = chain_from(Context(run, None), step)
    for episode in proved.episodes:
        if episode.first <= step <= episode.last:
            episode.critical = step
    if not diagnosis.critical or diagnosis.critical.step != step:
        proved.applies_when = ""
    return proved
