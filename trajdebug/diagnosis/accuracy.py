"""The measured accuracy of the ``rules`` engine, as shown beside its answers.

A test measures these again where the labelled runs are at hand. The method is in docs/accuracy.md.
"""

from trajdebug.diagnosis.records import Diagnosis

RUNS = 40
FIRST_CHOICE = 12
AMONG_THREE = 25
CONSTANT_GUESS = 11


def measured_accuracy(diagnosis: Diagnosis) -> str:
    """Empty where the answer rests on a failure, since the figures are for a log alone."""
    if diagnosis.failure:
        return ""
    return (
        f"From the log alone, on {RUNS} held-out public runs, the rules' first choice was the labelled step "
        f"{FIRST_CHOICE} times (a constant guess: {CONSTANT_GUESS}), "
        f"and one of their first three {AMONG_THREE} times."
    )
