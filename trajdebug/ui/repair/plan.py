"""The step to repair from, the guidance, and what to keep, undo and redo."""

import streamlit as st

from trajdebug import ui
from trajdebug.diagnosis.wording import finding
from trajdebug.ingest import Run
from trajdebug.llm import ModelJob
from trajdebug.repair import Repair
from trajdebug.repair.advice import ask_for_advice
from trajdebug.repair.wording import NO_FINDING, savings, step_ranges, step_title
from trajdebug.text import terminal_safe
from trajdebug.ui.model import current_settings

_MOST_CHANGES = 8


def choose_step(
    selection: ui.Selection, label: str = "Repair from", *, turns_only: bool = False
) -> int | None:
    """The critical step unless the user picks another. The diagnosis's other candidates come first."""
    run = selection.run
    offered = dict.fromkeys(step.step for step in run.steps if step.role == "agent" or not turns_only)
    ranked = [candidate.step for candidate in selection.diagnosis.ranking if candidate.step in offered]
    notes = dict.fromkeys(ranked, " (worth reading)")
    if critical := finding(selection.diagnosis):
        notes = dict.fromkeys(ranked, " (candidate)") | {critical.step: " (critical)"}
    return st.selectbox(
        label,
        list(dict.fromkeys([*ranked, *offered])),
        index=0 if ranked else None,
        format_func=lambda step: terminal_safe(
            f"Step {step}{notes.get(step, '')}: {step_title(run.step(step))}"
        ),
        placeholder="Choose a step",
        key=f"{label}-{run.id}-{ranked[:1]}",
    )


def show_guidance(repair: Repair) -> None:
    st.subheader("Guidance for a retry")
    if repair.grounds == "position":
        ui.notice(NO_FINDING)
    elif repair.basis == "suspect" and repair.grounds not in ("correction", "replay"):
        ui.show_text("No error was proved at this step. Read it before you pass the guidance on.", "muted")
    st.code(terminal_safe(repair.guidance), language=None, wrap_lines=True)


def reveals_expected(run: Run) -> bool:
    return bool(st.session_state.get(f"reveal-{run.id}"))


def offer_to_reveal(run: Run) -> None:
    st.checkbox(
        "Let the guidance give away what was expected",
        key=f"reveal-{run.id}",
        help="The expected answer, hidden tests and what passing runs did are left out, "
        "since they would spoil a benchmark.",
    )


def model_advice(run: Run, step: int | None) -> str:
    """What a model advised for this step, if the user has asked one."""
    return str(st.session_state.get(f"advice-{run.id}-{step}", ""))


def offer_model_advice(selection: ui.Selection, step: int) -> None:
    run, settings = selection.run, current_settings()
    if settings is None:
        ui.page_link("model", "Choose a model for sharper advice →", run.id)
    elif model_advice(run, step):
        ui.show_text("The line “This time” was written by a model. The quotes are the log's own.", "muted")
    elif st.button(
        ui.literal(f"Ask {settings.title} for sharper advice"),
        help="Sends the task and the steps around this one, with secrets masked.",
    ):
        with ui.guarded(), st.spinner("Asking the model"):
            job = ModelJob(settings, store=ui.get_store())
            st.session_state[f"advice-{run.id}-{step}"] = ask_for_advice(job, run, selection.diagnosis, step)
            st.rerun()


def show_plan(repair: Repair) -> None:
    st.subheader("Keep, undo, redo")
    ui.show_text(f"Keep: {step_ranges(repair.keep)}", "strong")
    ui.show_text(savings(repair), "muted")
    ui.show_text(
        f"Undo first: {step_ranges(repair.undo) if repair.undo else 'nothing irreversible'}", "strong"
    )
    irreversible = [f"{change.step}: {change.action}" for change in repair.changes if change.irreversible]
    if irreversible:
        with st.container(height=200 if len(irreversible) > _MOST_CHANGES else "content", border=False):
            ui.show_text("\n".join(irreversible), "code")
    ui.show_text(f"Redo: {step_ranges(repair.redo)}", "strong")
    raised = f", raised to {repair.scope.title}" if repair.scope else ""
    ui.show_text(f"Step {repair.step} and what rests on it{raised}.", "muted")
    ui.step_link(repair.run, repair.step or 1, f"Read step {repair.step} →")
