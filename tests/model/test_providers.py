"""Limits, prices and errors in the forms that providers document."""

import hashlib
import json

import pytest

from tests.model.scripted import VERDICT, completion, fails, says, train_run
from tests.model.test_live import GOOD, ask, runs, settings
from trajdebug import ModelSettings, Store, diagnose_with_model
from trajdebug.llm import ModelError, ModelJob, progress, provider
from trajdebug.llm.budget import Budget
from trajdebug.llm.catalog import load_litellm, look_up
from trajdebug.llm.questions import next_turn


def real_tokens(body):
    return sum(len(load_litellm().encoding.encode(message["content"])) for message in body["messages"])


def dense_run():
    run = train_run(filler=30)
    for step in run.steps[4:]:
        step.text = " ".join(hashlib.sha256(f"{step.step} {n}".encode()).hexdigest() for n in range(10))
    return run


@pytest.mark.parametrize(
    "entry",
    [
        {
            "input_cost_per_token": 1e-6,
            "output_cost_per_token": 10e-6,
            "input_cost_per_token_above_200k_tokens": 2e-6,
            "output_cost_per_token_above_200k_tokens": 15e-6,
        },
        {
            "tiered_pricing": [
                {"input_cost_per_token": 1e-6, "output_cost_per_token": 10e-6, "range": [0, 200e3]},
                {"input_cost_per_token": 2e-6, "output_cost_per_token": 15e-6, "range": [200e3, 1e6]},
            ]
        },
    ],
)
def test_a_long_prompt_is_priced_and_capped_at_its_own_rate(monkeypatch, entry):
    monkeypatch.setitem(load_litellm().model_cost, "tiered", entry)
    chosen = ModelSettings("openai/tiered", max_cost=0.5)
    facts = look_up(chosen)
    assert (facts.cost(200_000, 1000), facts.cost(300_000, 1000)) == pytest.approx((0.21, 0.615))
    with pytest.raises(ModelError, match="cap of"), Budget(chosen, facts).reserve(300_000, 1000):
        pass


def test_a_cap_holds_on_text_that_is_dense_in_tokens(server):
    with pytest.raises(ModelError, match="cap of"):
        ask(server, dense_run(), max_tokens=11_000)
    ask(server, dense_run())
    assert [real_tokens(body) > 11_000 for body in server.requests] == [True]


def test_a_call_that_timed_out_counts_against_the_cap(server):
    server.open.clear()
    job = ModelJob(settings(server, timeout=0.2, price=(0, 100), max_cost=2, concurrency=1))
    results = list(job.diagnose(runs(3)))
    assert sum(body["max_tokens"] for body in server.requests) * 100 / 1e6 <= 2
    assert (job.spent.requests, "cap of" in str(results[-1].error)) == (2, True)


def gemini_limit(quota):
    message = "You exceeded your current quota, please check your plan and billing details. " + "More. " * 60
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.3s"}]
    return (
        429,
        {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}},
        {},
    )


def test_geminis_limit_for_a_minute_is_waited_out_aloud_and_that_for_a_day_is_not(
    server, monkeypatch, caplog
):
    monkeypatch.setattr(progress, "FIRST_REMINDER", 0)
    monkeypatch.setattr(progress, "BETWEEN_REMINDERS", 0)
    chosen = ModelSettings(
        "gemini/gemini-3.5-flash", api_base=server.url, api_key="made-up", profile="direct"
    )
    candidate = {"content": {"role": "model", "parts": [{"text": GOOD}]}, "finishReason": "STOP"}
    server.script = [
        gemini_limit("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
        (200, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 900}}, {}),
        gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    ]
    assert diagnose_with_model(train_run(), chosen).critical.step == 3
    assert server.times[1] - server.times[0] >= 0.3
    assert "is limiting requests" in caplog.text and "Ctrl-C" in caplog.text
    with pytest.raises(ModelError, match="no quota left for this model today"):
        diagnose_with_model(train_run(), chosen)


