"""Rehearses a plan call by call, and says which calls will probably fail."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from trajdebug.analysis.effects import effect_of
from trajdebug.analysis.shell import command_of
from trajdebug.analysis.state.replay import carries_state, state_after
from trajdebug.foresight import declared
from trajdebug.foresight.actions import ActionModel
from trajdebug.foresight.circumstances import circumstances_of
from trajdebug.foresight.conditions import State
from trajdebug.foresight.experience import Experience, tokens_of
from trajdebug.foresight.history import History, arguments_of
from trajdebug.foresight.plans import has_references, missing_inputs, read_plan, read_tools
from trajdebug.foresight.records import WARNING_LEVEL, Forecast, PastCall, Reason
from trajdebug.foresight.rules import FULL_TRUST, ToolRecord
from trajdebug.ingest import Call, Run, Step, TrajdebugError
from trajdebug.store import Store
from trajdebug.text import mask

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob, ModelSettings

_SAFE = 0.2
"""A call is expected to work only when no ground puts its risk above this."""
_WORTH_MENTIONING = 0.3


def check(
    plan: Any,
    *,
    after: Run | None = None,
    task: str = "",
    tools: Any = None,
    actions: ActionModel | None = None,
    state: State | None = None,
    store: Store | None = None,
    model: "ModelSettings | None" = None,
) -> list[Forecast]:
    """Forecast a planned call, or each of a list. No call is made.

    ``after`` is the run so far, and ``task`` any text that the agent was given besides. ``tools`` are
    declarations with JSON Schemas. ``state`` is what ``actions`` are tested on, by default the run's own.
    """
    calls, store = read_plan(plan), store or Store()
    run = (after or Run()).model_copy()
    run.task = "\n".join(filter(None, [run.task, task]))
    run.tools = read_tools(tools) if tools else run.tools
    if state is None and carries_state(run):
        state = state_after(run, len(run.steps))
    job = None
    if model:
        from trajdebug.llm import ModelJob

        job = ModelJob(model, store=store)
    rehearsal = Rehearsal(run, Experience(store), actions or ActionModel(), state, job)
    return [rehearsal.forecast(call) for call in calls]


def run_before(run: Run, step: int | None) -> Run:
    """The run as it stood when a step was about to act: with what that step was shown, and no more."""
    if step is None:
        return run
    if not 1 <= step <= len(run.steps) + 1:
        raise TrajdebugError(f"{run.file}: has no step {step}")
    shown = [
        Step(step=step, actor=turn.actor, observation=turn.observation) for turn in run.steps[step - 1 : step]
    ]
    return run.model_copy(update={"steps": [*run.steps[: step - 1], *shown]})


class Rehearsal:
    """Each call is judged in the world that the calls before it would leave."""

    def __init__(
        self,
        run: Run,
        experience: Experience,
        actions: ActionModel,
        state: State | None = None,
        job: "ModelJob | None" = None,
    ) -> None:
        self._run = run
        self._experience = experience
        self._actions = actions
        self._state = state
        self._job = job
        self._tools = experience.declared | {tool.name: tool for tool in run.tools}
        self._planned: list[Call] = []
        self._failing: set[int] = set()
        self._history = History(run)
        for step in run.steps:
            self._history.begin(step)
            for call in step.calls:
                self._history.finish(call)

    def forecast(self, call: Call) -> Forecast:
        record, warnings = self._record(call.name), list[str]()
        reasons = [*self._declared(call, warnings), *self._learned(call, record)]
        risk = max((reason.risk for reason in reasons), default=0.0)
        if risk < WARNING_LEVEL and (last_word := self._last_word(call, record, risk, warnings)):
            reasons = [last_word]
        else:
            floor = WARNING_LEVEL if risk >= WARNING_LEVEL else _WORTH_MENTIONING
            reasons = [reason for reason in reasons if reason.risk >= floor]
        forecast = _conclude(len(self._planned) + 1, call, reasons, warnings)
        similar = record.similar(tokens_of(call), 0.5)[:3]
        forecast.similar = [PastCall.model_validate(past, from_attributes=True) for past in similar]
        self._advance(call, forecast)
        return forecast

    def _record(self, tool: str) -> ToolRecord:
        """The run at hand may be stored too, with the very calls that are to be forecast."""
        return ToolRecord(tool, [past for past in self._experience.of(tool) if past.run != self._run.id])

    def _declared(self, call: Call, warnings: list[str]) -> Iterator[Reason]:
        names = {tool.name for tool in self._run.tools} | {action.name for action in self._actions.actions}
        # Declared actions may cover only some of the tools; a list of tools is the whole list.
        elsewhere = {past.name for step in self._run.steps for past in step.calls if not past.error}
        if not self._run.tools:
            elsewhere |= self._experience.called | self._tools.keys()
        known = names | elsewhere
        if known and call.name not in known:
            yield declared.unknown_tool(call.name, known, complete=bool(names))
        try:
            yield from declared.schema_breaches(call, self._tools.get(call.name))
        except TrajdebugError as error:
            warnings.append(str(error))
        if action := self._actions.action(call.name):
            yield from declared.unmet_preconditions(call, action, self._state)
            if action.requires and not self._is_simulated(call):
                warnings.append("Could not check its preconditions: the state or an argument is not known.")

    def _learned(self, call: Call, record: ToolRecord) -> Iterator[Reason]:
        yield from missing_inputs(call, self._planned, self._failing, self._history, self._yields)
        if self._is_simulated(call):
            return  # what is declared is exact, and statistics could only blur it
        yield from record.reasons(circumstances_of(call, self._history))
        if precedent := record.precedent(tokens_of(call)):
            yield precedent

    def _last_word(self, call: Call, record: ToolRecord, risk: float, warnings: list[str]) -> Reason | None:
        """With no warning raised, what the highest layer that knows the action says of it."""
        seen = len(record.observations)
        if self._is_simulated(call):
            return Reason(kind="precondition", layer="declared", text="Its preconditions hold.", risk=0.0)
        # That a shell usually works says nothing of this command.
        if seen >= FULL_TRUST and command_of(call) is None and max(risk, record.failure_rate) <= _SAFE:
            text = f"It worked in {record.successes} of {seen} stored calls."
            return Reason(
                kind="record", layer="learned", text=text, risk=record.failure_rate, observations=seen
            )
        if self._job and not seen and not self._actions.action(call.name):
            from trajdebug.foresight.asking import ask_model
            from trajdebug.llm import ModelError

            try:
                return ask_model(self._job, call, self._tools.get(call.name), self._run, self._planned)
            except ModelError as error:
                warnings.append(f"Could not ask the model: {error}")
        return None

    def _is_simulated(self, call: Call) -> bool:
        known = self._state is not None and not has_references(arguments_of(call))
        return known and self._actions.action(call.name) is not None

    def _yields(self, tool: str) -> set[str]:
        """The keys that a tool's results have; empty unless enough of them were seen, and all were JSON."""
        results = [
            past for past in self._experience.of(tool) if not past.failed and past.result not in ("[]", "{}")
        ]
        if len(results) < FULL_TRUST or not all(past.yields for past in results):
            return set()
        return {key for past in results for key in past.yields}

    def _advance(self, call: Call, forecast: Forecast) -> None:
        self._planned.append(call)
        if forecast.verdict == "fails":
            self._failing.add(forecast.call)
            return
        action = self._actions.action(call.name)
        changes_world = bool(action.effects) if action else effect_of(call) != "read"
        if action and self._state is not None and self._is_simulated(call):
            self._state = action.apply(self._state, arguments_of(call))
        elif changes_world:
            self._state = None  # it changes the world in a way that is not known
        self._history.finish(call)


def _conclude(number: int, call: Call, reasons: list[Reason], warnings: list[str]) -> Forecast:
    """The strongest ground decides. Between the two levels, the forecast abstains."""
    ranked = sorted(reasons, key=lambda reason: -reason.risk)[:5]
    shown = [
        reason.model_copy(update={"risk": round(reason.risk, 2), "text": mask(reason.text)})
        for reason in ranked
    ]
    forecast = Forecast(call=number, name=call.name, verdict="unsure", reasons=shown, warnings=warnings)
    if ranked and not _SAFE < ranked[0].risk < WARNING_LEVEL:
        forecast.verdict, forecast.risk = "fails" if ranked[0].risk > _SAFE else "works", shown[0].risk
    return forecast
