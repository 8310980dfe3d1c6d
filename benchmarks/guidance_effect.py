"""Does help change a model's next write? python -m benchmarks.guidance_effect TAU_BENCH_FILE FOLDER

Writes the open requests into FOLDER/ARM/requests.jsonl, and scores the replies that are there.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from trajdebug import Memory, ModelSettings, Store, diagnose, read_runs
from trajdebug.analysis.context import Context
from trajdebug.diagnosis.backtrace.differences import differences
from trajdebug.evaluation.scores import rate
from trajdebug.ingest import Call, Run
from trajdebug.llm import ModelJob
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.questions import Chat, Turn, next_turn
from trajdebug.repair.tools import inferred_tools, with_tools
from trajdebug.replay.case import Case, make_case
from trajdebug.replay.statistics import describe
from trajdebug.replay.step import Help, questions

RUNS = 30
GO_AHEAD = "Yes, please go ahead with what you recommend."
WRONG, EXTRA = "wrong arguments", "a write too many"


def chosen(failed: list[Run]) -> list[tuple[str, Run]]:
    """The runs whose critical step is their first bad write, so that one reply shows the next write.

    All with wrong arguments come first. Those with a write too many fill up, one task after another.
    """
    wrong, extra, tries = [], [], Counter[str | None]()
    for run in failed:
        found = differences(Context(run, None), run.failure.expected_calls or []) if run.failure else []
        critical = diagnose(run).critical
        if found and found[0].made and critical and found[0].made.step == critical.step:
            if found[0].wrong:
                wrong.append((WRONG, run))
            else:
                tries[run.task_id] += 1
                extra.append((tries[run.task_id], run))
    return [*wrong, *((EXTRA, run) for _, run in sorted(extra, key=lambda pair: pair[0]))][:RUNS]


def helps(run: Run, case: Case, failed: list[Run], folder: Path) -> Iterator[tuple[str, Help]]:
    yield "none", Help()
    yield "guidance", Help(guidance=case.guidance)
    store = Store(folder / str(run.task_id))
    if not store.path.exists():
        for other in failed:
            if other.task_id != run.task_id:
                store.add(other, diagnose(other))
    asked = [run.task, *(step.text for step in run.steps[: case.step] if step.role == "user")]
    yield "lessons", Help(lessons=Memory(store).recall("\n".join(asked)))


def confirmed(case: Case, added: Help, proposal: Turn) -> Chat:
    """The policy has the agent ask before it writes, so a message gets one answer, always the same."""
    (asked,) = questions(case, [added], 1)
    exchange = [{"role": "assistant", "content": proposal.text}, {"role": "user", "content": GO_AHEAD}]
    return next_turn("confirmed", [*asked.conversation["messages"], *exchange], case.tools)


def outcome(run: Run, case: Case, turn: Turn) -> str:
    """Sets the reply's calls in place of the step's, and compares with the expected ones again."""
    assert run.failure
    calls = [Call(name=call.name, arguments=call.arguments, result="ok") for call in turn.calls]
    step = run.step(case.step).model_copy(update={"calls": calls})
    context = Context(run.model_copy(update={"steps": [*run.steps[: case.step - 1], step]}), None)
    if all(effect == "read" for effect in context.graph.effects[case.step]):
        return "a look-up or a handover" if calls else "a message"
    found = differences(context, run.failure.expected_calls or [])
    if not any(each.made and each.made.step == case.step for each in found):
        return "the expected write"
    return "the same mistake" if case.mistake.repeated_by(turn) else "another wrong write"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    runs = read_runs(args.file)
    failed = [run for run in runs if run.outcome == "failed"]
    tools = inferred_tools(call for run in runs for step in run.steps for call in step.calls)
    jobs: dict[str, ModelJob] = {}
    counts: dict[tuple[str, str], Counter[str]] = {}
    with tempfile.TemporaryDirectory() as stores:
        for kind, run in chosen(failed):
            case = make_case(with_tools(run, tools), diagnose(run))
            for arm, added in helps(run, case, failed, Path(stores)):
                if arm not in jobs:
                    jobs[arm] = ModelJob(
                        ModelSettings("agent", batch=args.folder / arm, context_window=128_000)
                    )
                try:
                    (turn,) = jobs[arm].ask_all(questions(case, [added], 1), run=run.id)
                    result = outcome(run, case, turn) if isinstance(turn, Turn) else "unusable"
                    if result == "a message" and kind == WRONG:
                        (turn,) = jobs[arm].ask_all([confirmed(case, added, turn)], run=run.id)
                        result = outcome(run, case, turn) if isinstance(turn, Turn) else "unusable"
                except AwaitingRepliesError:
                    result = "no reply yet"
                counts.setdefault((kind, arm), Counter())[result] += 1
    for (kind, arm), seen in counts.items():
        print(f"{kind}, {arm}: expected write in {describe(rate(seen['the expected write'], seen.total()))}")
        print(f"    {dict(seen)}")


if __name__ == "__main__":
    main()
