"""``trajdebug memory``: export, recall and curate lessons."""

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from trajdebug.cli.model_options import add_job_options, add_route_options, finish_job, model_settings
from trajdebug.cli.output import note, show, show_json, write_file
from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.lookup import find_diagnosis, find_run
from trajdebug.memory.export import (
    DEFAULT_BYTES,
    FORMATS,
    Format,
    export_lessons,
    for_project,
    to_prompt,
    to_record,
    within,
)
from trajdebug.memory.files import SECTION_BYTES, already_stated, read_lessons, update_section, write_skill
from trajdebug.memory.library import Memory
from trajdebug.memory.recall import DEFAULT_BUDGET, DEFAULT_LIMIT
from trajdebug.memory.records import STATUS_MEANINGS, Lesson
from trajdebug.memory.snippets import make_snippet
from trajdebug.text import count, one_line

Action = Callable[[Memory, argparse.Namespace], int | None]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, action: Action, purpose: str) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        subparser.set_defaults(action=action, usage_error=subparser.error)
        return subparser

    _configure_export(add("export", _export, "write the lessons for an agent's prompt, or as JSONL"))
    _configure_recall(add("recall", _recall, "print the few lessons that fit a task, or nothing"))
    refining = add("refine", _refine, "have a model merge similar lessons and word them")
    refining.add_argument("--limit", type=_positive, metavar="N", help="only the N best (default: 30)")
    add_job_options(add_route_options(refining, "the model"))
    listing = add("list", _list, "list every lesson with its id, status and score")
    listing.add_argument("search", nargs="*", metavar="WORD", help="only lessons with all these words")
    listing.add_argument("--json", action="store_true", help="one JSON object a lesson")
    add("import", _import, "take in exported JSONL").add_argument("file", metavar="FILE", help="- for stdin")
    for name, action, purpose in (
        ("approve", _each(Memory.approve, "Approved"), "put lessons in use, proved or not"),
        ("retire", _each(Memory.retire, "Retired"), "take lessons out of use"),
        ("merge", _merge, "join lessons to the first one given"),
        ("split", _each(Memory.split, "Split"), "undo merges, and any wording by a model"),
    ):
        add(name, action, purpose).add_argument("lessons", nargs="+", metavar="LESSON", help="a lesson's id")


