"""One run, written in every format and saved in every way, must read the same."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest
import zstandard

from tests.ingest.writers import JSON, JSON_LINES, STORY, TEXT, WRITERS, Turn, lines
from trajdebug import diagnose
from trajdebug.ingest import LogFile, dump_run, raw_source, step_records

every_format = pytest.mark.parametrize("name", WRITERS)


def calls(run):
    return [
        (step.step, call.name, json.loads(call.arguments), call.result, call.error)
        for step in run.steps
        for call in step.calls
    ]


def expected(story=STORY):
    return [
        (number, turn.tool, turn.arguments, turn.result, turn.result.startswith("Error"))
        for number, turn in enumerate(story.turns, 1)
    ]


def returning(result):
    return STORY._replace(turns=[Turn("Look.", "read", {"id": "7"}, result)])


def values(name):
    text = WRITERS[name]().decode()
    return [json.loads(line) for line in text.splitlines()]


@every_format
def test_same_calls_and_same_critical_step(read, name):
    run = read(WRITERS[name]())
    assert (run.format, run.task, len(run.steps)) == (WRITERS[name].format, STORY.task, 4)
    assert calls(run) == expected()
    assert [step.thought or step.text for step in run.steps] == [
        *(t.thought for t in STORY.turns),
        STORY.answer,
    ]
    assert diagnose(run).critical.step == diagnose(read(WRITERS["openai"]())).critical.step
    assert "GOLD" not in dump_run(run)


@every_format
def test_the_format_can_be_named(read, name):
    assert calls(read(WRITERS[name](), format=WRITERS[name].format)) == expected()


@every_format
def test_own_json_round_trips(read, name):
    run = read(WRITERS[name]())
    assert read(dump_run(run)) == run
    assert read(step_records(run)) == run


@every_format
def test_each_step_leads_back_to_its_source(read, name):
    data = WRITERS[name]()
    run = read(data)
    assert "card_9999" in raw_source(LogFile.from_bytes("log", data), run, 3)
    assert run.step(3).place


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("runs/one.txt", data)
        archive.writestr("runs/README.md", "# Runs")
        archive.writestr("__MACOSX/runs/._one.txt", b"\0\5\x16\7")
    return packed.getvalue()


def tarred(data):
    packed, entry = io.BytesIO(), tarfile.TarInfo("../one.log")
    entry.size = len(data)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def prefixed(data):
    numbered = enumerate(data.splitlines(keepends=True))
    return b"".join(b"2026-01-05 10:00:%02d,113 INFO agent.loop: %s" % (n % 60, line) for n, line in numbered)


SAVED = {
    "bom": lambda data: data.decode().encode("utf-8-sig"),
    "powershell": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda data: data.decode().encode("utf-16-be"),
    "windows-1252": lambda data: data.decode().encode("cp1252"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n\n" + data.replace(b"\n", b"\n\n") + b"\n",
    "banner": lambda data: b"Agent runner 2.1 starting\n=========\n" + data,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstandard": zstandard.compress,
    "zip": zipped,
    "tar.gz": tarred,
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(read, way):
    for name in TEXT:
        data = WRITERS[name]()
        assert read(SAVED[way](data), name="wrong.docx").id == read(data).id, name


@pytest.mark.parametrize("name", [*JSON, "react"])
def test_log_line_prefixes(read, name):
    assert read(prefixed(WRITERS[name]())).id == read(WRITERS[name]()).id


@pytest.mark.parametrize("name", JSON)
@pytest.mark.parametrize("write", [repr, lambda value: json.dumps(value, indent=2)], ids=["repr", "pretty"])
def test_python_reprs_and_pretty_objects_in_a_row(read, name, write):
    assert read("\n".join(map(write, values(name)))).id == read(WRITERS[name]()).id


@pytest.mark.parametrize("name", ["react", "comma_separated"])
def test_gbk(read, name):
    story = returning("订单已经发货，预计明天送达客户手中。")
    run = read(WRITERS[name](story).decode().encode("gbk"))
    assert calls(run) == expected(story)
    assert "GBK" in run.warnings[0]


@every_format
def test_unicode_line_separators_are_text(read, name):
    story = returning("one\u2028two\x85three\u2029four")
    data = WRITERS[name](story)
    assert calls(
        read(data.replace(b"\\u2028", "\u2028".encode()) if name in JSON_LINES else data)
    ) == expected(story)


@pytest.mark.parametrize("name", JSON)
def test_lone_surrogates_and_nul_are_replaced(read, name):
    run = read(WRITERS[name](returning("a\ud83db\0c")))
    assert run.step(1).calls[0].result == "a\ufffdb\ufffdc"
    assert any("U+FFFD" in warning for warning in run.warnings)


@every_format
def test_base64_images_become_placeholders(read, name):
    run = read(
        WRITERS[name](returning("see data:image/png;base64," + "iVBORw0KGgoAAAANSUhEUg" * 40 + "== here"))
    )
    assert run.step(1).calls[0].result == "see [image] here"


@pytest.mark.parametrize("name", JSON)
def test_nan_is_read(read, name):
    run = read(WRITERS[name](STORY._replace(turns=[Turn("Try.", "plot", {"y": float("nan")}, "ok")])))
    assert run.step(1).calls[0].arguments == '{"y": NaN}'


@pytest.mark.parametrize("name", JSON_LINES)
def test_unknown_rows_are_counted_and_passed_over(read, name):
    rows = values(name)
    run = read(lines([{"type": "telemetry_v9", "n": 1}, *rows[:2], {"type": "telemetry_v9"}, *rows[2:]]))
    assert calls(run) == expected()
    assert any("telemetry_v9 ×2" in warning for warning in run.warnings)


@pytest.mark.parametrize("name", JSON_LINES)
def test_a_last_line_cut_off_loses_nothing_before_it(read, name):
    data = WRITERS[name]()
    run = read(data + data[:40])
    assert calls(run) == expected()
    assert any("cut off" in warning for warning in run.warnings)


@pytest.mark.parametrize("name", sorted(set(JSON) - set(JSON_LINES) - {"openinference_without_tool_spans"}))
def test_a_file_may_hold_many_runs(read_all, name):
    other = STORY._replace(task="Refund order B-7.")
    runs = read_all(WRITERS[name]() + b"\n" + WRITERS[name](other).replace(b'"ab"', b'"cd"'))
    assert [(run.index, run.task) for run in runs] == [(0, STORY.task), (1, other.task)]
