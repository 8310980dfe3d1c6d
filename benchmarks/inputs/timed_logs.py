"""The logs that ``speed.py`` times: a corpus as it is, copied many times, or joined into long runs."""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

from trajdebug.ingest import read_runs

ROOT = Path(__file__).parents[2]


def corpus_files(corpus: Path) -> list[Path]:
    return sorted(corpus.glob("*/*.json"))


def messages_of(file: Path) -> list[dict]:
    return _list_in(json.loads(file.read_bytes()))


def _list_in(log: dict | list) -> list[dict]:
    return log if isinstance(log, list) else log.get("messages") or log.get("history") or log["traj"]


def write_plain(files: list[Path], folder: Path) -> list[Path]:
    """The peer finds a run only under the key ``messages``."""
    folder.mkdir()
    for file in files:
        (folder / file.name).write_text(json.dumps({"messages": messages_of(file)}))
    return [folder / file.name for file in files]


def write_copies(files: list[Path], folder: Path, runs: int) -> None:
    """Each copy gets a mark in its first message, which makes it a run of its own."""
    folder.mkdir()
    for number, file in enumerate(islice(cycle(files), runs)):
        log = json.loads(file.read_bytes())
        first = _list_in(log)[0]
        first["content"] = f"{first['content']} (copy {number})"
        (folder / f"{number:06}.json").write_text(json.dumps(log))


def write_long_runs(files: list[Path], folder: Path, steps: int) -> dict[str, Path]:
    """Runs of about this many steps: each corpus folder's runs end to end, and one that carries state."""
    by_source = defaultdict(list)
    for file in files:
        by_source[file.parent.name].append(file)
    logs = {source: folder / f"{source}-{steps}.json" for source in by_source}
    for source, chosen in by_source.items():
        logs[source].write_text(json.dumps({"messages": _joined(chosen, steps)}))
    logs["warehouse"] = folder / f"warehouse-{steps}.jsonl"
    fault = ["--fault", "overwrite", "--at", str(steps // 2)]
    command = [
        sys.executable,
        "-m",
        "samples.warehouse",
        "--steps",
        str(steps),
        *fault,
        "-o",
        logs["warehouse"],
    ]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return logs


def _joined(files: list[Path], steps: int) -> list[dict]:
    messages: list[dict] = []
    endless = cycle(files)
    while steps > 0:
        file = next(endless)
        messages += [each for each in messages_of(file) if not messages or each.get("role") != "system"]
        steps -= len(read_runs(file)[0].steps)
    return messages
