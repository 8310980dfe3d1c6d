"""The measured accuracy of the ``rules`` engine, as shown beside its answers.

A test measures these again where the labelled runs are at hand. The method is in docs/accuracy.md.
"""

RUNS = 40
FIRST_CHOICE = 12
AMONG_THREE = 25


def measured_accuracy() -> str:
    return (
        f"On {RUNS} public runs never used in development, the rules' first choice was the labelled step "
        f"in {FIRST_CHOICE / RUNS:.0%}, and one of their first three in {AMONG_THREE / RUNS:.0%}."
    )
