"""``trajdebug eval``: score an engine on labelled runs."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.cli.model_options import add_model_options, finish_job, model_settings, show_estimates
from trajdebug.cli.output import complain, note, show, show_json, write_file
from trajdebug.config import Config, load_config
from trajdebug.diagnosis.ranking.signals import FAMILIES
from trajdebug.evaluation import rules
from trajdebug.evaluation.labels import PARTS, Example, Label, read_example, read_labels
from trajdebug.evaluation.scores import Rate, Score, Scored, judge, scores
from trajdebug.ingest import LogError, Results
from trajdebug.store import Store
from trajdebug.text import count

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a folder of runs with a labels.jsonl")
    add("--json", action="store_true", help="print one JSON object a source, and one for all")
    add("--part", choices=PARTS, help="score only the reserved third of the tasks, or only the others")
    add("--config", metavar="FILE", help="what your tools do (default: trajdebug.toml)")
    add("--results", metavar="TABLE", help="tell the engine how each run failed (default: hide that)")
    group = parser.add_argument_group("the ranker of the rules")
    held_out = group.add_mutually_exclusive_group().add_argument
    held_out("--folds", type=int, metavar="N", help="fit anew for each of N folds, split by task")
    held_out("--leave-source-out", action="store_true", help="fit anew without each source, and score on it")
    add = group.add_argument
    add("--without", choices=list(FAMILIES), action="append", default=[], help="switch a detector family off")
    add("--refit", type=Path, metavar="FILE", help="write weights fitted on all the labelled runs")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    settings = model_settings(args)
    if settings and (args.folds or args.leave_source_out or args.without or args.refit):
        args.usage_error("--folds, --leave-source-out, --without and --refit concern the rules, not --model")
    if args.folds is not None and args.folds < 2:
        args.usage_error("--folds needs 2 or more")
    config, corpus = load_config(args.config), _Corpus(args.folder, Results(table=args.results))
    if settings is None:
        _print(args, [*_score_rules(args, corpus, config), *corpus.missed], "rules")
        return int(corpus.troubled)
    from trajdebug.llm import ModelJob

    job = ModelJob(settings, store=Store(), config=config)
    examples = list(corpus.examples(args.part, only_labelled=True))
    if args.dry_run:
        show_estimates(job, (example.run for example in examples), as_json=args.json)
        return int(corpus.troubled)
    verdicts = list(_score_model(job, examples, corpus))
    if waiting := finish_job(job):
        return waiting
    _print(args, [*verdicts, *corpus.missed], f"{settings.title} ({settings.profile})")
    return int(corpus.troubled)


class _Corpus:
    """Reads the folder. A run that cannot be read or answered is reported, and counts as a miss."""

    def __init__(self, folder: Path, results: Results) -> None:
        self.folder, self.results = folder, results
        self.missed: list[Scored] = []
        self.troubled = False

    def trouble(self, problem: object, label: Label | None = None) -> None:
        complain(problem)
        self.troubled = True
        if label:
            self.missed.append(Scored(label))

    def examples(self, part: str | None = None, *, only_labelled: bool = False) -> Iterator[Example]:
        for label in read_labels(self.folder):
            if isinstance(label, LogError):
                self.trouble(label)
            elif part in (None, label.part) and (label.names_step or not only_labelled):
                try:
                    yield read_example(self.folder, label, self.results)
                except LogError as error:
                    self.trouble(error, label)


def _score_rules(args: argparse.Namespace, corpus: _Corpus, config: Config) -> list[Scored]:
    trials = [rules.Trial(example, config, without=tuple(args.without)) for example in corpus.examples()]
    for trial in trials:
        for failure in trial.failures:
            corpus.trouble(f"{trial.example.run.file}: {failure}")
    if args.refit:
        from trajdebug.evaluation.fitting import weights_document

        labelled = sum(trial.example.label.names_step for trial in trials)
        write_file(args.refit, weights_document(rules.fit_on(trials), labelled))
        note(f"Wrote weights fitted on {count(labelled, 'labelled run')} to {args.refit}.")
    if args.folds or args.leave_source_out:
        return rules.held_out(trials, rules.by_task(args.folds) if args.folds else rules.by_source)
    note("Scored with the shipped weights. On runs that they were fitted on, use --folds.")
    return [trial.verdict() for trial in trials]


def _score_model(job: "ModelJob", examples: list[Example], corpus: _Corpus) -> Iterator[Scored]:
    for result, example in zip(job.diagnose(example.run for example in examples), examples, strict=True):
        if result.error:
            corpus.trouble(f"{example.run.file}: {result.error}", example.label)
        elif result.diagnosis:
            yield judge(example, result.diagnosis, result.survivors)


def _print(args: argparse.Namespace, verdicts: list[Scored], engine: str) -> None:
    for score in scores([verdict for verdict in verdicts if args.part in (None, verdict.label.part)], engine):
        if args.json:
            show_json(score.model_dump(mode="json"))
        else:
            show(
                f"{score.source}: {count(score.runs, 'run')}, "
                f"{score.labelled} with a labelled step ({engine})"
            )
            for name, figure in _rows(score):
                show(f"  {name:<32}{figure}")


def _rows(score: Score) -> Iterator[tuple[str, str]]:
    rates = {
        "exact": score.exact,
        "among three": score.among_three,
        "within one step": score.within_one,
        "right actor": score.right_actor,
        **{f"survives {stage}": kept for stage, kept in score.survival.items()},
        "best constant guess": score.best_constant,
        "evidence in failed runs": score.evidence_in_failed,
        "evidence in passing runs": score.evidence_in_passed,
    }
    yield from ((name, _describe(rate)) for name, rate in rates.items() if rate.of)
    if score.random is not None:
        yield "random guess", f"{score.random:4.0%}"
    if score.calibration_error is not None:
        yield "calibration error", f"{score.calibration_error:.2f}"
    if score.input_tokens:
        yield "tokens", f"{score.input_tokens:,} in, {score.output_tokens:,} out"


def _describe(rate: Rate) -> str:
    low, high = rate.interval or (0, 0)
    return f"{rate.rate:4.0%}  {rate.hits} of {rate.of}, 95% interval {low:.0%} to {high:.0%}"
