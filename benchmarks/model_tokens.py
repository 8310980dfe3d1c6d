"""Input tokens that each profile sends on the ten longest runs of a folder, and how they grow with length.

    python -m benchmarks.model_tokens FOLDER [--windows 128000 32768 8192]

No model is called: the real prompts are built, with stand-in replies of typical size between rounds.
"""

import argparse
from pathlib import Path

from trajdebug.diagnosis.judge import PROFILES, Profile
from trajdebug.ingest import Run, read_runs
from trajdebug.llm import ModelJob, ModelSettings


def input_tokens(runs: list[Run], profile: Profile, window: int) -> list[int]:
    job = ModelJob(ModelSettings("openai/any", profile=profile, context_window=window))
    return [job.estimate(run).spending.input_tokens for run in runs]


def first_tenth(run: Run) -> Run:
    return run.model_copy(update={"steps": run.steps[: len(run.steps) // 10]})


def repeated(run: Run, times: int = 10) -> Run:
    steps = [step.model_copy(update={"step": number}) for number, step in enumerate(run.steps * times, 1)]
    return run.model_copy(update={"steps": steps})


def ratio(these: list[int], those: list[int]) -> str:
    worst = max(this / that for this, that in zip(these, those, strict=True))
    return f"{sum(these) / sum(those):.2f} (worst run {worst:.2f})"


def report(runs: list[Run], window: int) -> None:
    sent = {profile: input_tokens(runs, profile, window) for profile in PROFILES}
    print(f"\nWindow of {window:,} tokens")
    for profile, tokens in sent.items():
        print(f"  {profile:<8} {sum(tokens):>12,}")
    print(f"  default / direct: {ratio(sent['default'], sent['direct'])}")
    print(f"  default / paper:  {ratio(sent['default'], sent['paper'])}")
    tenths = [first_tenth(run) for run in runs]
    for label, short in (("a tenth of each run", tenths), ("each run", runs)):
        once = input_tokens(short, "default", window)
        tenfold = input_tokens([repeated(run) for run in short], "default", window)
        print(f"  default, {label} ten times over / once: {ratio(tenfold, once)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--windows", type=int, nargs="+", default=[128_000, 32_768, 8192])
    args = parser.parse_args()
    runs = [run for file in sorted(args.folder.glob("*.json")) for run in read_runs(file)]
    longest = sorted(runs, key=lambda run: -len(run.steps))[:10]
    print(f"{len(longest)} runs of {len(longest[-1].steps)} to {len(longest[0].steps)} steps")
    for window in args.windows:
        report(longest, window)


if __name__ == "__main__":
    main()
