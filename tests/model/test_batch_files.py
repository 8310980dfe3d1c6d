import json
import re

import pytest

from tests.model.scripted import completion, good_answer, train_run
from trajdebug.diagnosis.judge import review
from trajdebug.llm import ModelJob, ModelSettings, batch_files


def go(folder, runs=None, **options):
    job = ModelJob(ModelSettings("openai/gpt-4o", batch=folder, **options))
    results = list(job.diagnose(runs or [train_run()]))
    lines = (folder / "requests.jsonl").read_text().splitlines()
    return results, [json.loads(line) for line in lines], job


def plain(request):
    answer = good_answer(request["body"]["messages"][-1]["content"])
    return {"custom_id": request["custom_id"], "content": json.dumps(answer)}


def from_openai(request):
    response = {"status_code": 200, "body": completion(plain(request)["content"])}
    return {"id": "b", "custom_id": request["custom_id"], "response": response, "error": None}


def reply(folder, rows, encoding="utf-8"):
    file = folder / f"replies-{len(list(folder.iterdir()))}.jsonl"
    file.write_text("".join(json.dumps(row) + "\r\n" for row in rows), encoding=encoding)


@pytest.mark.parametrize(
    ("shape", "encoding"), [(plain, "utf-8-sig"), (plain, "utf-16"), (from_openai, "utf-8")]
)
def test_one_round_finishes_all_runs(tmp_path, shape, encoding):
    runs = [train_run(run_id="a"), train_run(run_id="b"), train_run(run_id="a")]
    results, requests, _ = go(tmp_path, runs)
    assert (len(requests), [result.waiting for result in results]) == (2, [True] * 3)
    assert go(tmp_path, runs)[1] == requests
    reply(tmp_path, map(shape, requests), encoding)
    results, requests, job = go(tmp_path, runs)
    assert ([result.diagnosis.critical.step for result in results], requests) == ([3, 3, 3], [])
    assert job.spent.requests == 2


def test_a_request_is_in_openais_batch_format_with_a_strict_schema(tmp_path):
    (request,) = go(tmp_path)[1]
    assert re.fullmatch(r"[\w-]{1,64}", request["custom_id"])
    assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
    assert request["body"]["model"] == "gpt-4o"
    schema = request["body"]["response_format"]["json_schema"]["schema"]
    for part in (schema, *schema["$defs"].values()):
        assert (part["required"], part["additionalProperties"]) == (list(part["properties"]), False)
    assert schema["$defs"]["Citation"]["properties"]["step"] == {
        "type": "integer",
        "minimum": 0,
        "maximum": 4,
    }
    assert '"default"' not in json.dumps(schema)


@pytest.mark.parametrize(
    "bad",
    [
        {"content": "no idea"},
        {"content": None},
        {"result": {"type": "errored", "error": {"type": "error", "error": {"type": "api_error"}}}},
        {"response": {"status_code": 500, "body": {"error": {"message": "oops"}}}},
    ],
)
def test_a_bad_reply_is_asked_again_and_finally_reported(tmp_path, bad):
    asked = []
    for _ in range(3):
        (request,) = go(tmp_path, profile="direct")[1]
        asked.append(request)
        reply(tmp_path, [{"custom_id": request["custom_id"], **bad}])
    (result,), requests, _ = go(tmp_path, profile="direct")
    assert (len({request["custom_id"] for request in asked}), requests) == (3, [])
    assert "no usable reply" in str(result.error)
    reply(tmp_path, [plain(asked[0])])
    assert go(tmp_path, profile="direct")[0][0].diagnosis.critical.step == 3


def test_broken_and_stray_lines_are_reported(tmp_path):
    (tmp_path / "replies.jsonl").write_text(
        '{"custom_id": "cut\n[1]\n{"custom_id": "other", "content": "{}"}\n'
    )
    (tmp_path / "replies-empty.jsonl").touch()
    first, second, stray = go(tmp_path)[2].batch.remarks()
    assert ("line 1" in first, "line 2" in second, "matches 1 line" in stray) == (True, True, True)


