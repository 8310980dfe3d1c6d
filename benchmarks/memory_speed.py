"""Times the first read of memory and of patterns in a large store, and what storing a run costs for it.

    python -m benchmarks.memory_speed FOLDER [RUNS]

The folder's runs are analysed once, and their rows are copied under new ids. Each copy's drafts are its own.
"""

import json
import sys
import time
from tempfile import TemporaryDirectory

from trajdebug import Memory, Patterns, Store, import_logs
from trajdebug.memory.summarising import summarise


def copy_runs(store: Store, wanted: int) -> None:
    with store.transaction(write=True) as db:
        query = "SELECT id, file, format, task, outcome, steps, calls, stored_at FROM runs"
        runs = db.execute(query).fetchall()
        for number in range(len(runs), wanted):
            old, *facts = runs[number % len(runs)]
            new = f"copy{number}"
            columns = query.removeprefix("SELECT ").removesuffix(" FROM runs")
            db.execute(f"INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [new, *facts])
            for table in ("diagnoses", "summaries"):
                row = db.execute(f"SELECT * FROM {table} WHERE run = ?", [old]).fetchone()
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", [new, *row[1:]])
            (record,) = db.execute("SELECT parts FROM summaries WHERE run = ?", [old]).fetchone()
            parts = json.loads(record.replace(old, new))
            parts = [part | {"key": new} if part["role"] == "draft" else part for part in parts]
            db.execute("UPDATE summaries SET parts = ? WHERE run = ?", [json.dumps(parts), new])


def main() -> None:
    with TemporaryDirectory() as folder:
        store = Store(folder)
        import_logs(sys.argv[1], store=store)
        pairs = [(run, store.diagnosis(run.id)) for run in store.iter_runs()]
        start = time.process_time()
        for pair in pairs:
            summarise(*pair)
        print(f"while storing: {(time.process_time() - start) / len(pairs) * 1000:.1f} ms of CPU a run")
        copy_runs(store, int(sys.argv[2]) if sys.argv[2:] else 10_000)
        memory = Memory(store)
        for name, read in {
            "first read": memory.counts,
            "recall after it": lambda: len(memory.recall("I want to cancel my flight")),
            "patterns": lambda: Patterns(store).headline(),
        }.items():
            start, result = time.process_time(), read()
            print(f"{name}: {time.process_time() - start:.2f} s of CPU; {result}")


if __name__ == "__main__":
    main()
