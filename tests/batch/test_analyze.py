import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from trajdebug import Store
from trajdebug.batch import planning, work
from trajdebug.cli import main, progress
from trajdebug.store import RunFilter

SAMPLES = Path(__file__).parents[2] / "samples/logs"


@pytest.fixture
def analyze(capsys):
    def run(*arguments):
        status = main(["analyze", "--json", "--jobs", "1", *map(str, arguments)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.fixture
def diagnosed(monkeypatch):
    """The ids of the runs that were really diagnosed."""
    seen, real = [], work.diagnose
    monkeypatch.setattr(work, "diagnose", lambda run, **options: seen.append(run.id) or real(run, **options))
    return seen


@pytest.fixture(params=["small", "streamed"])
def many_runs(request, tmp_path, chat_log, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(planning, "SMALL_LOG_BYTES", 100)
    path = tmp_path / "runs.jsonl"
    path.write_text("".join(chat_log(f"customer {number}") + "\n" for number in range(20)))
    return path


def test_a_second_import_prints_the_same_and_adds_nothing(analyze, many_runs, diagnosed, contents):
    _, first, _ = analyze(many_runs)
    before = contents(Store())
    copy = shutil.copy(many_runs, many_runs.with_name("copy.jsonl"))

    status, second, err = analyze(copy)

    assert status == 0 and len(first) == len(diagnosed) == 20
    assert second == [line | {"file": str(copy)} for line in first]
    assert "20 runs were stored already" in err
    assert contents(Store()) == before
    assert Store().original(first[7]["run"]) == many_runs.read_bytes()


def test_new_rules_or_settings_diagnose_again(analyze, many_runs, diagnosed, monkeypatch, tmp_path):
    (tmp_path / "tools.toml").write_text('[tools]\nread = ["cancel_order"]')
    analyze(many_runs, "--tag", "kept")
    analyze(many_runs, "--force")
    monkeypatch.setattr(work, "RULES_VERSION", "next")
    analyze(many_runs)
    analyze(many_runs, "--config", tmp_path / "tools.toml")
    assert len(diagnosed) == 80
    assert len(Store().run_ids(RunFilter(tags=["kept"]))) == len(Store().run_ids()) == 20


def test_a_deleted_run_returns_with_its_log(analyze, many_runs):
    _, first, _ = analyze(many_runs)
    Store().delete(first[3]["run"])
    assert analyze(many_runs)[1] == first
    assert len(Store().run_ids()) == 20


def test_a_bad_row_is_reported_every_time(analyze, many_runs):
    many_runs.write_text(many_runs.read_text().replace("\n", '\n{"weather": "fine"}\n', 1))
    for _ in range(2):
        status, lines, err = analyze(many_runs)
        assert (status, len(lines)) == (1, 20)
        assert "runs.jsonl: line 2" in err


def test_it_carries_on_past_bad_files_and_crashes(analyze, folder_of, monkeypatch):
    folder, real = folder_of(3), work.diagnose
    (folder / "0000.json").write_bytes(b"")
    monkeypatch.setattr(work, "diagnose", lambda run, **rest: 1 / 0 if "1" in run.task else real(run, **rest))

    status, lines, err = analyze("missing.json", folder)

    assert (status, [line["file"] for line in lines]) == (1, [str(folder / "0002.json")])
    for message in (
        "missing.json: no such file",
        "0000.json: the file is empty",
        "0001.json: run 1: could not",
    ):
        assert message in err


def test_patterns_archives_and_standard_input(analyze, folder_of, chat_log, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/b.json", chat_log("zipped"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(chat_log("piped").encode())))
    status, lines, _ = analyze(folder_of(2) / "*.json", tmp_path / "a.zip", "-")
    names = [line["file"].removeprefix(f"{tmp_path}/") for line in lines]
    assert (status, names) == (0, ["logs/0000.json", "logs/0001.json", "a.zip/in/b.json", "stdin"])


def test_no_store_writes_nothing(analyze, many_runs, home):
    assert len(analyze(many_runs, "--no-store")[1]) == 20
    assert list(home.iterdir()) == []


def test_fail_on_is_a_gate(analyze, tmp_path, chat_log):
    (tmp_path / "good.json").write_text(chat_log("Ann", error="Cancelled.", outcome="passed"))
    (tmp_path / "bad.json").write_text(chat_log("Bo"))
    assert analyze(tmp_path / "good.json", "--fail-on", "failed,critical,active")[0] == 0
    for _ in range(2):
        status, lines, err = analyze(tmp_path, "--fail-on", "failed", "--quiet")
        assert (status, [line["outcome"] for line in lines]) == (4, ["failed"])
        assert "1 run met --fail-on failed" in err


@pytest.mark.parametrize(
    "options",
    ["--jobs 0", "--scheduler 8786", "--fail-on nothing", "--format nothing", "--tag a --no-store", "--tag="],
)
def test_wrong_usage(options):
    with pytest.raises(SystemExit, match="2"):
        main(["analyze", "log.json", *options.split()])


def test_the_terminal_gets_the_answer_and_no_control_codes(tmp_path, chat_log, capsys):
    (tmp_path / "a.json").write_text(chat_log("\x1b[2JAnn", error="Error: \x1b[31morder not found"))
    main(["analyze", str(tmp_path)])
    main(["runs"])
    out = capsys.readouterr().out
    (row,) = Store().runs()
    assert f"Critical step: {row.critical}," in out and "What it did" in out and out.count(row.run) == 2
    assert "\x1b" not in out


def test_runs_lists_and_filters(analyze, folder_of, capsys):
    analyze(folder_of(2, "old"), "--tag", "v1")
    analyze(folder_of(2, "new"))
    main(["runs", "--json", "--tag", "v1", "--search", '"customer 1"'])
    (line,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert line["file"].endswith("old/0001.json") and line["tags"] == ["v1"]


def test_a_model_job_waits_for_replies_and_then_stores_its_answers(analyze, folder_of, tmp_path):
    arguments = (folder_of(2), "--model", "some-model", "--profile", "direct", "--batch", tmp_path / "batch")
    assert analyze(*arguments, "--dry-run")[0] == 0 and Store().run_ids() == []
    assert analyze(*arguments)[:2] == (3, [])
    reply = {"ranking": [{"step": 2, "probability": 0.8, "summary": "It gave up."}]}
    requests = map(json.loads, (tmp_path / "batch/requests.jsonl").read_text().splitlines())
    replies = ({"custom_id": request["custom_id"], "content": json.dumps(reply)} for request in requests)
    (tmp_path / "batch/replies.jsonl").write_text("\n".join(map(json.dumps, replies)))

    status, lines, err = analyze("missing.json", *arguments)

    assert (status, [(line["engine"], line["critical"]["step"]) for line in lines]) == (1, [("model", 2)] * 2)
    assert "missing.json: no such file" in err
    stored = [found for run_id in Store().run_ids() for found in Store().diagnoses(run_id)]
    assert [found.critical.step for found in stored if found.engine == "model"] == [2, 2]


def test_passing_runs_raise_the_step_where_a_run_parts_from_them(analyze):
    pytest.importorskip("scipy")
    failed, passed = (SAMPLES / name for name in ("boot-refund.json", "boot-refund-passed.json"))

    def signals(*options):
        (line,) = analyze(failed, *options)[1]
        return {signal["name"] for candidate in line["ranking"] for signal in candidate["signals"]}

    assert "hinted" not in signals()
    assert "hinted" in signals("--against", passed)


def test_a_terminal_gets_a_progress_bar_and_stdout_stays_clean(analyze, folder_of, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "_REDRAW_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, lines, err = analyze(folder_of(4))
    assert len(lines) == 4 and "2 runs" in err and "50%" in err
