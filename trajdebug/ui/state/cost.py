"""Charts of prompt tokens, by step and in total."""

from itertools import accumulate
from typing import Any

import streamlit as st

from trajdebug import ui
from trajdebug.analysis.cost import WINDOW_MESSAGES, ContextCost, context_cost
from trajdebug.ingest import Run
from trajdebug.state import wording

_POINTS = 600
_COLOURS = ["#2f5bd0", "#b56f08", "#2c8a5a"]


@st.cache_resource(max_entries=4, show_spinner=False)
def _cost(run_id: str, _run: Run) -> ContextCost:
    return context_cost(_run)


def show_context_cost(run: Run) -> None:
    st.subheader("Context cost")
    cost = _cost(run.id, run)
    if not cost.prompts:
        ui.show_text(wording.NO_PROMPTS, "muted")
        return
    ui.show_text(f"{wording.describe_total(cost)} {wording.describe_growth(cost)}")
    ui.show_text(wording.describe_projections(cost), "muted")
    projections = {
        f"{WINDOW_MESSAGES}-message window (projection)": [prompt.with_window for prompt in cost.prompts],
        "Bounded state (projection)": [prompt.with_state for prompt in cost.prompts],
    }
    series = {"This run": [prompt.tokens for prompt in cost.prompts]}
    series |= {name: sizes for name, sizes in projections.items() if sum(sizes) < cost.total}
    steps = [prompt.step for prompt in cost.prompts]
    totals = {name: list(accumulate(sizes)) for name, sizes in series.items()}
    charts = {"Prompt tokens by step": series, "Prompt tokens in total": totals}
    for column, (title, lines) in zip(st.columns(2, gap="large"), charts.items(), strict=True):
        column.vega_lite_chart(spec=_chart(title, steps, lines), width="stretch")
    _show_costliest(run, cost)


def _chart(title: str, steps: list[int], series: dict[str, list[int]]) -> dict[str, Any]:
    shown = sorted({*range(0, len(steps), -(-len(steps) // _POINTS)), len(steps) - 1})
    points = [
        {"step": steps[at], "tokens": sizes[at], "series": name}
        for name, sizes in series.items()
        for at in shown
    ]
    legend = {
        "orient": "bottom",
        "title": None,
        "labelLimit": 260,
        "direction": "vertical",
        "symbolType": "stroke",
    }
    return {
        "title": title,
        "height": 360,
        "data": {"values": points},
        "mark": {"type": "line", "point": {"size": 30} if len(steps) < 3 else "transparent"},
        "encoding": {
            "x": {
                "field": "step",
                "type": "quantitative",
                "title": "Step",
                "axis": {"tickMinStep": 1, "format": "d"},
                "scale": {"nice": False, "zero": False},
            },
            "y": {"field": "tokens", "type": "quantitative", "title": None},
            "color": {
                "field": "series",
                "scale": {"domain": list(series), "range": _COLOURS},
                "legend": legend,
            },
            "strokeDash": {
                "field": "series",
                "scale": {"domain": list(series), "range": [[1, 0], [6, 4], [2, 4]]},
                "legend": legend,
            },
            "tooltip": [{"field": "series"}, {"field": "step"}, {"field": "tokens", "format": ","}],
        },
    }


def _show_costliest(run: Run, cost: ContextCost) -> None:
    if not cost.costliest:
        return
    ui.show_text("Observations that cost most over the run (estimated)", "strong")
    rows = [
        {
            "Step": ui.step_url(run.id, found.step),
            "Source": found.source,
            "Tokens": found.tokens,
            "Prompts": found.prompts,
            "In all": found.total,
            "Text": found.excerpt,
        }
        for found in cost.costliest
    ]
    numbers = {name: st.column_config.NumberColumn(format="localized") for name in ("Tokens", "In all")}
    st.dataframe(rows, hide_index=True, column_config={"Step": ui.link_column(by_step=True), **numbers})
