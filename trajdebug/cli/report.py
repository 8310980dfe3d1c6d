"""``trajdebug report``: write one run as a file to share."""

import argparse
from pathlib import Path

from trajdebug.cli.output import note, show, write_file
from trajdebug.ingest import TrajdebugError
from trajdebug.lookup import find_diagnosis, find_run
from trajdebug.report import MaskedValue, ReportFormat, find_masked, render_report
from trajdebug.store import Store
from trajdebug.text import count

_SUFFIXES: dict[str, ReportFormat] = {".html": "html", ".htm": "html", ".md": "md", ".json": "json"}
_LISTED = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", help="a stored run's id, or a file with one run")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a .html, .md or .json file (default: print Markdown)",
    )
    masking = parser.add_mutually_exclusive_group()
    masking.add_argument("--no-mask", action="store_true", help="leave secrets and e-mail addresses in")
    masking.add_argument(
        "--preview", action="store_true", help="list what would be masked, and write nothing"
    )


def run(args: argparse.Namespace) -> int:
    output: Path | None = args.output
    if output and output.suffix.lower() not in _SUFFIXES:
        args.usage_error(f"{output}: the file's name must end in .html, .md or .json")
    store = Store()
    found = find_run(args.run, store)
    diagnosis = find_diagnosis(found, store)
    masked = [] if args.no_mask else find_masked(found, diagnosis)
    if args.preview:
        show("\n".join(value.describe() for value in masked) or "Nothing would be masked.")
        return 0
    text = render_report(
        found, diagnosis, format=_SUFFIXES[output.suffix.lower()] if output else "md", mask=not args.no_mask
    )
    if output:
        _write(output, text, log=Path(args.run))
    else:
        show(text.rstrip("\n"))
    _note_masked(masked)
    return 0


def _write(output: Path, text: str, *, log: Path) -> None:
    if output.exists() and log.exists() and output.samefile(log):
        raise TrajdebugError(f"{output}: that is the log itself; give the report another name")
    write_file(output, text)
    note(f"Wrote {output}.")


def _note_masked(masked: list[MaskedValue]) -> None:
    if masked:
        more = "; --preview lists them all" if len(masked) > _LISTED else ""
        note(f"Masked {count(len(masked), 'value')}{more}:")
        note("\n".join(f"  {value.describe()}" for value in masked[:_LISTED]))
