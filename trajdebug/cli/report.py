"""``trajdebug report``: write one run as a file to share."""

import argparse
from pathlib import Path

from trajdebug.cli.output import note, show, write_file
from trajdebug.ingest import TrajdebugError
from trajdebug.lookup import find_diagnosis, find_run
from trajdebug.report.masking import CAUTION, MaskedValue, ReportMasker
from trajdebug.report.rendering import ReportFormat, render
from trajdebug.store import Store
from trajdebug.text import count

_SUFFIXES: dict[str, ReportFormat] = {".html": "html", ".htm": "html", ".md": "md", ".json": "json"}
_LISTED = 10
_ADVICE = f"{CAUTION} --mask TEXT hides more."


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
    add("--mask", action="append", default=[], metavar="TEXT", help="mask these words too; may be repeated")
    masking = parser.add_mutually_exclusive_group()
    masking.add_argument("--no-mask", action="store_true", help="leave secrets and e-mail addresses in")
    masking.add_argument(
        "--preview", action="store_true", help="list what would be masked, and write nothing"
    )


def run(args: argparse.Namespace) -> int:
    output: Path | None = args.output
    if output and output.suffix.lower() not in _SUFFIXES:
        args.usage_error(f"{output}: the file's name must end in .html, .md or .json")
    if args.mask and args.no_mask:
        args.usage_error("--mask and --no-mask cannot be used together")
    store = Store()
    found = find_run(args.run, store)
    diagnosis = find_diagnosis(found, store)
    masked: list[MaskedValue] = []
    if not args.no_mask:
        masker = ReportMasker(found, diagnosis, args.mask)
        found, diagnosis, masked = masker.run, masker.diagnosis, masker.values()
        for words in masker.unmet(args.mask):
            note(f"Not in this run: {words}")
    if args.preview:
        show("\n".join(value.describe() for value in masked) or "The patterns matched nothing.")
        note(_ADVICE)
        return 0
    text = render(found, diagnosis, _SUFFIXES[output.suffix.lower()] if output else "md", len(masked))
    if output:
        _write(output, text, log=Path(args.run))
    else:
        show(text.rstrip("\n"))
    _note_masked(masked)
    note("Nothing was masked." if args.no_mask else _ADVICE)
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
