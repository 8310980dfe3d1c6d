"""What to tell the agent, and what to keep, undo and redo."""

import streamlit as st

from trajdebug import ui
from trajdebug.config import load_config
from trajdebug.repair import plan_repair
from trajdebug.ui import repair as sections


def render() -> None:
    selection = ui.select_run("Repair", "What to tell the agent, and the smallest part of the run to redo.")
    run = selection.run
    if not run.steps:
        ui.empty_state("This run has no steps", "There is nothing to keep or redo: start the task over.")
        return
    ui.name_other_answers(selection)
    step = sections.choose_step(selection)
    # Laid out in reading order, but filled as needed: the guidance includes the way out.
    answer, graph, retry, search = (st.container() for _ in range(4))
    with search.expander("A way out of the broken state"):
        way_out = sections.ask_for_way_out(run)
    advice = sections.model_advice(run, step)
    repair = plan_repair(
        run,
        selection.diagnosis,
        step=step,
        config=load_config(),
        advice=advice,
        way_out=way_out,
        reveal_expected=sections.reveals_expected(run),
    )
    with graph:
        sections.show_task_graph(run, repair)
    if repair.step is None:
        with answer:
            ui.notice(" ".join([*repair.warnings, "To repair from a step all the same, choose it above."]))
            sections.show_retries(run.id)
        return
    guidance, plan = answer.columns([3, 2], gap="large")
    with guidance:
        sections.show_guidance(repair)
        sections.offer_to_reveal(run)
        sections.offer_model_advice(selection, repair.step)
    with plan:
        sections.show_plan(repair)
    with retry:
        sections.show_retry_tools(selection, repair)
        sections.show_retries(run.id)
