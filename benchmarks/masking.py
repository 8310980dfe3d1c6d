"""Lists what is masked in a folder of logs, to be read for false masks, and times a very large result.

Usage: python benchmarks/masking.py [FOLDER]
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from trajdebug import diagnose, render_report
from trajdebug.analysis.masking import Masker
from trajdebug.ingest import Call, Run, Step, TrajdebugError, read_runs


def list_masks(folder: Path) -> None:
    kinds: Counter[str] = Counter()
    seen, runs, characters, hidden = set(), 0, 0, 0
    for file in sorted(path for path in folder.glob("*/**/*") if path.is_file()):
        try:
            found = list(read_runs(file))
        except TrajdebugError:
            continue
        for run in found:
            runs += 1
            masker = Masker(run, emails=True)
            for text in (text for number in range(len(run.steps) + 1) for _, text in run.fields(number)):
                characters += len(text)
                for start, end, label, value in masker.find(text):
                    hidden += end - start
                    if value not in seen:
                        seen.add(value)
                        kinds[label] += 1
                        print(
                            f"{label}\t{file.name[:30]}\t{text[max(0, start - 40) : start]!r}\t{value[:60]!r}"
                        )
    print(f"{runs} runs, {hidden:,} of {characters:,} characters masked; values: {dict(kinds)}")


def time_large_result() -> None:
    rows = (f'{n} GET /items?key=row{n} "ok" max_tokens=512 passed in 0.{n % 97}s' for n in range(760_000))
    result = json.dumps({"output": "\n".join(rows) + "\nDB_PASS=" + "made-up-1"})
    run = Run(id="large", steps=[Step(step=1, actor="agent", calls=[Call(name="read", result=result)])])
    diagnosis = diagnose(run)
    for mask in (False, True):
        start = time.process_time()
        render_report(run, diagnosis, format="json", mask=mask)
        print(f"{len(result) / 1e6:.0f} MB, mask={mask}: {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    list_masks(Path(sys.argv[1])) if sys.argv[1:] else time_large_result()
