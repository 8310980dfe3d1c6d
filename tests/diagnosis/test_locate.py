import pytest

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.gate import locate
from trajdebug.ingest import Call, Run, Step

RUN = Run(steps=[Step(step=1, actor="a", calls=[Call(name="get", result=f"row {n}.") for n in range(50)])])


@pytest.mark.parametrize("start", [0, 3])
def test_a_quote_of_one_call_is_found_without_going_through_the_others(monkeypatch, start):
    monkeypatch.setattr(Step, "fields", lambda _: (pytest.fail("went through the step") for _ in "x"))
    quote = Quote(step=1, text="row 49.", field="calls.49.result", start=start)
    assert locate(RUN, quote) == quote.model_copy(update={"start": 0})


@pytest.mark.parametrize("field", ["calls.50.result", "calls.-1.result", "calls.049.result", "calls.49.id"])
def test_a_field_that_the_step_lacks_is_put_right(field):
    assert locate(RUN, Quote(step=1, text="row 49.", field=field)).field == "calls.49.result"
