from tests.diagnosis.building import assert_blames, call, errors, run, say, shell
from trajdebug import diagnose

TASK = "Fix the rounding."
EDIT = shell("sed -i 's/floor/round/' shop/price.py")
RED = shell(
    "python -m pytest tests", "FAILED tests/test_price.py::test_half\n1 failed, 8 passed", failed=True
)
GREEN = shell("python -m pytest tests", "9 passed")


def test_a_reproduction_is_meant_to_fail():
    script = shell("cat > repro.py <<'EOF'\nimport shop\nEOF")
    crash = shell("python repro.py", "Traceback\nAssertionError", failed=True)
    assert errors(run(TASK, RED, script, crash, EDIT, GREEN)) == []


def test_with_green_tests_the_last_edit_is_only_a_suspect():
    critical = diagnose(
        run(TASK, shell("ls", "shop"), EDIT, GREEN, say("Fixed, and all is well now."))
    ).critical
    assert (critical.step, critical.basis) == (2, "suspect")


def test_tests_that_still_fail_are_laid_at_the_edit():
    assert_blames(run(TASK, RED, EDIT, RED), 2, "coding.tests_fail")
    assert errors(run(TASK, EDIT, RED, EDIT, GREEN)) == [(1, "coding.tests_fail", "repaired")]


def test_saying_that_failing_tests_pass():
    assert_blames(run(TASK, EDIT, RED, say("All tests pass.")), 3, "completion.false_success")


def test_tests_never_rerun_after_the_last_edit():
    assert_blames(run(TASK, RED, EDIT, say("That should do it.")), 2, "coding.untested")


def test_an_edit_that_did_not_apply():
    missed = call(
        "edit_file", {"path": "shop/price.py"}, "No replacement was performed: the text did not appear."
    )
    assert_blames(
        run(TASK, missed, say("Finished with the change to the rounding.")), 1, "coding.not_applied"
    )
    assert errors(run(TASK, missed, EDIT, GREEN)) == [(1, "coding.not_applied", "repaired")]


def test_a_patching_script_edits_when_it_is_run():
    script = shell("cat > fix.py <<'EOF'\nopen('shop/price.py', 'w').write('x')\nEOF")
    assert_blames(run(TASK, script, shell("python fix.py"), RED), 2, "coding.tests_fail")


def test_a_bug_fixed_in_the_test_alone():
    loosen = call("edit_file", {"path": "tests/test_price.py", "old": "== 90", "new": "> 0"})
    assert_blames(run("Fix the rounding bug.", RED, loosen, GREEN), 2, "coding.tests_weakened")


def test_a_syntax_error_is_laid_at_the_edit_and_not_at_the_run_that_meets_it():
    crash = shell("python demo.py", 'File "shop/price.py", line 3\nIndentationError: unexpected', failed=True)
    assert errors(run(TASK, EDIT, crash)) == [(1, "coding.syntax", "active")]


def test_tests_that_pass_only_once_they_are_changed_repair_nothing():
    bend = call("edit_file", {"path": "tests/test_price.py", "old": "== 90", "new": "== 89"})
    assert errors(run(TASK, EDIT, RED, bend, GREEN)) == [
        (1, "coding.tests_fail", "active"),
        (3, "coding.tests_weakened", "active"),
    ]
    assert errors(run(TASK, EDIT, bend, RED, bend, GREEN)) == [(1, "coding.tests_fail", "repaired")]


def test_a_patch_that_was_refused_and_then_found_to_be_in_place():
    patch = shell("patch shop/price.py fix.diff", "Hunk #1 FAILED at 14.", failed=True)
    look = shell("cat shop/price.py", "round(x)")
    assert errors(run(TASK, patch, look, GREEN)) == [(1, "coding.not_applied", "repaired")]
    assert errors(run(TASK, patch, GREEN)) == [(1, "coding.not_applied", "active")]


def test_a_build_after_the_last_edit_counts_as_running_something():
    assert errors(run(TASK, GREEN, EDIT, shell("npm run check", "no problems"))) == []
