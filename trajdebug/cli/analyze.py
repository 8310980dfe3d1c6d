"""``trajdebug analyze``: diagnose logs and store the result."""

import argparse

from trajdebug.batch import Batch
from trajdebug.batch.workers import core_count
from trajdebug.cli.output import complain, note, show, show_json
from trajdebug.cli.verdict import verdict
from trajdebug.config import load_config
from trajdebug.ingest import LogError
from trajdebug.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a file, folder, pattern or archive; - for standard input")
    add("--json", action="store_true", help="print one JSON object a run")
    add("--format", metavar="NAME", help="read the logs as this format instead of detecting it")
    add("--config", metavar="FILE", help="what your tools do (default: trajdebug.toml)")
    add("--tag", action="append", default=[], help="tag the stored runs; may be repeated")
    add("--no-store", action="store_true", help="keep nothing")
    add("--force", action="store_true", help="diagnose stored runs again")
    add("--jobs", type=int, metavar="N", help="processes to use (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def run(args: argparse.Namespace) -> int:
    batch = Batch(
        args.paths,
        store=None if args.no_store else Store(),
        config=load_config(args.config),
        format=args.format,
        tags=args.tag,
        force=args.force,
        jobs=args.jobs or core_count(),
        scheduler=args.scheduler,
    )
    for item in batch:
        if isinstance(item, LogError):
            complain(item)
        elif args.json:
            show_json(item.diagnosis.to_dict())
        else:
            show(verdict(item.diagnosis) + "\n")
    for line in [*batch.summary.notes(), batch.headline()]:
        note(line)
    return 1 if batch.summary.errors else 0
