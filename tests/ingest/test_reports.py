"""Test reports. Those in ``reports/`` were written by the real tools, on a made-up shopping cart."""

import random
from pathlib import Path

import pytest

from trajdebug.ingest import LogError, said_failure

REPORTS = Path(__file__).with_name("reports")
PYTEST = ["test_cart.py::test_total", "test_cart.py::TestReceipt::test_saved"], "assert 6 == 5"
GO = ["TestTotal/two_prices"], "got 6, want 5"
EXPECTED = {
    "pytest.txt": PYTEST,
    "ctrf.json": PYTEST,
    "junit.xml": (["test_total", "test_saved"], "assert 6 == 5"),
    "unittest.txt": (["test_saved (test_cart.TestReceipt.test_saved)"], "directory: 'receipt.txt'"),
    "go.txt": GO,
    "go-verbose.txt": GO,
    "go.jsonl": GO,
    "jest.txt": (["cart › adds prices"], "Expected: 5 Received: 6"),
    "jest.json": (["cart adds prices"], "Expected: 5 Received: 6"),
    "cargo.txt": (["adds_prices"], "left: 6 right: 5"),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "    \n"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_report_gives_its_failing_tests_and_their_assertions(name, line_end):
    failure = said_failure(failure=(REPORTS / name).read_text("utf-8").replace("\n", line_end))
    names, assertion = EXPECTED[name]
    assert [test.name for test in failure.tests] == names
    assert failure.summary.endswith(assertion)
    assert all(test.name in failure.text and test.message in failure.text for test in failure.tests)


@pytest.mark.parametrize("name", EXPECTED)
def test_any_part_of_a_report_still_gives_a_failure(name):
    text, chance = (REPORTS / name).read_text("utf-8"), random.Random(name)
    for _ in range(20):
        start = chance.randrange(len(text) - 40)
        assert said_failure(failure=text[start : chance.randrange(start + 40, len(text))]).evidence


def test_plain_words_are_kept_as_they_are():
    failure = said_failure(failure="It failed to download the invoice.")
    assert (failure.kind, failure.summary) == ("reported", "It failed to download the invoice.")


def test_a_report_without_a_failing_test_is_refused():
    with pytest.raises(LogError, match="names no test that failed"):
        said_failure(failure='<testsuite><testcase name="test_total"/></testsuite>')
