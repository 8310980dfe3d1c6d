"""``trajdebug labels``: export the corrected runs for ``trajdebug eval``."""

import argparse

from trajdebug.cli.output import note
from trajdebug.evaluation.corrections import export_corrections
from trajdebug.store import Store
from trajdebug.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="where to write the runs and their labels.jsonl")


def run(args: argparse.Namespace) -> int:
    written = export_corrections(Store(), args.folder)
    note(f"Wrote {count(written, 'corrected run')}, unmasked, and labels.jsonl to {args.folder}.")
    return 0
