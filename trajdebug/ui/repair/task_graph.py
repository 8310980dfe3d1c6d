"""Draws the run as a task graph: a column for each stage, coloured by what the repair does to each step."""

from collections import defaultdict
from typing import Any

import streamlit as st

from trajdebug import ui
from trajdebug.ingest import Run
from trajdebug.repair import Repair
from trajdebug.repair.wording import parallelism, step_ranges, step_title
from trajdebug.text import count, one_line, terminal_safe

_STAGES_SHOWN = 28
_LANES_SHOWN = 10
_LANE_HEIGHT = 38
_FATES = {"Keep": "#687386", "Redo": "#b56f08", "Undo, then redo": "#d6453a"}
_SHAPES = ["circle", "square", "diamond"]

Mark = dict[str, Any]


def show_task_graph(run: Run, repair: Repair) -> None:
    st.subheader("Task graph")
    ui.show_text(f"{parallelism(repair.stages)} Point at a step to see all that it rests on.", "muted")
    first = _first_stage(repair)
    window = repair.stages[first : first + _STAGES_SHOWN]
    nodes = _nodes(run, repair, window, first)
    # A line that skips a stage would seem to touch the steps that it passes; the tooltip names those sources.
    edges = [
        {**nodes[source], "to_stage": nodes[target]["stage"], "to_lane": nodes[target]["lane"]}
        for source, target in repair.edges
        if source in nodes and target in nodes and nodes[target]["stage"] - nodes[source]["stage"] == 1
    ]
    st.vega_lite_chart(spec=_chart(list(nodes.values()), edges), width="stretch")
    if hidden := sum(map(len, window)) - len(nodes):
        ui.show_text(f"Not drawn: {count(hidden, 'step')} of the widest stages.", "muted")


def _first_stage(repair: Repair) -> int:
    """A long run is shown a part at a time, beginning around the step to repair."""
    last = len(repair.stages) - _STAGES_SHOWN
    if last <= 0:
        return 0
    critical = next((at for at, stage in enumerate(repair.stages) if repair.step in stage), 0)
    start = min(max(critical - _STAGES_SHOWN // 3, 0), last)
    return st.slider("First stage shown", 1, last + 1, start + 1, key=f"stage-{repair.run}-{repair.step}") - 1


def _nodes(run: Run, repair: Repair, window: list[list[int]], first: int) -> dict[int, Mark]:
    fates = dict.fromkeys(repair.redo, "Redo") | dict.fromkeys(repair.undo, "Undo, then redo")
    sources = defaultdict(list)
    for source, target in repair.edges:
        sources[target].append(source)
    focus = set(repair.redo[:1])
    for step in range(max(focus, default=0), 0, -1):
        focus.update(sources[step] if step in focus else ())
    focus.update(repair.redo)
    nodes: dict[int, Mark] = {}

    def place(step: int) -> tuple[bool, int]:
        """The steps to redo and those that lead to them go on top; others go near their sources."""
        lanes = (nodes[source]["lane"] for source in sources[step] if source in nodes)
        return step not in focus, min(lanes, default=_LANES_SHOWN)

    for number, stage in enumerate(window, first + 1):
        for lane, step in enumerate(sorted(stage, key=place)[:_LANES_SHOWN]):
            nodes[step] = {
                "step": step,
                "stage": number,
                "lane": lane,
                "fate": fates.get(step, "Keep"),
                "critical": step == repair.step,
                "rests on": one_line(step_ranges(sorted(sources[step]))),
                "does": terminal_safe(step_title(run.step(step))),
            }
    return nodes


def _chart(nodes: list[Mark], edges: list[Mark]) -> Mark:
    colour = {
        "field": "fate",
        "scale": {"domain": list(_FATES), "range": list(_FATES.values())},
        "legend": {"orient": "top", "title": None, "symbolSize": 140},
    }
    shape = {**colour, "scale": {"domain": list(_FATES), "range": _SHAPES}}
    tooltip = [
        {"field": field, "title": field.capitalize()} for field in ("step", "does", "rests on", "fate")
    ]
    lines = {"x2": {"field": "to_stage"}, "y2": {"field": "to_lane"}}
    layers = [
        (edges, {"type": "rule", "color": "#8a93a5", "opacity": 0.6}, lines),
        (
            [node for node in nodes if node["critical"]],
            {"type": "point", "size": 1500, "color": "#d6453a"},
            {},
        ),
        (
            nodes,
            {"type": "point", "filled": True, "size": 760, "opacity": 1},
            {"color": colour, "shape": shape, "tooltip": tooltip},
        ),
        (
            nodes,
            {"type": "text", "color": "white", "fontWeight": 600},
            {"text": {"field": "step"}, "tooltip": tooltip},
        ),
    ]
    return {
        "height": 110 + _LANE_HEIGHT * (max(node["lane"] for node in nodes) + 1),
        "description": "The task graph. The steps to keep, undo and redo are also listed above.",
        "encoding": {
            "x": {"field": "stage", "type": "ordinal", "axis": {"title": "Stage", "labelAngle": 0}},
            "y": {"field": "lane", "type": "ordinal", "axis": None},
        },
        "layer": [
            {"data": {"values": data}, "mark": mark, "encoding": more} for data, mark, more in layers if data
        ],
    }
