"""litellm against a loopback server that fails in each of the ways that real ones do."""

import json
import socket
import threading
import time
from email.utils import formatdate

import pytest

from tests.model.scripted import VERDICT, completion, fails, says, train_run
from trajdebug import ModelSettings, Store, TrajdebugError, diagnose, diagnose_with_model
from trajdebug.ingest import Record
from trajdebug.llm import ModelError, ModelJob, provider

GOOD = json.dumps(VERDICT)


def settings(server, **options):
    return ModelSettings("openai/local", **{"api_base": server.url, "profile": "direct", **options})


def ask(server, run=None, store=None, **options):
    return diagnose_with_model(run or train_run(), settings(server, **options), store=store)


def runs(number):
    return [train_run(run_id=f"run{index}") for index in range(number)]


def test_a_diagnosis_reports_the_providers_totals(server):
    diagnosis = ask(server, profile="default", price=(3, 15))
    assert (diagnosis.engine, diagnosis.model, diagnosis.critical.step) == ("model", "openai/local", 3)
    assert diagnosis.spending.model_dump() == {
        "requests": 1,
        "input_tokens": 1000,
        "output_tokens": 100,
        "cost": 0.0045,
    }
    assert server.requests[0]["response_format"]["json_schema"]["strict"] is True


def test_a_bare_name_with_an_api_base_is_taken_as_openai_compatible(server):
    diagnose_with_model(train_run(), ModelSettings("Qwen/Qwen3-8B", api_base=server.url, profile="direct"))
    assert server.requests[0]["model"] == "Qwen/Qwen3-8B"


def test_ollama_is_told_the_window_so_that_it_cuts_nothing(server):
    message = {"role": "assistant", "content": GOOD}
    server.policy = lambda body: (200, {"model": "m", "message": message, "done": True}, {})
    chosen = ModelSettings("ollama_chat/m", api_base=server.url, profile="direct", context_window=8192)
    assert diagnose_with_model(train_run(), chosen).critical.step == 3
    (chat,) = [body for body in server.requests if "messages" in body]
    assert chat["options"]["num_ctx"] == 8192


def test_anthropic_is_asked_in_its_own_protocol(server):
    def policy(body):
        tool = next(iter(body.get("tools", [])), None)
        block = {"type": "tool_use", "id": "t", "name": tool["name"], "input": VERDICT} if tool else None
        usage = {"input_tokens": 1000, "output_tokens": 100}
        content = [block or {"type": "text", "text": GOOD}]
        return (
            200,
            {
                "id": "m",
                "model": body["model"],
                "content": content,
                "stop_reason": "end_turn",
                "usage": usage,
            },
            {},
        )

    server.policy = policy
    chosen = ModelSettings("anthropic/claude-sonnet-4-5", api_base=server.url, profile="direct")
    diagnosis = diagnose_with_model(train_run(), chosen)
    assert (diagnosis.critical.step, diagnosis.spending.cost) == (3, pytest.approx(0.0045))


@pytest.mark.parametrize(
    "content", [f"Here you are:\n```json\n{GOOD}\n```\nDone.", f'<think>Is it {{"a": 1}}?</think>{GOOD}']
)
def test_an_answer_is_found_among_other_text(server, content):
    server.script = [says(content)]
    assert ask(server).critical.step == 3
    assert len(server.requests) == 1


BAD_REPLIES = {
    "cut off": says(GOOD[:90], "length"),
    "was empty": says(None),
    "no JSON": says("Step three, I think."),
    "refused": says(None, refusal="I cannot help with that."),
    "content filter": says("", "content_filter"),
    "right form": says('{"ranking": "three"}'),
    "step 99": says('{"ranking": [{"step": 99, "probability": 1}]}'),
    "ranking is empty": says('{"ranking": []}'),
}


@pytest.mark.parametrize("problem", BAD_REPLIES)
def test_a_bad_reply_is_asked_again_with_the_reason(server, problem):
    server.script = [BAD_REPLIES[problem]]
    diagnosis = ask(server)
    assert (diagnosis.critical.step, diagnosis.spending.requests) == (3, 2)
    assert problem in server.requests[1]["messages"][-1]["content"].rpartition("An earlier reply")[2]


