"""The model's answer beside the rules'."""

import streamlit as st

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.standing import by_standing
from trajdebug.ingest import Run
from trajdebug.llm.budget import describe
from trajdebug.ui.links import step_link
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import show_quote, show_text


def compare_engines(run: Run) -> None:
    """Shows nothing until both engines have answered."""
    diagnoses = by_standing(get_store().diagnoses(run.id))
    if len(diagnoses) < 2:
        return
    steps = {diagnosis.critical.step if diagnosis.critical else None for diagnosis in diagnoses}
    disagree = "The model and the rules disagree. The first answer has the stronger grounds, so it stands."
    show_text("The model and the rules agree." if len(steps) == 1 else disagree)
    for column, diagnosis in zip(st.columns(len(diagnoses), border=True), diagnoses, strict=True):
        with column:
            _show_answer(diagnosis)


def _show_answer(diagnosis: Diagnosis) -> None:
    show_text(f"{diagnosis.model} ({diagnosis.profile} profile)" if diagnosis.model else "Rules", "strong")
    if critical := diagnosis.critical:
        basis = "proved by quotes" if critical.basis == "evidence" else "unproven"
        label = f"Step {critical.step} · {critical.actor} · {critical.confidence:.0%}, {basis} →"
        step_link(diagnosis.run, critical.step, label)
        show_text(critical.summary)
        for caption, quote in (("What it did", critical.commitment), ("Conflicts with", critical.reference)):
            if quote:
                show_quote(quote, caption)
    else:
        show_text("Names no step.")
    if others := diagnosis.ranking[1:3]:
        show_text(
            "Next: " + ", ".join(f"step {other.step} ({other.confidence:.0%})" for other in others), "muted"
        )
    if diagnosis.spending:
        show_text(f"Took {describe(diagnosis.spending)}.", "muted")