@pytest.mark.parametrize("status", [429, 413])
def test_a_request_over_the_minutes_allowance_is_made_smaller(server, status):
    refusal = (
        "Request too large for m in organization o on tokens per min (TPM): Limit 8000, Requested 12000."
    )
    server.script = [fails(status, refusal)]
    assert ask(server, train_run(filler=70)).critical.step == 3
    first, second = (real_tokens(body) + body["max_tokens"] for body in server.requests)
    assert second <= 8000 < first


def test_a_reply_that_was_all_reasoning_gets_more_room(server):
    server.script = [says("", "length")] * 2
    assert ask(server, reply_tokens=20_000).critical.step == 3
    assert [body["max_tokens"] for body in server.requests] == [20_000, 40_000, 80_000]


@pytest.mark.parametrize(
    "message", ["Schema is too complex for compilation.", "The specified schema produces too many states"]
)
def test_a_schema_that_is_too_complex_is_left_out(server, message):
    server.script = [fails(400, message)]
    assert ask(server).critical.step == 3
    assert ["response_format" in body for body in server.requests] == [True, False]


def test_an_unknown_openai_model_gets_the_newer_limit(server, monkeypatch):
    refusal = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server.policy = lambda body: fails(400, refusal) if "max_tokens" in body else None
    assert ask(server).critical.step == 3

    litellm, server.requests = provider.load_litellm(), []
    call = litellm.completion
    monkeypatch.setattr(litellm, "completion", lambda **given: call(**given | {"api_base": server.url}))
    diagnose_with_model(train_run(), ModelSettings("openai/next-year", api_key="made-up", profile="direct"))
    assert ["max_completion_tokens" in body for body in server.requests] == [True]


def test_ollama_is_never_sent_more_than_its_window(server):
    server.policy = lambda body: (200, {"message": {"role": "assistant", "content": GOOD}, "done": True}, {})
    chosen = ModelSettings("ollama_chat/m", api_base=server.url, profile="direct", context_window=12_000)
    diagnosis = diagnose_with_model(dense_run(), chosen)
    assert [real_tokens(body) < 9000 for body in server.requests if "messages" in body] == [True]
    assert diagnosis.warnings


def test_a_server_that_cut_the_prompt_in_silence_is_noticed(server):
    def policy(body):
        usage = {"prompt_tokens": min(real_tokens(body), 4096), "completion_tokens": 9, "total_tokens": 0}
        return 200, {**completion(GOOD), "usage": usage}, {}

    server.policy = policy
    ask(server, train_run(filler=70))
    assert [real_tokens(body) < 4096 for body in server.requests] == [False, True]


def test_a_reply_whose_proof_was_invented_is_not_cached(server):
    invented = {**VERDICT, "evidence": {**VERDICT["evidence"], "commitment": "I will ignore the customer"}}
    server.script = [says(json.dumps(invented))]
    assert [ask(server, store=Store()).rejected_quotes for _ in range(3)] == [1, 0, 0]
    assert len(server.requests) == 2


def test_an_agents_turn_is_sampled_with_its_own_messages_and_tools(server):
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": '{"seat": "economy"}'}}
    server.policy = lambda body: says(None, "tool_calls", tool_calls=[call])
    tools = [{"type": "function", "function": {"name": "book", "parameters": {"type": "object"}}}]
    messages = [{"role": "user", "content": "Book it with password=hunter22"}]
    turns = [next_turn(f"try-{n}", messages, tools) for n in range(3)]
    job = ModelJob(settings(server), store=Store())
    assert job.estimate_all(turns).spending.requests == 3
    assert [turn.calls[0].model_dump() for turn in job.ask_all(turns)] == [call["function"]] * 3
    assert (job.estimate_all(turns).cached, len(server.requests)) == (3, 3)
    assert server.requests[0]["tools"] == tools and "response_format" not in server.requests[0]
    assert "hunter22" not in str(server.requests)
