"""Whole evaluation jobs: one run a trial, with its task id, outcome and failure."""

import json
import shutil

import pytest

from tests.conftest import _shared
from tests.support.jobs import BROKEN, FAILED, atif, trial, write
from trajdebug import read_runs
from trajdebug.ingest import LogFile, read_all

CHAT = [{"role": "user", "content": "Fix the rounding."}, {"role": "assistant", "content": "Done."}]


def endings(runs):
    return {run.task_id: (run.outcome, run.failure and run.failure.kind) for run in runs}


@pytest.mark.parametrize("job", ["harbor", "swe-bench", "tau-bench"])
def test_real_jobs_agree_with_their_harnesses(job):
    folder = _shared("jobs")
    rows = map(json.loads, (folder / "answers.jsonl").read_text().splitlines())
    answers = sorted((row for row in rows if row["job"] == job), key=lambda row: row["task"])
    runs = sorted(read_runs(folder / job), key=lambda run: run.task_id)
    assert len({run.id for run in runs}) == len(answers)
    for run, answer in zip(runs, answers, strict=True):
        assert (run.task_id, run.outcome) == (answer["task"], answer["outcome"])
        assert (run.failure is None) == (run.outcome == "passed")
        assert bool(run.failure and run.failure.kind == "infrastructure") == answer.get(
            "checker_broke", False
        )
        if names := answer.get("failing_tests"):
            assert any(name.rpartition("::")[2] in run.failure.summary for name in names)
            assert all(any(name in test.name for test in run.failure.tests) for name in names)
        if answer.get("missing_calls"):
            assert set(answer["missing_calls"]) <= {call.name for call in run.failure.expected_calls}
        if job == "harbor" and run.failure:
            for quote in run.failure.evidence:
                (source,) = (folder / job).glob(f"{run.task_id}__*/{quote.source}")
                assert quote.text in source.read_text()


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_harbor_job_gives_one_run_a_trial(tmp_path, packing):
    job = tmp_path / "job"
    write(trial(job, "tests__a") / "agent/stream.txt", CHAT)
    trial(job, "good__a", reward=1.0)
    trial(job, "broken__a", output=BROKEN)
    write(trial(job, "slow__a", log=False, error="AgentTimeoutError") / "agent/stream.txt", CHAT)
    trial(job, "unbuilt__a", reward=None, output="", log=False, error="EnvironmentStartTimeoutError")
    trial(job, "hanging__a", reward=None, output=FAILED.partition("\n")[0], error="VerifierTimeoutError")
    runs = read_runs(shutil.make_archive(str(job), packing, job) if packing else job)
    assert len(runs) == 6
    assert endings(runs) == {
        "tests": ("failed", "tests"),
        "good": ("passed", None),
        "broken": ("failed", "infrastructure"),
        "slow": ("failed", "timeout"),
        "unbuilt": ("unknown", "infrastructure"),
        "hanging": ("unknown", "timeout"),
    }
    slow, tests = runs[3:5]
    assert slow.task == "Fix the rounding."
    assert slow.failure.tests == tests.failure.tests
    assert tests.failure.summary == "test_report failed: AssertionError: /app/report.csv is missing"
    assert tests.id == read_runs(job / "tests__a/agent/trajectory.json")[0].id


@pytest.mark.parametrize(
    ("output", "broke"),
    [
        ("E: Unable to locate package jq\n", True),
        ("/usr/bin/python3: No module named pytest\n", True),
        ("error: Failed to download `numpy==2.1`\n  Caused by: operation timed out\n", True),
        ("/tests/test.sh: line 3: mytool: command not found\n", False),
        ("curl: (7) Failed to connect to localhost port 8080\n", False),
        ("W: Failed to fetch an index\nwrong total: 7\n", False),
        (f"Could not resolve host: tools.example\n{FAILED}", False),
        ("ERROR tests/test_a.py - ModuleNotFoundError: No module named 'solution'\n1 error in 0.1s\n", False),
    ],
)
def test_only_a_fault_in_the_checkers_own_set_up_is_infrastructure(tmp_path, output, broke):
    (run,) = read_runs(trial(tmp_path, "task__a", output=output))
    assert (run.failure.kind == "infrastructure") == broke


def test_the_files_of_a_trial_may_be_uploaded_without_their_folders(tmp_path):
    files = [path for path in trial(tmp_path, "task__a").rglob("*") if path.is_file()]
    runs = list(read_all([LogFile.from_bytes(path.name, path.read_bytes()) for path in files]))
    assert [(run.task_id, run.failure.kind, len(run.steps)) for run in runs] == [("task", "tests", 1)]


def test_atif_parts_are_joined_but_never_from_outside_the_folder(tmp_path):
    job, main = tmp_path / "job", atif("first", continued_trajectory_ref="a-rest.json")
    references = ["helper.json", "../secret.json", str(tmp_path / "secret.json"), "secret.md"]
    main["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [
        {"trajectory_path": path} for path in references
    ]
    write(job / "main.json", main)
    write(job / "helper.json", atif("help", task=""))
    write(job / "a-rest.json", atif("last", task="", continued_trajectory_ref="../secret.json"))
    (job / "secret.md").symlink_to(write(tmp_path / "secret.json", atif("secret", task="")))
    (run,) = [run for run in read_runs(job) if not run.file.endswith(".md")]
    assert [(step.calls[0].id, step.parent) for step in run.steps] == [
        ("first", None),
        ("help", 1),
        ("last", None),
    ]


