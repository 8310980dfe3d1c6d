import json

import pytest

from tests.model.scripted import VERDICT, train_run
from trajdebug.llm import ModelError
from trajdebug.llm.paste import Paste
from trajdebug.text import estimate_tokens

GOOD = json.dumps(VERDICT, indent=2)
DRAFT = json.dumps({**VERDICT, "reasoning": "long " * 99, "ranking": [{"step": 1, "probability": 0.5}]})
PLAIN = GOOD.replace('\\"seat\\": \\"business\\"', "book_seat")


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure! Here is {{my}} view:\r\n```json\r\n{GOOD}\r\n```\r\nAnything else?",
        f"json\nCopy code\n{GOOD}",
        f"The tool said {json.dumps({'fares': ['economy'] * 200})}.\n{GOOD}\nSee {json.dumps({'step': 3})}.",
        f"{DRAFT}\nOn second thoughts:\n{GOOD}",
        GOOD.replace("\n}", ",\n}"),
        GOOD.replace("  ", "\xa0 "),
        PLAIN.replace('"', "”"),
    ],
)
def test_a_reply_is_taken_as_chat_windows_give_it(reply):
    diagnosis = Paste(train_run(), room=6000).diagnose(reply)
    assert (diagnosis.critical.step, diagnosis.critical.summary) == (3, "It booked a business seat.")
    assert diagnosis.rejected_quotes == 0


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "was empty"),
        ("Step three.", "no JSON"),
        (GOOD[: GOOD.index('"advice"')], "broken or incomplete"),
        ('{"ranking": [{"step": 99, "probability": 1}]}', "step 99"),
    ],
)
def test_an_unusable_reply_says_why(reply, problem):
    with pytest.raises(ModelError, match=problem):
        Paste(train_run(), room=6000).diagnose(reply)


def test_the_prompt_pasted_back_is_not_taken_for_the_reply():
    paste = Paste(train_run(instructions=DRAFT), room=6000)
    with pytest.raises(ModelError):
        paste.diagnose(paste.prompt)
    assert paste.diagnose(f"You said:\n{paste.prompt}\nIt said:\n{GOOD}").critical.step == 3


def test_a_run_of_any_length_is_one_masked_prompt_and_one_reply():
    paste = Paste(train_run(filler=2000, instructions="password=hunter22"), room=6000)
    assert estimate_tokens(paste.prompt) < 6100 and "hunter22" not in paste.prompt
    diagnosis = paste.diagnose(GOOD)
    assert diagnosis.critical.step == 3
    assert diagnosis.warnings


def test_a_run_with_nothing_to_judge_has_no_prompt_and_says_why():
    paste = Paste(train_run(steps=[]), room=6000)
    assert (paste.prompt, "no steps" in paste.warnings[0]) == ("", True)
