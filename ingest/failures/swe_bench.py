"""How a run failed, by SWE-bench's report on its patch."""

from ..records import Evidence, FailedTest, Failure
from ..values import Object, as_list, as_word, dig
from .kinds import failed_tests, quoted
from .reports import tests_in

NO_PATCH = "The agent handed in no patch."
BAD_PATCH = "The agent's patch could not be applied."


def report_failure(report: Object, source: str, output: str = "") -> Failure | None:
    """The report names the tests, and the output that may lie beside it has their messages."""
    printed = {test.name: test for test in tests_in(output) or ()}
    tests = [
        printed.get(name, FailedTest(name=name)).model_copy(update={"passed_before": group == "PASS_TO_PASS"})
        for group in ("FAIL_TO_PASS", "PASS_TO_PASS")
        for name in map(as_word, as_list(dig(report, "tests_status", group, "failure")))
    ]
    if tests:
        failure, names = failed_tests(tests, source), {test.name for test in tests}
        failure.evidence = [
            quote if quote.text in names else Evidence(source="test_output.txt", text=quote.text)
            for quote in failure.evidence
        ]
        return failure
    if report.get("patch_is_None") or report.get("patch_exists") is False:
        return quoted("reported", NO_PATCH, "patch_exists", source)
    if report.get("patch_successfully_applied") is False:
        return quoted("reported", BAD_PATCH, "patch_successfully_applied", source)
    return None
