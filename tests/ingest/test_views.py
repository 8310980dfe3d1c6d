import random

import pytest

from trajdebug.ingest import Call, Step, step_view


@pytest.mark.parametrize("detail", ["medium", "low"])
def test_views_cut_between_words(detail):
    chance = random.Random(1)
    words = ["a", "reservation", "übermäßig", "src/app/main.py", "ord_8812", "don't", "1,250.50"]
    for _ in range(100):
        text = " ".join(chance.choices(words, k=chance.choice([20, 60, 900])))
        step = Step(step=1, actor="a", text=text, calls=[Call(name="a", arguments=text, result=text)])
        for _, shown in step_view(step, detail).fields():
            assert set(shown.split()) <= {*words, "…"}


@pytest.mark.parametrize("text", ["保温杯" * 300, "x" * 900, '{"key":"value"},' * 90])
def test_text_without_spaces_keeps_both_its_ends(text):
    start, end = step_view(Step(step=1, actor="a", text=text), "medium").text.split(" … ")
    assert text.startswith(start) and text.endswith(end) and 380 < len(start + end) <= 400
