"""The commonest causes of the chosen runs, and where they fall."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from trajdebug import ui
from trajdebug.patterns import BREAKDOWNS
from trajdebug.patterns.causes import describe_shares
from trajdebug.patterns.tables import Patterns
from trajdebug.text import count, one_line
from trajdebug.ui.patterns.parts import share_column, show_downloads

_SHOWN = "patterns-shown"
_STEP = 5


def show_overview(patterns: Patterns) -> None:
    shown = st.session_state.setdefault(_SHOWN, _STEP)
    ui.show_text(patterns.headline(shown), "strong")
    if caveat := patterns.caveat():
        ui.show_text(caveat, "muted")
    mistakes = patterns.mistakes(top=shown)
    for rank, mistake in enumerate(mistakes.to_dict("records"), 1):
        _show_mistake(rank, mistake, patterns)
    if len(patterns.mistakes(top=None)) > shown:
        st.button("Show more", on_click=st.session_state.update, args=[{_SHOWN: shown + _STEP}])
    if len(mistakes):
        _show_breakdowns(patterns)
        _show_fates(patterns.fates())
    show_downloads(
        {
            "Mistakes": partial(patterns.mistakes, top=None),
            "Runs": lambda: patterns.runs,
            **{f"By {label}": partial(patterns.breakdown, by) for by, label in BREAKDOWNS.items()},
            "Fates of errors": patterns.fates,
        }
    )


def _show_mistake(rank: int, mistake: dict[Hashable, Any], patterns: Patterns) -> None:
    has_step = not pd.isna(mistake["status"])
    words, examples = st.container(border=True).columns([2, 1], gap="medium")
    with words.container(gap="xsmall"):
        ui.show_sentence(
            f"#{rank} · {count(mistake['runs'], 'run')} · {mistake['what_went_wrong']}", "strong"
        )
        if mistake["advice"]:
            ui.show_sentence(f"Lesson: {mistake['advice']}")
        is_decided = has_step and mistake["status"] in ("approved", "contradicted", "retired")
        status = f" Its lesson is {mistake['status']}." if is_decided else ""
        ui.show_text(f"{describe_shares(mistake)}.{status}", "muted")
    causes = patterns.causes[patterns.causes["mistake"] == mistake["mistake"]]
    runs = causes.loc[causes["outcome"] != "passed", ["run", "step"]].merge(patterns.runs, on="run")
    runs = runs.assign(step=runs["step"].fillna(runs["steps"]), task_name=runs["task_name"].fillna(""))
    with examples.container(gap=None):
        for run in runs[runs["run"].isin(mistake["examples"])].to_dict("records"):
            name = one_line(ui.run_name(run["task_name"], run["file"]), 40)
            ui.step_link(
                run["run"], run["step"], f"{name}, step {run['step']} →" if has_step else f"{name} →"
            )
        if len(runs) > len(mistake["examples"]):
            label = f"All {len(runs):,} runs"
            if st.button(label, key=f"runs-of-{mistake['mistake']}", type="tertiary"):
                _list_runs(runs)


@st.dialog("Runs with this cause", width="large")
@ui.guarded()
def _list_runs(runs: pd.DataFrame) -> None:
    st.dataframe(
        runs[["summary", "file", "tags"]].assign(link=list(map(ui.step_url, runs["run"], runs["step"]))),
        hide_index=True,
        column_order=["link", "summary", "file", "tags"],
        column_config={"link": ui.link_column()},
    )


def _show_breakdowns(patterns: Patterns) -> None:
    varied = {by: table for by in BREAKDOWNS if (table := patterns.breakdown(by))["runs"].gt(0).sum() > 1}
    if varied:
        st.subheader("Where the critical errors fall")
    tables = st.container(horizontal=True)
    for by, table in varied.items():
        label = BREAKDOWNS[by]
        tables.dataframe(
            table[[by, "runs", "share"]],
            hide_index=True,
            width=360,
            height=200,
            column_config={by: label.capitalize(), "runs": "Runs", "share": share_column("Share")},
        )


def _show_fates(fates: pd.DataFrame) -> None:
    st.subheader("What became of all their errors")
    st.dataframe(
        fates,
        hide_index=True,
        column_config={
            "fate": "Fate",
            "errors": "Errors",
            "share": share_column("Share"),
            "meaning": "Meaning",
        },
    )
