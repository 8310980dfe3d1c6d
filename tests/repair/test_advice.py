import json

from tests.model.scripted import ModelServer, says
from tests.support.workflows import call, make_run
from trajdebug import ModelSettings, diagnose, plan_repair
from trajdebug.llm import ModelJob
from trajdebug.repair.advice import ask_for_advice

KEY = "sk-a1b2c3d4e5f6g7h8i9j0"


def test_advice_with_an_invented_id_is_asked_for_again_and_secrets_stay_here():
    run = make_run(call("get_cards", f"card_12, card_34, {KEY}"), call("refund_order", card="card_34"))
    diagnosis = diagnose(run)
    with ModelServer() as server:
        server.script = [
            says(json.dumps({"advice": f"Refund to {card}."})) for card in ("card_99", "card_12")
        ]
        job = ModelJob(ModelSettings("openai/x", api_base=server.url))
        advice = ask_for_advice(job, run, diagnosis, 2)
    assert "This time: Refund to card_12." in plan_repair(run, diagnosis, step=2, advice=advice).guidance
    assert len(server.requests) == 2
    assert "card_34" in str(server.requests)
    assert KEY not in str(server.requests)
