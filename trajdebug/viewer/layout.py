"""Gives each node of a lifecycle graph a fixed place: time runs left to right, and each kind has its rows."""

from collections import defaultdict
from typing import TYPE_CHECKING

from trajdebug.diagnosis.records import STATE_MEANINGS

if TYPE_CHECKING:
    from trajdebug.viewer.lifecycle import Graph

COLUMN = 215
ROW = 70
_ROOMY_ADVANCE = 80
_TIGHT_ADVANCE = 14
_MOST_INSTANCE_ROWS = 4
_INSTANCES_A_ROW = 5
_EVIDENCE_ROWS = {"reference": 0, "trigger": 1, "repair": 1}


def place_nodes(graph: "Graph", *, roomy: bool) -> None:
    """Set ``x`` and ``y``. Later steps lie further right, and nodes shown together never overlap.

    Only one instance's evidence is shown at a time. With ``roomy`` the columns make room for it all the same;
    without, it is pushed aside within its own row, which keeps a graph of many instances compact.
    """
    # Nodes keep their order within a step, but the end comes last.
    nodes = sorted(graph.nodes.values(), key=lambda node: (node["step"], node["group"] == "end"))
    instances = [node for node in nodes if node["group"] in STATE_MEANINGS]
    instance_rows = min(_MOST_INSTANCE_ROWS, -(-len(instances) // _INSTANCES_A_ROW))
    for index, node in enumerate(instances):
        node["y"] = ROW * (len(set(_EVIDENCE_ROWS.values())) + index % instance_rows)
    by_step = defaultdict(list)
    for node in nodes:
        node.setdefault("y", ROW * _EVIDENCE_ROWS.get(node["group"], 2 + instance_rows))
        by_step[node["step"]].append(node)

    free_from: dict[tuple[int, str], int] = defaultdict(int)
    advance = _ROOMY_ADVANCE if roomy else _TIGHT_ADVANCE
    x = -advance
    for together in by_step.values():
        rows = [(node["y"], node.get("owner", "")) for node in together]
        x = max([x + advance, *(free_from[row] for row in rows if roomy or not row[1])])
        for node, row in zip(together, rows, strict=True):
            node["x"] = max(x, free_from[row])
            free_from[row] = node["x"] + COLUMN
        x = max([x, *(node["x"] for node in together if roomy or not node.get("owner"))])
