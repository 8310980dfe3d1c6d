"""``trajdebug replay``: one step with the agent's model, or to the end with the user's runner."""

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.cli.model_options import add_job_options, add_route_options, finish_job, model_settings
from trajdebug.cli.output import note, show, show_json, write_file
from trajdebug.cli.repair import add_agent_options, run_to_resume
from trajdebug.config import load_config
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import LogFile, Run, decode_text
from trajdebug.repair.resume_file import APIS
from trajdebug.repair.tools import remarks_on_tools
from trajdebug.replay.experiment import BUDGET, JOBS, Replay
from trajdebug.replay.trials import Replayer, irreversible_warning, zipped_logs
from trajdebug.store import Store
from trajdebug.text import count, one_line

if TYPE_CHECKING:
    from trajdebug.llm import ModelSettings
    from trajdebug.replay.step import StepReplay

_FOR_A_MODEL = ("step", "samples", "lesson", "system_prompt")
_FOR_A_RUNNER = ("budget", "jobs", "run_timeout", "api", "fresh", "yes", "logs")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run's id, or a file with one run")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_agent_options(parser)
    group = add_route_options(parser, "one step, with the agent's model")
    add = group.add_argument
    add("--step", type=int, metavar="N", help="replay this step, not the critical one")
    add("--samples", type=int, metavar="N", help="replies to ask for in each arm (default: 8)")
    add("--lesson", action="append", metavar="ID", help="test this lesson, not the guidance; repeatable")
    add("--system-prompt", type=Path, metavar="FILE", help="test this prompt, not the guidance")
    add_job_options(group)
    add = parser.add_argument_group("to the end, with your runner").add_argument
    add("--run", dest="runner", metavar="COMMAND", help="resumes from {resume}, and writes a log to {log}")
    add("--budget", type=int, metavar="N", help=f"the most trials to run (default: {BUDGET})")
    add("--jobs", type=int, metavar="N", help=f"trials at a time (default: {JOBS})")
    add("--run-timeout", type=float, metavar="SECONDS", help="stop a trial after this long")
    add("--api", choices=APIS, help="the API that the resume file is for (default: openai)")
    add("--fresh", action="store_true", default=None, help="discard this command's earlier trials")
    add("--yes", action="store_true", default=None, help="do not ask about irreversible calls")
    add("--logs", type=Path, metavar="FILE", help="write the trials' logs to this zip file")


def run(args: argparse.Namespace) -> int:
    settings = model_settings(args)
    if (settings is None) == (args.runner is None):
        args.usage_error("give --model or --model-command to replay one step, or --run to replay to the end")
    for name in (*_FOR_A_MODEL, *_FOR_A_RUNNER):
        value, flag = getattr(args, name), f"--{name.replace('_', '-')}"
        if value is not None and (name in _FOR_A_RUNNER) != (settings is None):
            args.usage_error(f"{flag} needs {'--run' if settings else '--model or --model-command'}")
        if isinstance(value, int | float) and not value > 0:
            args.usage_error(f"{flag} takes a positive number")
    store = Store()
    subject, diagnosis = run_to_resume(args.run, args, store)
    for remark in remarks_on_tools(subject):
        note(remark)
    if settings:
        return _one_step(args, settings, subject, diagnosis, store)
    return _to_the_end(args, subject, diagnosis, store)


def _one_step(
    args: argparse.Namespace, settings: "ModelSettings", subject: Run, diagnosis: Diagnosis, store: Store
) -> int:
    from trajdebug.llm import ModelJob
    from trajdebug.llm.budget import describe
    from trajdebug.llm.errors import AwaitingRepliesError
    from trajdebug.memory.library import Memory
    from trajdebug.replay.case import make_case
    from trajdebug.replay.keeping import keep_step_replay
    from trajdebug.replay.step import SAMPLES, helps_for, questions, replay_step

    case = make_case(subject, diagnosis, step=args.step, reveal_expected=args.reveal_expected)
    file = args.system_prompt and LogFile.from_path(args.system_prompt)
    lessons = [Memory(store).lesson(lesson) for lesson in args.lesson or ()]
    helps = helps_for(case, lessons, decode_text(file.read_bytes(), file.name) if file else None)
    job, samples = ModelJob(settings, store=store), args.samples or SAMPLES
    if args.dry_run:
        estimate = job.estimate_all(questions(case, helps, samples), run=case.run)
        if args.json:
            show_json(estimate.model_dump(mode="json"))
        note(f"Estimate: {describe(estimate.spending)}. Judging the replies may add more. Nothing was sent.")
        return 0
    try:
        replay = replay_step(job, case, helps, samples)
    except AwaitingRepliesError:
        return finish_job(job)
    keep_step_replay(replay, subject, diagnosis, store)
    if args.json:
        show_json(replay.model_dump(mode="json"))
    else:
        show("\n".join(_step_lines(replay)))
    return finish_job(job) or int(not all(arm.repeats.of for arm in replay.arms))


def _step_lines(replay: "StepReplay") -> Iterator[str]:
    from trajdebug.replay.step import VERDICTS, deeds_first

    yield f"Step {replay.step}, replayed by {replay.model}"
    yield f"The agent's own turn: {one_line(deeds_first(replay.mistake.turn), 300)}"
    for arm in replay.arms:
        yield from ("", f"{arm.name}. {arm}")
        replies = Counter((s.repeated, deeds_first(s.turn) if s.turn else s.reason) for s in arm.samples)
        for (repeated, text), number in replies.most_common():
            yield f"{number:>4} × {VERDICTS[repeated]:<13} {one_line(text, 200)}"
    if caveat := replay.caveat():
        yield from ("", caveat)


def _to_the_end(args: argparse.Namespace, subject: Run, diagnosis: Diagnosis, store: Store) -> int:
    if warning := irreversible_warning(subject, load_config()):
        note(f"Warning: {warning}")
        if not args.yes and sys.stdin.isatty() and sys.stderr.isatty():
            note("Go on? [y/N]")
            if not sys.stdin.readline().strip().lower().startswith("y"):
                return 1
    replayer = Replayer(
        subject,
        diagnosis,
        args.runner,
        store,
        api=args.api or "openai",
        timeout=args.run_timeout,
        reveal_expected=args.reveal_expected,
        on_trial=lambda trial: note(str(trial)),
    )
    if replayer.trials and not args.fresh:
        note(f"Carrying on from {count(len(replayer.trials), 'earlier trial')}; --fresh discards them.")
    # Trials run in sessions of their own, which a plain `kill` of this process would leave behind.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        replay = replayer.search(budget=args.budget or BUDGET, jobs=args.jobs or JOBS, fresh=bool(args.fresh))
    finally:
        signal.signal(signal.SIGTERM, usual)
    if args.json:
        show_json(replay.to_dict())
    else:
        show("\n".join(_end_lines(replay)))
    if args.logs:
        write_file(args.logs, zipped_logs(subject.id, replayer.key, store))
    return 0


def _end_lines(replay: Replay) -> Iterator[str]:
    yield replay.headline()
    yield from filter(None, [replay.explanation, replay.guidance_result(), *replay.problems()])
    yield from ("", "From step  Passed")
    for start, guided, passes in replay.points():
        marks = "+" * passes.hits + "-" * (passes.of - passes.hits)
        yield f"{start:>9}  {f'{passes.hits} of {passes.of}':<9} {marks}{'  with the guidance' * guided}"
