"""Files that cannot be read, limits, and logs damaged at random."""

import gzip
import io
import json
import random
import zipfile

import pytest

from tests.ingest.writers import JSON, STORY, WRITERS, lines
from tests.ingest.writers.chats import openai
from trajdebug.ingest import Limits, LogError, Run, TrajdebugError, dump_run, find_logs, formats, read_runs

GOOD = json.dumps({"messages": openai(STORY)})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "log: the file is empty"),
        (b" \r\n", "log: the file is empty"),
        (bytes(range(256)), "log: this is a binary file"),
        (b"%PDF-1.7 \xe2\0...", "log: this is a binary file (application/pdf)"),
        (b"Dear diary,\nnothing happened.", "log: line 1: not a known log format"),
        (b'{"name": "left-pad"}', "not a known log format: a JSON object with the keys name"),
        (b'{"messages": []}', "its list of messages is empty"),
        (b'{"messages": [\n{"role": "us', "log: line 2, column 13: the JSON is cut off"),
        (
            b'{"messages": [\n{"role" "user", "content": "Hello there"}]}',
            "log: line 2, column 9: invalid JSON",
        ),
        (b"PK\x03\x04 and no more", "the archive is damaged"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\0\xff\xff\xff\xff", "the compressed data is damaged"),
        (b'{"trajdebug": 9, "steps": []}', "upgrade trajdebug"),
        (b'{"trajdebug": 1, "steps": [{"text": 5}]}', "log: steps[0].text: Input should be a valid string"),
    ],
)
def test_the_message_names_file_place_and_cause(read_all, content, message):
    (error,) = read_all(content)
    assert message in str(error)


def test_a_bad_line_leaves_the_other_runs_readable(read_all):
    first, error, last = read_all(f'{GOOD}\n{{"messages": oops oops}}\n{GOOD}\n')
    assert (type(first), error.place, type(last)) == (Run, "line 2, column 14", Run)


def test_a_folder_skips_what_is_no_log_and_reports_what_is_broken(tmp_path):
    files = {
        "a.json": GOOD,
        "b.json": "",
        "README.md": "# Runs",
        "labels.jsonl": '{"file": "a"}',
        ".hidden": "x",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "loop").symlink_to(tmp_path)
    skipped = []
    found = list(find_logs([tmp_path, tmp_path / "absent"], on_skip=skipped.append))
    assert [log.path.name for log in found[:2]] == ["a.json", "b.json"]
    assert "no such file" in found[2].cause
    assert len(skipped) == 3
    with pytest.raises(LogError, match=r"b\.json: the file is empty"):
        read_runs(tmp_path)


def test_a_named_format_is_not_second_guessed(read_all):
    assert "not in the atif format" in str(read_all(GOOD, format="atif")[0])
    with pytest.raises(TrajdebugError, match="choose from"):
        read_all(GOOD, format="nonesuch")


@pytest.mark.parametrize("name", WRITERS)
def test_the_step_limit(read_all, name):
    assert isinstance(read_all(WRITERS[name](), limits=Limits(steps=4))[0], Run)
    assert "limit of 3 steps" in read_all(WRITERS[name](), limits=Limits(steps=3))[0].cause


def test_the_size_limit_counts_bytes_after_decompression(read_all, monkeypatch):
    monkeypatch.setenv("TRAJDEBUG_MAX_MB", "1")
    padded, archive = GOOD.encode() + b" " * 2_000_000, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("run.json", padded)
    for data in (padded, gzip.compress(padded), archive.getvalue()):
        assert "limit of 1 MB" in read_all(data)[0].cause


@pytest.mark.parametrize(("depth", "refused"), [(190, False), (201, True), (100_000, True)])
def test_the_nesting_limit(read_all, depth, refused):
    (item,) = read_all(GOOD[:-1] + ', "extra": ' + "[" * depth + "]" * depth + "}")
    assert ("200 levels" in item.cause) if refused else isinstance(item, Run)


def test_another_package_can_add_a_format(read, tmp_path, monkeypatch):
    (tmp_path / "diary_format.py").write_text(
        "from trajdebug.ingest import Run, Step\n"
        "def is_text(head): return head.startswith('Dear diary')\n"
        "def read_text(source):\n"
        "    yield Run(steps=[Step(step=1, actor='me', text=list(source.lines())[1])])\n"
    )
    (metadata := tmp_path / "diary-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: diary\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[trajdebug.formats]\ndiary = diary_format\n")
    monkeypatch.syspath_prepend(tmp_path)
    formats.plugins.cache_clear()
    try:
        run = read("Dear diary,\nnothing happened.")
    finally:
        formats.plugins.cache_clear()
    assert (run.format, run.step(1).text, run.warnings) == ("diary", "nothing happened.", [])


def assert_sound(items):
    assert items
    for item in items:
        if isinstance(item, LogError):
            assert item.file.startswith("log") and item.cause
        else:
            assert [step.step for step in item.steps] == list(range(1, len(item.steps) + 1))
            assert Run.model_validate_json(dump_run(item).encode()).steps == item.steps


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_or_altered_log_loads_or_fails_with_our_own_error(read_all, name):
    data, chance = WRITERS[name](), random.Random(name)
    for _ in range(25):
        start, other = chance.randrange(len(data)), chance.randrange(len(data))
        assert_sound(read_all(data[:start]))
        assert_sound(read_all(data[:start] + chance.randbytes(2) + data[start + 2 :]))
        assert_sound(read_all(data[:start] + data[other : other + 30] + data[start + 30 :]))


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


@pytest.mark.parametrize("name", JSON)
def test_a_value_of_the_wrong_type_never_trips_a_reader(read_all, name):
    chance = random.Random(name)
    for _ in range(60):
        rows = [json.loads(line) for line in WRITERS[name]().splitlines()]
        holder, key = chance.choice(list(_slots(rows)))
        holder[key] = chance.choice([None, 7, -1.5, True, "", "x", [], [None], [[]], {}, {"x": {}}])
        items = read_all(lines(rows))
        assert_sound(items)
        assert not any(
            "shape that cannot be read" in str(item) for item in items if isinstance(item, LogError)
        )
