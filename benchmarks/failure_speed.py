"""CPU time of tracing each kind of failure back through longer and longer generated runs.

python -m benchmarks.failure_speed [STEPS ...]
"""

import json
import sys
import time

from trajdebug import diagnose
from trajdebug.ingest import Call, Evidence, FailedTest, Failure, Run, Step


def coding(number: int) -> Step:
    """Reads, edits and tests one module after another, and every fourth test fails."""
    module = f"part_{number // 4 % 500}"
    source = f"def total_{number}(rows):\n    return sum(rows) + {number}\n"
    tested = f"FAILED tests/test_{module}.py::test_total\n1 failed" if number % 16 == 2 else "3 passed"
    command, result = [
        (f"cat src/{module}.py", source),
        (f"cat > src/{module}.py <<'EOF'\n{source}EOF", ""),
        (f"pytest tests/test_{module}.py", tested),
        (f"grep -rn total_{number - 2} src", f"src/{module}.py:1:def total_{number - 2}(rows):"),
    ][number % 4]
    call = Call(name="bash", arguments=json.dumps({"command": command}), result=result)
    return Step(step=number, actor="agent", text=f"Next is {module}, which should be right.", calls=[call])


def refund(order: int, amount: int) -> Call:
    arguments = json.dumps({"order_id": f"ord_{order:05}", "amount": amount})
    return Call(name="refund_order", arguments=arguments, result=arguments)


def serving(number: int) -> Step:
    """The user asks for a refund, and the agent looks the order up, pays and says so."""
    order = number // 4
    name = f"ord_{order:05}"
    if number % 4 == 0:
        return Step(step=number, actor="user", role="user", text=f"Yes, and please refund {name} as well.")
    record = json.dumps({"order_id": name, "paid": 100 + order, "with_tax": 120 + order})
    lookup = Call(name="get_order", arguments=json.dumps({"order_id": name}), result=record)
    text, calls = [("", [lookup]), ("", [refund(order, 100 + order)]), (f"{name} is refunded.", [])][
        number % 4 - 1
    ]
    return Step(step=number, actor="agent", text=text, calls=calls)


def failed(turn, steps: int, kind: str, words: list[str], **more) -> Run:
    failure = Failure(
        kind=kind, summary="It failed.", evidence=[Evidence(source="checker", text="\n".join(words))], **more
    )
    turns = [turn(number) for number in range(1, steps + 1)]
    return Run(id=kind, task="Put every total right.", steps=turns, outcome="failed", failure=failure)


def runs(steps: int) -> dict[str, Run]:
    """The failing tests and the expected calls grow in number with the run."""
    tests = [
        FailedTest(name=f"tests/test_part_{number}.py::test_total", message=f"assert total_{number}([]) == 0")
        for number in range(1, steps // 10, 4)
    ]
    calls = [refund(order, (100 if order % 10 else 120) + order) for order in range(steps // 4)]
    return {
        "failing tests": failed(
            coding, steps, "tests", [f"{t.name} {t.message}" for t in tests], tests=tests
        ),
        "timeout": failed(coding, steps, "timeout", ["The agent ran out of time."]),
        "crash": failed(coding, steps, "crash", ["The context window was exceeded."]),
        "expected calls": failed(
            serving, steps, "actions", [c.arguments for c in calls], expected_calls=calls
        ),
        "expected answer": failed(serving, steps, "answer", ["125"], expected_answers=["125"]),
    }


def seconds(run: Run) -> float:
    start = time.process_time()
    if warnings := diagnose(run).warnings:
        raise SystemExit(f"{run.id}: {warnings}")
    return time.process_time() - start


if __name__ == "__main__":
    for run in runs(40).values():
        seconds(run)
    for steps in map(int, sys.argv[1:] or (200, 2_000, 20_000)):
        for name, run in runs(steps).items():
            print(f"{steps:>6,} steps, {name}: {seconds(run):.2f} s", flush=True)
