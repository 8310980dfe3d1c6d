"""The answers of the rules, a model and a replay, side by side."""

import streamlit as st

from trajdebug.diagnosis import wording
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.standing import by_standing
from trajdebug.ingest import Run
from trajdebug.llm.budget import describe
from trajdebug.ui.links import step_link
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import show_quote, show_sentence, show_text


def compare_engines(run: Run) -> None:
    """Shows nothing until two engines have answered."""
    diagnoses = by_standing(get_store().diagnoses(run.id))
    if len(diagnoses) < 2:
        return
    steps = {found and found.step for found in map(wording.finding, diagnoses)}
    show_text(
        "The answers agree." if len(steps) == 1 else "The answers differ. The strongest grounds come first."
    )
    for column, diagnosis in zip(st.columns(len(diagnoses), border=True), diagnoses, strict=True):
        with column:
            _show_answer(diagnosis)


def _show_answer(diagnosis: Diagnosis) -> None:
    is_model = diagnosis.engine == "model"
    show_text(
        f"{diagnosis.model} ({diagnosis.profile} profile)" if is_model else diagnosis.engine.capitalize(),
        "strong",
    )
    if critical := wording.finding(diagnosis):
        step_link(diagnosis.run, critical.step, f"Step {critical.step}, by {critical.actor} →")
        show_sentence(critical.summary)
        relation = "What it conflicts with" if critical.basis == "evidence" else "Related"
        for caption, quote in (("What it did", critical.commitment), (relation, critical.reference)):
            if quote:
                show_quote(quote, caption)
        show_text(f"Grounds: {wording.standing(critical)}", "muted")
    else:
        show_text(wording.no_finding(diagnosis))
    if others := wording.worth_reading(diagnosis) or diagnosis.ranking[1:3]:
        steps = ", ".join(f"step {other.step}" for other in others)
        show_text(f"{'Runners-up' if critical else 'Worth reading'}: {steps}", "muted")
    if diagnosis.spending:
        show_text(f"Took {describe(diagnosis.spending)}.", "muted")