def _configure_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=list(FORMATS), help="default: markdown")
    parser.add_argument("--json", action="store_true", help="the same as --format jsonl")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--run", metavar="RUN", help="only this run's snippet: a stored id, or a log")
    which.add_argument("--all", action="store_true", help="every lesson, whatever its status or project")
    parser.add_argument("--limit", type=_positive, metavar="N", help="only the N best lessons")
    parser.add_argument(
        "--budget",
        type=_positive,
        metavar="BYTES",
        help=f"default: {DEFAULT_BYTES}; none for jsonl, --all, --limit and --run",
    )
    parser.add_argument(
        "--reveal-expected", action="store_true", help="give examples that may tell what a checker expected"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", "--output", metavar="PATH", help="a file; for --format skill, a folder")
    where.add_argument("--update", metavar="FILE", help="keep a section of AGENTS.md or CLAUDE.md up to date")


def _configure_recall(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the new task; - reads it from stdin")
    parser.add_argument(
        "--limit", type=_positive, default=DEFAULT_LIMIT, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--budget", type=_positive, default=DEFAULT_BUDGET, metavar="TOKENS", help="default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="one JSON object a lesson")


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**12:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(text)


def run(args: argparse.Namespace) -> int:
    return args.action(Memory(), args) or 0


def _export(memory: Memory, args: argparse.Namespace) -> None:
    chosen: Format = args.format or ("jsonl" if args.json else "markdown")
    if (args.json and chosen != "jsonl") or (args.update and chosen != "markdown"):
        args.usage_error("--json writes jsonl and --update writes markdown; neither takes another format")
    lessons = [_snippet(memory, args.run)] if args.run else _exported(memory, args, chosen)
    if args.reveal_expected:
        lessons = list(map(memory.with_answer, lessons))
    if budget := args.budget or (
        0 if chosen == "jsonl" or args.all or args.limit or args.run else DEFAULT_BYTES
    ):
        lessons, wanted = (
            within(lessons, budget - (SECTION_BYTES if args.update else 0), chosen),
            len(lessons),
        )
        if wanted > len(lessons):
            left_out = count(wanted - len(lessons), "lesson")
            note(f"Left out {left_out} to fit {budget:,} bytes; see `memory list`, or raise --budget.")
    if not args.update and not args.output:
        print(export_lessons(lessons, chosen), end="")
        return
    written = Path(args.update or args.output)
    if args.update:
        update_section(written, lessons)
        for remark in already_stated(written, lessons):
            note(remark)
    elif chosen == "skill":
        written = write_skill(written, lessons)
    else:
        write_file(written, export_lessons(lessons, chosen))
    note(f"Wrote {count(len(lessons), 'lesson')} to {written}.")


def _snippet(memory: Memory, reference: str) -> Lesson:
    found = find_run(reference, memory.store)
    stored = memory.store.diagnoses(found.id)
    snippet = memory.snippet(found.id) if stored else make_snippet(found, find_diagnosis(found, memory.store))
    if snippet is None:
        raise TrajdebugError(f"{reference}: no step of this run is blamed, so it has no snippet")
    return snippet


def _exported(memory: Memory, args: argparse.Namespace, chosen: Format) -> list[Lesson]:
    everything = memory.lessons(status=STATUS_MEANINGS.keys())
    if not everything:
        note("No lessons yet. They come from failed runs: trajdebug analyze LOG")
    if args.all:
        return everything[: args.limit]
    ours = for_project(everything, Path(args.update).parent if args.update else ".")
    lessons = [lesson for lesson in ours if lesson.in_use or (chosen == "jsonl" and lesson.is_curated)]
    taken = {lesson.id for lesson in lessons}
    if drafts := sum(lesson.status == "unproven" and lesson.id not in taken for lesson in ours):
        note(f"Left out {count(drafts, 'unproven draft')}; see `memory list`, and approve one or add --all.")
    if len(everything) > len(ours):
        note(f"Left out {count(len(everything) - len(ours), 'lesson')} of other projects.")
    return lessons[: args.limit]


def _recall(memory: Memory, args: argparse.Namespace) -> None:
    task = decode_text(sys.stdin.buffer.read(), "stdin") if args.text == ["-"] else " ".join(args.text)
    lessons = memory.recall(task, limit=args.limit, budget=args.budget)
    if args.json:
        print(export_lessons(lessons, "jsonl"), end="")
    elif lessons:
        print(to_prompt(lessons), end="")
    elif memory.recall(task, limit=1, budget=sys.maxsize):
        note(f"A lesson fits this task, but not within {args.budget} tokens.")
    else:
        note("No lesson fits this task.")


def _refine(memory: Memory, args: argparse.Namespace) -> int:
    from trajdebug.llm import ModelJob
    from trajdebug.llm.budget import describe
    from trajdebug.llm.errors import AwaitingRepliesError
    from trajdebug.memory.refining import MOST_LESSONS, estimate, refine

    settings = model_settings(args) or args.usage_error("give --model or --model-command")
    # Replies are not cached: they quote several runs, and would outlive the deletion of one.
    job, limit = ModelJob(settings), args.limit or MOST_LESSONS
    if args.dry_run:
        note(f"Estimate: {describe(estimate(memory, job, limit))}. Nothing was sent.")
        return 0
    with suppress(AwaitingRepliesError):
        refined = refine(memory, job, limit)
        for reason in refined.left:
            note(f"Left as it was: {reason}")
        note(f"Worded {count(len(refined.worded), 'lesson')}. `memory split ID` takes one back.")
    return finish_job(job)


def _list(memory: Memory, args: argparse.Namespace) -> None:
    lessons = memory.lessons(search=" ".join(args.search), status=STATUS_MEANINGS.keys())
    for lesson in lessons:
        if args.json:
            show_json(to_record(lesson))
        else:
            runs = count(len(lesson.runs), "run")
            show(
                f"{lesson.id}  {lesson.status:12} {lesson.score:.2f} {runs:>9}  {one_line(lesson.advice, 90)}"
            )
    if not lessons:
        note("No lessons found.")


def _import(memory: Memory, args: argparse.Namespace) -> None:
    data = sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes()
    lessons = read_lessons(data, "stdin" if args.file == "-" else args.file)
    note(f"Read {count(len(lessons), 'lesson')}, {memory.add(lessons)} of them new.")


def _each(change: Callable[[Memory, str], object], done: str) -> Action:
    def action(memory: Memory, args: argparse.Namespace) -> None:
        for lesson in args.lessons:
            change(memory, lesson)
            note(f"{done} {lesson}.")

    return action


def _merge(memory: Memory, args: argparse.Namespace) -> None:
    if len(args.lessons) < 2:
        args.usage_error("give at least two lessons")
    merged = memory.merge(*args.lessons)
    note(f"Lesson {merged.id} now rests on {count(len(merged.runs), 'run')}.")
