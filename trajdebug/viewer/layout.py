"""Gives each node of a lifecycle graph a fixed place: time runs left to right, and each kind has its rows."""

from collections import defaultdict
from math import isqrt
from typing import TYPE_CHECKING, Any

from trajdebug.diagnosis.records import STATE_MEANINGS

if TYPE_CHECKING:
    from trajdebug.viewer.lifecycle import Graph

COLUMN = 215
ROW = 70
_ROOMY_ADVANCE = 80
_TIGHT_ADVANCE = 14
_WIDEST_ROOMY = 6 * COLUMN
_EVIDENCE_ROWS = {"reference": 0, "trigger": 1, "repair": 1}


def place_nodes(graph: "Graph") -> None:
    """Set ``x`` and ``y``. Later steps lie further right, and nodes shown together never overlap.

    Only one instance's evidence is shown at a time. The columns make room for it all the same while the graph
    fits a window; after that it is pushed aside within its own row.
    """
    # Nodes keep their order within a step, but the end comes last.
    nodes = sorted(graph.nodes.values(), key=lambda node: (node["step"], node["group"] == "end"))
    instances = [node for node in nodes if node["group"] in STATE_MEANINGS]
    instance_rows = isqrt(len(instances))
    for index, node in enumerate(instances):
        node["y"] = ROW * (len(set(_EVIDENCE_ROWS.values())) + index % instance_rows)
    by_step = defaultdict(list)
    for node in nodes:
        node.setdefault("y", ROW * _EVIDENCE_ROWS.get(node["group"], 2 + instance_rows))
        by_step[node["step"]].append(node)
    _place_columns(by_step, roomy=True)
    if max(node["x"] for node in nodes) > _WIDEST_ROOMY:
        _place_columns(by_step, roomy=False)


def _place_columns(by_step: dict[int, list[dict[str, Any]]], *, roomy: bool) -> None:
    free_from: dict[tuple[int, str], int] = defaultdict(int)
    advance = _ROOMY_ADVANCE if roomy else _TIGHT_ADVANCE
    x = -advance
    for together in by_step.values():
        rows = [(node["y"], node.get("owner", "")) for node in together]
        if taken := [free_from[row] for row in rows if roomy or not row[1]]:
            x = max(x + advance, *taken)
        for node, row in zip(together, rows, strict=True):
            node["x"] = max(x, free_from[row])
            free_from[row] = node["x"] + COLUMN
        x = max([x, *(node["x"] for node in together if roomy or not node.get("owner"))])