def test_a_swe_bench_evaluation_with_nested_reports_and_a_summary(tmp_path):
    for name in ("a__a-1", "a__a-2", "a__a-3", "a__a-4"):
        write(tmp_path / f"trajs/{name}/{name}.traj.json", {"messages": CHAT, "model": name})
        write(tmp_path / f"trajs/{name}/{name}.info.log", "started")
    logs = tmp_path / "logs/run_evaluation/v1/model"
    status = {"PASS_TO_PASS": {"failure": ["tests/test_outputs.py::test_report"]}}
    write(logs / "a__a-1/report.json", {"a__a-1": {"resolved": False, "tests_status": status}})
    write(logs / "a__a-1/test_output.txt", FAILED)
    write(logs / "a__a-4/run_instance.log", ">>>>> Patch Apply Failed:\nHunk #1 FAILED at 3.")
    summary = {"resolved_ids": ["a__a-2"], "unresolved_ids": ["a__a-1"], "empty_patch_ids": ["a__a-3"]}
    write(tmp_path / "model.v1.json", summary | {"error_ids": ["a__a-4"]})
    runs = read_runs(tmp_path)
    assert list(endings(runs).values()) == [
        ("failed", "tests"),
        ("passed", None),
        *[("failed", "reported")] * 2,
    ]
    (test,) = runs[0].failure.tests
    assert (test.message, test.passed_before) == ("AssertionError: /app/report.csv is missing", True)


def test_an_openhands_evaluation(tmp_path):
    history = [{"id": 0, "source": "agent", "action": "run", "args": {"command": "ls"}}]
    rows = [{"instance_id": name, "instruction": name, "history": history} for name in ("a-1", "a-2", "a-3")]
    rows[2]["test_result"] = {"score": False, "ground_truth": "41"}
    write(tmp_path / "output.jsonl", "\n".join(map(json.dumps, rows)))
    write(tmp_path / "infer_logs/instance_a-1.log", "started")
    write(tmp_path / "llm_completions/a-1/0.json", {"messages": CHAT})
    write(tmp_path / "report.json", {"resolved_ids": ["a-2"], "unresolved_ids": ["a-1"]})
    status = {"FAIL_TO_PASS": {"failure": ["test_sum"]}}
    write(tmp_path / "eval_outputs/a-1/report.json", {"a-1": {"resolved": False, "tests_status": status}})
    runs = read_runs(tmp_path)
    assert len(runs) == 3
    assert endings(runs) == {"a-1": ("failed", "tests"), "a-2": ("passed", None), "a-3": ("failed", "answer")}


@pytest.mark.parametrize(
    ("values", "outcomes"),
    [
        ([1, 0.5, "N"], ["passed", "failed", "failed"]),
        ([2, 1, 0], ["unknown", "unknown", "failed"]),
        ([{"a": "C", "b": 1}, {"a": "I", "b": 1}], ["passed", "failed"]),
    ],
)
def test_inspect_scores(tmp_path, values, outcomes):
    samples = [
        {"id": number, "epoch": 1, "target": "41", "messages": CHAT, "scores": {"match": {"value": value}}}
        for number, value in enumerate(values)
    ]
    runs = read_runs(write(tmp_path / "log.json", {"eval": {}, "plan": {}, "samples": samples}))
    assert [run.outcome for run in runs] == outcomes
    assert (runs[-1].task_id, runs[-1].failure.expected_answers) == (str(len(values) - 1), ["41"])


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"reward": 2}, "unknown"),
        ({"score": 2, "max_score": 10}, "failed"),
        ({"reward": 10, "max_reward": 10}, "passed"),
        ({"reward": {"tests": 1, "style": 0}}, "failed"),
    ],
)
def test_a_score_passes_only_at_its_full_mark(tmp_path, fields, outcome):
    assert read_runs(write(tmp_path / "run.json", {"messages": CHAT, **fields}))[0].outcome == outcome


@pytest.mark.parametrize(("status", "kind"), [("LimitsExceeded", "timeout"), ("RateLimitError", "crash")])
def test_a_logs_own_ending_is_a_failure(tmp_path, status, kind):
    log = {"trajectory_format": "mini-swe-agent-1", "messages": CHAT, "info": {"exit_status": status}}
    failure = read_runs(write(tmp_path / "run.json", log))[0].failure
    assert (failure.kind, failure.text) == (kind, status)


def test_links_neither_hide_logs_nor_repeat_them(tmp_path):
    write(tmp_path / "d/z.json", CHAT)
    for name, target in (("self", "self"), ("up", ".."), ("here", ".")):
        (tmp_path / "d" / name).symlink_to(target)
    assert [len(read_runs(tmp_path / path)) for path in ("d", "d/**/*.json")] == [1, 1]
