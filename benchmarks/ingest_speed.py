"""Time and peak memory of reading: a large file of many runs, and single lines that invite backtracking.

python -m benchmarks.ingest_speed [--megabytes 200]
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

from trajdebug.ingest import LogFile, Run, read_log, render_step

SAMPLE = Path(__file__).parents[1] / "samples/logs/database-move.json"
FILLERS = [*'a ["\\`=,', "{'", "<function=a>", "Action: ", "\x1b[", "1:"]
WRAPPERS = {
    "bare": lambda text: text,
    "ReAct": lambda text: f"Question: {text}\nThought: {text}\nAction: {text}\nObservation: {text}\n",
    "chat": lambda text: json.dumps(
        [{"role": role, "content": text} for role in ("user", "assistant", "user")]
    ),
    "table": lambda text: f"thought,action,result\n{text}",
}


def read(log: LogFile) -> tuple[int, float]:
    """The number of runs, and the CPU seconds to read them and cut a view."""
    start, runs = time.process_time(), 0
    for item in read_log(log):
        if isinstance(item, Run):
            runs += 1
            for step in item.steps[:1]:
                render_step(step, "low")
    return runs, time.process_time() - start


def large_file(megabytes: int) -> None:
    line = json.dumps(json.loads(SAMPLE.read_text(encoding="utf-8"))) + "\n"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.jsonl")
        with path.open("w") as file:
            file.writelines(line for _ in range(megabytes * 10**6 // len(line)))
        runs, seconds = read(LogFile.from_path(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{megabytes} MB of JSONL: {runs:,} runs in {seconds:.1f} s, peak memory {peak:.0f} MB")


def long_lines(megabytes: float) -> None:
    for name, wrap in WRAPPERS.items():
        timings = []
        for filler in FILLERS:
            text = filler * int(megabytes * 10**6 / len(filler))
            timings.append((read(LogFile.from_bytes(name, wrap(text).encode()))[1], filler))
        seconds, filler = max(timings)
        print(
            f"{name}, {megabytes:g} MB a field: at worst {seconds:.1f} s, for {filler!r} repeated", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200, help="size of the large file")
    parser.add_argument("--line", type=float, default=10, help="megabytes in a long line")
    options = parser.parse_args()
    large_file(options.megabytes)
    long_lines(options.line)