@pytest.mark.parametrize("problem", BAD_REPLIES)
def test_replies_that_stay_bad_are_a_failure_and_not_an_empty_diagnosis(server, problem):
    server.policy = lambda body: BAD_REPLIES[problem]
    with pytest.raises(ModelError, match=problem):
        ask(server, store=Store())
    server.policy = lambda body: None
    assert ask(server, store=Store()).critical.step == 3


@pytest.mark.parametrize(
    "response",
    [
        fails(500, "oops"),
        fails(503, "loading model"),
        fails(429, "slow down"),
        (200, "<html>Sign in to the proxy</html>", {}),
        (200, {**completion(""), "choices": []}, {}),
    ],
)
def test_a_passing_fault_is_tried_again(server, response):
    server.script = [response, response]
    assert ask(server).critical.step == 3


def test_a_lasting_server_error_is_named(server):
    server.policy = lambda body: fails(500, "the GPU fell over")
    with pytest.raises(ModelError, match=r"the GPU fell over.*tried 5 times"):
        ask(server)
    assert len(server.requests) == 5


def test_retry_after_is_obeyed(server):
    server.script = [fails(429, "slow down", retry_after=0.4)]
    ask(server)
    assert server.times[1] - server.times[0] >= 0.4


def test_a_wait_of_hours_is_reported_instead(server):
    server.script = [fails(429, "daily limit", retry_after=formatdate(time.time() + 7200, usegmt=True))]
    with pytest.raises(ModelError, match="asks to wait 120 minutes"):
        ask(server)


def test_a_time_out_is_named(server):
    server.open.clear()
    with pytest.raises(ModelError, match=r"did not answer within 0\.05 s"):
        ask(server, timeout=0.05)
    assert len(server.requests) <= 2


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (fails(401, "Incorrect key: hunter-two-key"), "rejected the API key"),
        (fails(404, "no such model"), "has no model local"),
        (fails(429, "You exceeded your current quota"), "out of credit"),
    ],
)
def test_a_fault_that_cannot_pass_stops_the_whole_job(server, response, message, capfd, caplog):
    server.policy = lambda body: response
    results = list(ModelJob(settings(server, api_key="hunter-two-key", concurrency=1)).diagnose(runs(3)))
    assert [(result.diagnosis, message in str(result.error)) for result in results] == [(None, True)] * 3
    assert len(server.requests) == 1
    assert (
        "hunter-two"
        not in f"{results}{capfd.readouterr()}{caplog.text}{settings(server, api_key='hunter-two')}"
    )


def test_a_missing_key_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.setattr(provider.load_litellm(), "completion", lambda **_: pytest.fail("a request was sent"))
    with pytest.raises(ModelError, match="no API key; set ANTHROPIC_API_KEY"):
        diagnose_with_model(train_run(), ModelSettings("anthropic/claude-sonnet-4-5"))
    with pytest.raises(ModelError, match="put its provider first"):
        diagnose_with_model(train_run(), ModelSettings("no-such-model"))


def test_a_dead_endpoint_is_named():
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound_but_deaf.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"cannot reach {address}"):
            diagnose_with_model(train_run(), ModelSettings("openai/x", api_base=f"http://{address}/v1"))


def test_a_server_without_schemas_is_asked_without_one(server):
    refusal = fails(400, "response_format json_schema is not supported")
    server.policy = lambda body: refusal if "response_format" in body else None
    assert ask(server, profile="default").critical.step == 3
    assert ["response_format" in body for body in server.requests] == [True, False]


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens. However, you requested 20000 tokens.",
        "request (20000 tokens) exceeds the available context size (8192 tokens), try increasing it",
        "prompt is too long: 20000 tokens > 8192 maximum",
        "Input is too long for requested model.",
    ],
)
def test_after_an_overflow_the_run_is_folded(server, message):
    server.policy = lambda body: fails(400, message) if len(str(body["messages"])) > 4 * 8192 else None
    assert ask(server, train_run(filler=70), profile="default").critical.step == 3
    assert "its bulkiest parts are folded" in str(server.requests[-1])


def test_a_window_too_small_for_any_question_is_named(server):
    server.policy = lambda body: fails(400, "This model's maximum context length is 2048 tokens.")
    with pytest.raises(ModelError, match="context window is too small"):
        ask(server)


