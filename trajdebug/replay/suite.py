"""Cases kept as a folder of regression tests."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from trajdebug.ingest import decode_text
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.replay.case import Case
from trajdebug.replay.step import Arm, Help, replay_step, turn_text
from trajdebug.text import clip, terminal_safe

_FILES = ("conftest.py", "test_regressions.py")


def write_suite(cases: Sequence[Case], folder: Path) -> None:
    """Cases already there stay, and so do test files, which the user may have edited."""
    (folder / "cases").mkdir(parents=True, exist_ok=True)
    for case in cases:
        text = case.model_dump_json(indent=1, exclude={"guidance"})
        (folder / "cases" / f"{case.run}-step-{case.step}.json").write_text(f"{text}\n", encoding="utf-8")
    for name in _FILES:
        if not (folder / name).exists():
            (folder / name).write_bytes(
                files("trajdebug.replay").joinpath(f"templates/{name}.txt").read_bytes()
            )


def check_case(
    file: Path, settings: ModelSettings, *, prompt: Path | None = None, samples: int = 3, tolerate: int = 0
) -> str:
    """Why the case fails, or nothing. No reply is cached, since the model behind a name may change."""
    case = Case.model_validate_json(decode_text(file.read_bytes(), str(file)))
    current = decode_text(prompt.read_bytes(), str(prompt)) if prompt else None
    (arm,) = replay_step(ModelJob(settings), case, [Help(system_prompt=current)], samples).arms
    if arm.repeats.of and arm.repeats.hits + samples - arm.repeats.of <= tolerate:
        return ""
    return terminal_safe(_account(case, arm))


def _account(case: Case, arm: Arm) -> str:
    bad = (sample for sample in arm.samples if sample.repeated is not False)
    replies = dict.fromkeys(clip(turn_text(each.turn), 600) if each.turn else each.reason for each in bad)
    return "\n".join([str(arm), f"The mistake: {case.mistake.description}", "The replies:", *replies])
