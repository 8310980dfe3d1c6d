"""Builds a folder for ``trajdebug eval`` from clones of the public data sets.

    python -m benchmarks.build_corpus OUT --who-and-when CLONE --job airline=FILE --job swe=FOLDER

docs/accuracy.md names the repositories. Each run is written without its outcome, its label and its answer.
"""

import argparse
import csv
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trajdebug import read_runs
from trajdebug.ingest import dump_run


class Entry(NamedTuple):
    source: str
    log: str
    label: dict[str, Any]
    expected: str = ""


def who_and_when(clone: Path) -> Iterator[Entry]:
    """Every file that has a history and the annotators' step. Only team chats name their speakers."""
    for file in sorted(clone.rglob("*.json")):
        record = json.loads(file.read_text(encoding="utf-8"))
        if isinstance(record, dict) and record.keys() >= {"question", "history", "mistake_step"}:
            named = any("name" in message for message in record["history"])
            log = {key: record[key] for key in ("question", "system_prompt", "history") if key in record}
            label = {
                "task": _digest(record["question"]),
                "outcome": "failed",
                "message": int(record["mistake_step"]),
            }
            source = "whowhen-auto" if named else "whowhen-magentic"
            yield Entry(source, json.dumps(log), label, str(record.get("ground_truth", "")))


def job(source: str, path: str) -> Iterator[Entry]:
    """The trials of an evaluation, labelled with their outcome alone."""
    for run in read_runs(path):
        if run.outcome != "unknown":
            bare = run.model_copy(update={"outcome": "unknown", "failure": None, "task_id": None})
            yield Entry(
                source, dump_run(bare), {"task": _digest(f"{source} {run.task_id}"), "outcome": run.outcome}
            )


def write(entries: list[Entry], folder: Path) -> None:
    labels, results = [], [("file", "outcome", "expected")]
    for entry in entries:
        file = folder / entry.source / f"{_digest(entry.log)}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(entry.log, encoding="utf-8")
        labels.append({"file": f"{entry.source}/{file.name}", "source": entry.source, **entry.label})
        results += [(file.name, "failed", entry.expected)] if entry.expected else []
    (folder / "labels.jsonl").write_text("".join(json.dumps(label) + "\n" for label in labels), "utf-8")
    with (folder / "results.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows(results)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--who-and-when", type=Path, metavar="CLONE")
    parser.add_argument("--job", action="append", default=[], metavar="SOURCE=PATH")
    args = parser.parse_args(argv)
    entries = list(who_and_when(args.who_and_when)) if args.who_and_when else []
    for named in args.job:
        source, _, path = named.partition("=")
        entries += job(source, path)
    if not entries:
        parser.error("found no run; give --who-and-when or --job")
    write(entries, args.out)
    print(f"Wrote {len(entries)} runs to {args.out}.")


if __name__ == "__main__":
    main()
