"""``trajdebug correct``: record a person's last word on a run."""

import argparse

from trajdebug.batch import import_logs
from trajdebug.cli.output import show, show_json
from trajdebug.cli.verdict import verdict
from trajdebug.diagnosis.edits import choose, dismiss, write_note
from trajdebug.diagnosis.records import Correction
from trajdebug.lookup import find_run
from trajdebug.store import Store, corrections


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", help="a stored run's id, or a file with one run, which is then stored")
    add("--step", type=int, metavar="N", help="the real critical step")
    add("--note", metavar="TEXT", help="what went wrong there; it becomes the step's summary")
    add("--dismiss", type=int, metavar="N", action="append", default=[], help="a step that is not an error")
    add("--clear", action="store_true", help="take back the run's earlier corrections and notes")
    add("--json", action="store_true", help="print the corrected diagnosis as analyze does")


def run(args: argparse.Namespace) -> int:
    if args.step is None and args.note is None and not args.dismiss and not args.clear:
        args.usage_error("give --step, --note, --dismiss or --clear")
    store = Store()
    run_id = find_run(args.run, store).id
    if not store.diagnoses(run_id):
        import_logs(args.run, store=store)
    with store.transaction(write=True) as db:
        earlier = None if args.clear else corrections.read(db, run_id)
        corrections.write(db, run_id, _changed(earlier or Correction(), args))
    diagnosis = store.diagnosis(run_id)
    if args.json:
        show_json(diagnosis.to_dict())
    else:
        show(verdict(diagnosis))
    return 0


def _changed(correction: Correction, args: argparse.Namespace) -> Correction:
    if args.step is not None or correction.critical in args.dismiss:
        correction = choose(correction, args.step, correction.critical)
    for step in args.dismiss:
        correction = dismiss(correction, step)
    if args.note is not None:
        step = correction.critical or 0
        correction = write_note(correction, step, args.note, correction.note)
    return correction