def test_an_id_follows_the_question_but_not_the_hints(tmp_path, monkeypatch):
    (before,) = go(tmp_path)[1]
    assert go(tmp_path, [train_run(task="Another task.")])[1][0]["custom_id"] != before["custom_id"]
    monkeypatch.setattr(review, "_hints", lambda case: "- step 1: a newer detector's finding")
    (after,) = go(tmp_path)[1]
    assert after["custom_id"] == before["custom_id"] and after["body"] != before["body"]


def test_an_investigation_goes_through_batch_files(tmp_path):
    options = {"runs": [train_run(filler=40)], "context_window": 8192}
    (first,) = go(tmp_path, **options)[1]
    inquiry = {"ranking": [{"step": 2, "probability": 0.3}], "search": ["euros"]}
    reply(tmp_path, [{"custom_id": first["custom_id"], "content": inquiry}])
    (second,) = go(tmp_path, **options)[1]
    assert 'Search for "euros": 1 step' in second["body"]["messages"][-1]["content"]
    reply(tmp_path, [plain(second)])
    assert go(tmp_path, **options)[0][0].diagnosis.critical.step == 3


def test_a_cap_limits_what_is_written(tmp_path):
    results, requests, _ = go(tmp_path, [train_run(run_id=f"r{n}") for n in range(5)], max_tokens=6000)
    assert 0 < len(requests) == sum(result.waiting for result in results) < 5
    assert "cap of 6,000 tokens" in str(results[-1].error)


@pytest.mark.parametrize(
    "line",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "It could not be executed."}},
        {"result": {"type": "expired"}},
    ],
)
def test_a_request_that_expired_is_asked_again_as_it_was(tmp_path, line):
    (request,) = go(tmp_path, profile="direct")[1]
    reply(tmp_path, [{"custom_id": request["custom_id"], **line}])
    assert go(tmp_path, profile="direct")[1] == [request]


def refuse(folder, request, **error):
    line = {"custom_id": request["custom_id"], "response": {"status_code": 400, "body": {"error": error}}}
    (folder / "batch_68a_error.jsonl").write_text(json.dumps(line))


def test_an_overflow_in_the_error_file_makes_the_request_smaller(tmp_path):
    options = {"runs": [train_run(filler=70)], "context_window": 20_000, "profile": "direct"}
    (before,) = go(tmp_path, **options)[1]
    refuse(tmp_path, before, code="context_length_exceeded", message="Input tokens exceed the limit.")
    _, (after,), job = go(tmp_path, **options)
    assert len(str(after)) < 0.9 * len(str(before))
    assert "context_length_exceeded" in job.batch.remarks()[0]


def test_a_refused_schema_is_left_out_of_the_next_round(tmp_path):
    refuse(tmp_path, go(tmp_path, profile="direct")[1][0], message="Schema is too complex.")
    assert "response_format" not in go(tmp_path, profile="direct")[1][0]["body"]


@pytest.mark.parametrize("through_a_tool", [False, True])
def test_anthropics_result_lines_are_read(tmp_path, through_a_tool):
    (request,) = go(tmp_path, profile="direct")[1]
    text = plain(request)["content"]
    block = (
        {"name": "answer", "input": json.loads(text)} if through_a_tool else {"type": "text", "text": text}
    )
    message = {"content": [block], "usage": {"input_tokens": 700, "output_tokens": 70}}
    reply(
        tmp_path, [{"custom_id": request["custom_id"], "result": {"type": "succeeded", "message": message}}]
    )
    diagnosis = go(tmp_path, profile="direct")[0][0].diagnosis
    assert (diagnosis.critical.step, diagnosis.spending.input_tokens) == (3, 700)


@pytest.mark.parametrize("limit", ["MOST_REQUESTS", "MOST_BYTES"])
def test_a_round_too_large_for_one_file_is_split(tmp_path, monkeypatch, limit):
    def sizes():
        return [len(file.read_text().splitlines()) for file in sorted(tmp_path.glob("requests*.jsonl"))]

    runs = [train_run(run_id=f"r{n}") for n in range(5)]
    requests = go(tmp_path, runs, profile="direct")[1]
    monkeypatch.setattr(
        batch_files, limit, 2 if limit == "MOST_REQUESTS" else 2.5 * len(json.dumps(requests[0]))
    )
    go(tmp_path, runs, profile="direct")
    assert sizes() == [2, 2, 1]
    reply(tmp_path, map(plain, requests[:4]))
    go(tmp_path, runs, profile="direct")
    assert sizes() == [1]
