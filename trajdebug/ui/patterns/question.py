"""One question about each of the chosen runs, answered by a model."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from trajdebug import ui
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.budget import describe
from trajdebug.patterns.asking import Survey, describe_answers
from trajdebug.store import RunFilter, Store
from trajdebug.text import count, terminal_safe
from trajdebug.ui.model.routes import choose_route
from trajdebug.ui.model.tasks import Task, follow, offer_to_send
from trajdebug.ui.patterns.parts import show_downloads

_ASKED = "question-across-runs"


def show_question(store: Store, where: RunFilter) -> None:
    if _ASKED in st.session_state:
        _show_answers(*st.session_state[_ASKED])
        return
    words, tagged, capped = st.columns([6, 2, 2])
    asked = words.text_input(
        "A question with a yes or a no", placeholder="Did the agent ever edit the tests?"
    )
    tag = tagged.text_input("Tag each yes with", placeholder="edits-tests").strip()
    cap = capped.number_input("Stop at this many tokens", 1000, value=1_000_000, step=100_000)
    route, run_ids = choose_route(), store.run_ids(where)[::-1]
    if not isinstance(route, ModelSettings) or not asked.strip() or not run_ids:
        return
    survey = Survey(store, ModelJob(replace(route, max_tokens=cap), store=store), asked, run_ids)
    with st.spinner("Working out the estimate…"):
        spending = survey.estimate()
    if offer_to_send(survey.job, count(len(run_ids), "run"), spending, "Ask", route=route):
        st.session_state[_ASKED] = survey, Task(survey.job, partial(survey.answers, tag))
        st.rerun()


def _show_answers(survey: Survey, task: Task) -> None:
    ui.show_text(survey.asked, "strong")
    if not task.finished:
        follow(task)
        return
    if error := task.error or next(iter(survey.stopped), None):
        ui.notice(f"Asking stopped: {error}", "warning")
    st.button("Ask another question", on_click=st.session_state.pop, args=(_ASKED, None))
    if not task.error:
        table: pd.DataFrame = task.result
        ui.show_text(f"{describe_answers(table)} Used: {describe(survey.job.spent)}.")
        shown = table.fillna({"step": 1, "quote": ""}).sort_values("answer", ascending=False)
        st.dataframe(
            shown[["answer", "outcome", "quote", "reason", "file"]]
            .map(terminal_safe)
            .assign(link=list(map(ui.step_url, shown["run"], shown["step"]))),
            hide_index=True,
            column_order=["link", "answer", "outcome", "quote", "reason", "file"],
            column_config={"link": ui.link_column()},
        )
        show_downloads({"Answers": table.copy})
