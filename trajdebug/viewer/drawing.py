"""Turns lifecycle graphs into the nodes and edges that vis-network draws."""

from typing import TYPE_CHECKING

from pyvis.network import Network

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.text import one_line, terminal_safe
from trajdebug.viewer.data import Data
from trajdebug.viewer.layout import place_nodes
from trajdebug.viewer.lifecycle import by_importance, lifecycle_graph, near_chain

if TYPE_CHECKING:
    from trajdebug.viewer.lifecycle import Graph

MOST_INSTANCES = 300


def graph_data(run: Run, diagnosis: Diagnosis) -> Data:
    """Two drawings: the critical ``chain``, and ``all`` instances, or the gravest if there are too many."""
    scopes = {
        "chain": near_chain(diagnosis),
        "all": by_importance(diagnosis, diagnosis.instances)[:MOST_INSTANCES],
    }
    drawings = {}
    for scope, instances in scopes.items():
        graph = lifecycle_graph(run, diagnosis, instances)
        place_nodes(graph)
        drawings[scope] = {**_draw(graph), "instances": len(instances)}
    return drawings


def _draw(graph: "Graph") -> Data:
    network = Network(directed=True)
    for name, node in graph.nodes.items():
        network.add_node(
            name,
            label=terminal_safe(one_line(node["heading"], 60)),
            words=terminal_safe(one_line(node["words"], 120)),
            title=terminal_safe(one_line(node.get("title") or node["words"], 400)),
            shape="box",
            quote=node["quote"].model_dump() if node.get("quote") else None,
            **{key: node.get(key) for key in ("group", "step", "owner", "x", "y")},
        )
    for source, target, edge in graph.edges(data=True):
        network.add_edge(source, target, **edge)
    return {"nodes": network.nodes, "edges": network.edges}
