"""Writes a prompt for each of a store's ten best lessons, for a model to rate, and sums up its replies.

    python -m benchmarks.lesson_ratings FOLDER [--store HOME --name JOB]

Each reply goes beside its prompt, as NAME.reply.txt.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from random import Random

from trajdebug import Lesson, Memory, Store, export_lessons
from trajdebug.diagnosis.judge.transcript import shorten
from trajdebug.memory.excerpts import DATA_NOTE, excerpt_of

QUESTION = """Rate the lesson strictly, by the runs alone. Reply with one JSON object only:
{"runs": [for each run, in order, {"true": whether it made the mistake described, "why": "one sentence"}],
"true": whether the lesson is true of these runs,
"specific": whether it is specific enough to change what the agent does on its next try,
"harmful": whether an agent that follows it would be likely to do worse on such tasks,
"comment": "what is wrong with it or would make it better, in two sentences"}"""


def prompt_for(memory: Memory, lesson: Lesson) -> str:
    runs = [memory.store.run(run) for run in Random(0).sample(lesson.runs, min(5, len(lesson.runs)))]
    contents = memory.contents()
    parts = [
        f"A tool drew this lesson from failed runs of an agent, to be put into its prompt. {DATA_NOTE}",
        export_lessons([lesson], "prompt"),
        f"Here are {len(runs)} of the runs that it cites, in excerpts, each with how it failed. They had "
        f"these instructions:\n<instructions>\n{shorten(runs[0].instructions, 1700)}\n</instructions>",
    ]
    for number, run in enumerate(runs, 1):
        steps = [part.step for part in contents.parts[run.id] if contents.target_of(part.key) == lesson.id]
        failure = memory.store.diagnosis(run.id).failure
        shown = excerpt_of(
            run, 3000, focus=list(filter(None, steps)), ending=failure.summary if failure else ""
        )
        parts.append(f"=== Run {number} ===\n{shown.text}")
    return "\n\n".join([*parts, QUESTION])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--name", default="lesson")
    args = parser.parse_args()
    if args.store:
        memory = Memory(Store(args.store))
        args.folder.mkdir(parents=True, exist_ok=True)
        for rank, lesson in enumerate(memory.lessons(limit=10), 1):
            (args.folder / f"{args.name}-{rank:02}.prompt.txt").write_text(prompt_for(memory, lesson))
    tally: Counter[str] = Counter()
    for file in sorted(args.folder.glob("*.reply.txt")):
        text = file.read_text()
        rating = json.loads(text[text.index("{") : text.rindex("}") + 1])
        tally.update(lessons=1, **{name: rating[name] for name in ("true", "specific", "harmful")})
        tally.update(runs=len(rating["runs"]), true_of_runs=sum(run["true"] for run in rating["runs"]))
    print(dict(tally))


if __name__ == "__main__":
    main()
