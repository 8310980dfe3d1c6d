"""tau2-bench results. The criteria, which the agent never saw, go only into the failure."""

from collections.abc import Iterator

from ..chat import Transcript, add_conversation, parse_tools, read_messages
from ..failures.tau_bench import tau2_failure
from ..files.source import Source
from ..outcomes import outcome_of
from ..records import Run
from ..values import Object, Row, as_object, as_text, as_word, dig, objects

_ORDINARY_ENDS = ("", "user_stop", "agent_stop")


def is_document(value: Object) -> bool:
    return ("simulations" in value and "info" in value) or value.keys() >= {"termination_reason", "task_id"}


def read_document(document: Row, source: Source) -> Iterator[Run]:
    info = as_object(document.value.get("info"))
    environment = as_object(info.get("environment_info"))
    definitions = environment.get("tool_defs")
    tasks = {as_text(task.get("id")): task for task in objects(document.value.get("tasks"))}
    for simulation in (
        document.child("simulations").items() if "simulations" in document.value else [document]
    ):
        fields = as_object(simulation.value)
        run = Run(
            instructions=as_word(fields.get("policy") or environment.get("policy")),
            outcome=outcome_of(fields),
            model=as_word(dig(info, "agent_info", "llm")) or None,
            tools=parse_tools(list(definitions.values()) if isinstance(definitions, dict) else definitions),
        )
        run.task_id = as_text(fields.get("task_id")) or None
        if run.outcome == "failed":
            run.failure = tau2_failure(fields, tasks.get(run.task_id or "", {}), source.file_name)
        transcript = Transcript(source, run)
        rows = simulation.child("messages").items() or _spoken(simulation)
        add_conversation(read_messages(map(_with_results, rows), transcript), transcript)
        if (reason := as_word(fields.get("termination_reason"))) not in _ORDINARY_ENDS:
            transcript.fail(reason, simulation.child("termination_reason").place)
        yield transcript.finish()


def _with_results(row: Row) -> Row:
    """Parallel calls are answered by one message that lists the results."""
    results = objects(as_object(row.value).get("tool_messages"))
    blocks = [{**result, "type": "tool_result", "is_error": result.get("error")} for result in results]
    return Row({"role": "tool", "content": blocks}, row.place) if blocks else row


def _spoken(simulation: Row) -> list[Row]:
    """A voice run is a list of ticks, each with a few words of either side. Join them into turns."""
    rows: list[Row] = []
    speaking: dict[str, list[str]] = {}
    for tick in simulation.child("ticks").items():
        fields = as_object(tick.value)
        for side, role in (("user", "user"), ("agent", "assistant")):
            if words := as_word(dig(fields, f"{side}_chunk", "content")):
                if side not in speaking:
                    speaking[side] = []
                    rows.append(Row({"role": role, "content": speaking[side]}, tick.place))
                speaking[side].append(words)
            else:
                speaking.pop(side, None)
            if calls := fields.get(f"{side}_tool_calls"):
                rows.append(Row({"role": role, "content": [], "tool_calls": calls}, tick.place))
            rows += [
                Row({**result, "role": "tool"}, tick.place)
                for result in objects(fields.get(f"{side}_tool_results"))
            ]
    for row in rows:
        if row.value["role"] != "tool":
            row.value["content"] = "".join(row.value["content"])
    return rows