def test_requests_run_side_by_side_up_to_the_limit(server):
    together, peak, active = threading.Barrier(3, timeout=30), [], []

    def policy(body):
        active.append(1)
        peak.append(len(active))
        together.wait()
        active.pop()

    server.policy = policy
    results = list(ModelJob(settings(server, concurrency=3)).diagnose(runs(6)))
    assert [result.diagnosis.run for result in results] == [f"run{index}" for index in range(6)]
    assert max(peak) == 3


def test_a_crash_on_one_run_spares_the_others(server):
    broken, sound = runs(2)
    broken.steps[0].calls = None
    first, second = ModelJob(settings(server)).diagnose([broken, sound])
    assert "could not be judged: TypeError" in str(first.error)
    assert second.diagnosis.critical.step == 3


def test_an_interrupted_job_resumes_and_a_repeat_costs_nothing(server):
    unsure = '{"ranking": [{"step": 2, "probability": 0.3}]}'
    server.script = [says(unsure), fails(401, "the key has expired")]
    with pytest.raises(ModelError):
        ask(server, store=Store(), profile="default", passes=2)
    first = ask(server, store=Store(), profile="default", passes=2)
    assert len(server.requests) == 3

    job = ModelJob(settings(server, profile="default", passes=2), store=Store())
    assert [result.diagnosis for result in job.diagnose([train_run()])] == [first]
    assert (job.spent.requests, job.estimate(train_run()).spending.requests, len(server.requests)) == (
        0,
        0,
        3,
    )


def test_deleting_a_run_removes_its_cached_replies(server, home):
    def files():
        return b"".join(file.read_bytes() for file in home.iterdir() if file.is_file())

    store, run = Store(), train_run()
    store.add(run, diagnose(run))
    ask(server, store=store)
    assert b"The booking breaks the rule" in files()
    store.delete(run.id)
    assert b"The booking breaks the rule" not in files()


@pytest.mark.parametrize("cap", [{"max_tokens": 5000}, {"max_cost": 0.05, "price": (10, 10)}])
def test_a_cap_holds_for_the_whole_job(server, cap):
    job = ModelJob(settings(server, concurrency=4, **cap))
    results = list(job.diagnose(runs(10)))
    assert 0 < job.spent.requests == len(server.requests) == sum(bool(r.diagnosis) for r in results)
    assert job.spent.input_tokens + job.spent.output_tokens <= 5000
    assert all(body["max_tokens"] < 5000 for body in server.requests)
    assert all("cap of" in str(result.error) for result in results if not result.diagnosis)


def test_a_cost_cap_needs_a_price(server):
    with pytest.raises(ModelError, match="price is unknown"):
        ask(server, max_cost=1)


def test_an_estimate_sends_nothing_and_is_close(server):
    run = train_run(filler=20)
    estimate = ModelJob(settings(server, profile="default")).estimate(run)
    assert (server.requests, estimate.rounds, estimate.destination in server.url) == ([], 1, True)
    ask(server, run, profile="default")
    sent = sum(len(message["content"]) for body in server.requests for message in body["messages"]) / 4
    assert estimate.spending.input_tokens == pytest.approx(sent, rel=0.1)


def test_cancelling_does_not_wait_for_the_reply(server):
    job = ModelJob(settings(server))
    server.open.clear()
    server.policy = lambda body: job.cancel()
    (result,) = job.diagnose([train_run()])
    assert str(result.error) == "cancelled"


def test_one_question_is_masked_validated_and_cached(server):
    class Answer(Record):
        ready: bool

    job = ModelJob(settings(server), store=Store())
    server.script = [says('{"ready": "perhaps"}')]
    assert [job.ask("Is password=hunter22 ready?", Answer, run="train").ready for _ in range(2)] == [
        True,
        True,
    ]
    assert len(server.requests) == 2
    assert "hunter22" not in str(server.requests)


@pytest.mark.parametrize(
    "options",
    [
        {"api_base": "localhost:8080"},
        {"passes": 0},
        {"passes": 2, "profile": "paper"},
        {"context_window": 100},
        {"max_cost": float("nan")},
        {"price": (-1, 1)},
        {"concurrency": 0},
    ],
)
def test_senseless_settings_are_refused(options):
    with pytest.raises(TrajdebugError):
        ModelSettings("openai/x", **options)
