"""A record a step: JSON Lines, tables and the product's own format."""

import csv
import io
import json

from tests.ingest.writers.story import lines, writes


def _records(story):
    rows = [
        (story.task, turn.thought, turn.tool, json.dumps(turn.arguments), turn.result, "")
        for turn in story.turns
    ]
    names = ("task", "thought", "tool", "arguments", "result", "text")
    return [dict(zip(names, row, strict=True)) for row in [*rows, (story.task, "", "", "", "", story.answer)]]


@writes("step-records")
def step_records(story):
    return lines(_records(story))


@writes("table")
def comma_separated(story, delimiter=","):
    rows, text = _records(story), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@writes("table")
def tab_separated(story):
    return comma_separated(story, "\t")


@writes("table")
def parquet(story):
    import pyarrow.parquet

    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_records(story)), data)
    return data.getvalue()


@writes("trajdebug")
def native(story):
    steps = [
        {
            "thought": turn.thought,
            "calls": [{"name": turn.tool, "arguments": turn.arguments, "result": turn.result}],
        }
        for turn in story.turns
    ]
    return {"trajdebug": 1, "task": story.task, "steps": [*steps, {"text": story.answer}]}
