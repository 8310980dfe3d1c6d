"""Unbalanced fused Gromov-Wasserstein transport between two action graphs.

Needs the ``compare`` extra, and is slow to import: load it only when a comparison is asked for.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import shortest_path
from threadpoolctl import ThreadpoolController

from trajdebug.compare.actions import Action, ActionGraph
from trajdebug.compare.arguments import words
from trajdebug.compare.coupling import Coarse, Matrix, Space, solve

# Mass: what a run changes counts for far more than how it looked things up or what it said on the way.
_DECISIVE_MASS, _CALL_MASS, _MESSAGE_MASS = 1.0, 0.03, 0.01
# Cost of matching two actions: 1 for different tools; for one tool, from the floor up as arguments differ.
_CHANGED_FLOOR, _CHANGED_CEILING, _WORDING_COST = 0.45, 0.85, 0.1
_THREADS = ThreadpoolController()
_INDEX = re.compile(r"\[\d+\]")


class Transport(NamedTuple):
    distance: float
    pairs: dict[int, int]
    """The actions of the run that the coupling matches, each with its partner."""


def transport(run: ActionGraph, reference: ActionGraph, *, structure: bool = True) -> Transport:
    costs = _attribute_costs(run.actions, reference.actions)
    ours, theirs = _masses(run.actions), _masses(reference.actions)
    scale = (ours.sum() + theirs.sum()) / 2
    ours, theirs = ours / scale, theirs / scale
    shapes = [_closeness(graph) * structure for graph in (run, reference)]
    rows, columns = linear_sum_assignment(_seed_costs(costs, run, reference, structure))
    if _is_isomorphism(rows, columns, costs, shapes) and np.allclose(ours[rows], theirs[columns]):
        return Transport(0.0, dict(zip(rows.tolist(), columns.tolist(), strict=True)))
    # The problem is not convex, so start at the best one-to-one match, blurred enough for mass to move.
    start = 0.05 / len(ours) * (1 - costs) ** 2 + 1e-9
    start[rows, columns] += 1
    start *= np.outer(np.sqrt(ours), np.sqrt(theirs))
    # Rounds after the first change little, so long runs get fewer.
    rounds = int(np.clip(2_000_000 // costs.size, 1, 8))
    # On small matrices, threads that wait for each other on a busy machine cost many times the work itself.
    with _THREADS.limit(limits=1 if rounds > 1 else None):
        coupling, distance = solve(Space(ours, shapes[0]), Space(theirs, shapes[1]), costs, start, rounds)
    coupling /= np.outer(np.sqrt(ours), np.sqrt(theirs))
    return Transport(distance, _pairs(coupling, costs))


def _masses(actions: list[Action]) -> Matrix:
    masses = np.array(
        [_DECISIVE_MASS if a.decisive else _MESSAGE_MASS if a.is_message else _CALL_MASS for a in actions]
    )
    masses[0] = _DECISIVE_MASS  # the shared task keeps two runs that only look things up close together
    return masses


def _attribute_costs(ours: list[Action], theirs: list[Action]) -> Matrix:
    same_kind = _equal([a.kind for a in ours], [a.kind for a in theirs])
    same_act = _equal([a.identity for a in ours], [a.identity for a in theirs])
    costs = _jaccard([_terms(a) for a in ours], [_terms(a) for a in theirs])
    costs = np.where(same_kind, _CHANGED_FLOOR + (_CHANGED_CEILING - _CHANGED_FLOOR) * costs, 1.0)
    reworded = _jaccard([words(a.wording) for a in ours], [words(a.wording) for a in theirs])
    # An answer has no arguments to speak of: its wording is what the run delivers.
    reworded *= [[_CHANGED_FLOOR if a.is_message and a.decisive else _WORDING_COST] for a in ours]
    return np.where(same_act, reworded, costs)


def _terms(action: Action) -> list[str]:
    named = [f"{_INDEX.sub('', path)}={value}" for path, value in action.arguments.items()]
    return [*named, *action.resources, *words(" ".join(action.arguments.values()))]


def _equal(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> NDArray[np.bool_]:
    codes: dict[Hashable, int] = {}
    left, right = ([codes.setdefault(key, len(codes)) for key in keys] for keys in (ours, theirs))
    return np.asarray(np.equal.outer(left, right))


def _jaccard(ours: Sequence[Iterable[str]], theirs: Sequence[Iterable[str]]) -> Matrix:
    """The Jaccard distance of each pair of term sets."""
    codes: dict[str, int] = {}
    coded = [{codes.setdefault(term, len(codes)) for term in terms} for terms in (*ours, *theirs)]
    sizes = np.array([len(terms) for terms in coded], np.int32)
    columns = [code for terms in coded for code in terms]
    table = csr_matrix(
        (np.ones(len(columns), np.int32), columns, np.r_[0, sizes.cumsum()]), (len(coded), len(codes) + 1)
    )
    shared = (table[: len(ours)] @ table[len(ours) :].T).toarray()
    union = np.add.outer(sizes[: len(ours)], sizes[len(ours) :]) - shared
    return np.asarray((union - shared) / np.maximum(union, 1))


def _closeness(graph: ActionGraph) -> Coarse:
    """One over the length of the shortest chain by which an action rests on another; 0 without one."""
    size = len(graph.actions)
    sources, targets = np.array(sorted(graph.edges), dtype=np.int32).reshape(-1, 2).T
    hops = shortest_path(csr_matrix((np.ones(len(sources)), (sources, targets)), (size, size)), "D")
    np.fill_diagonal(hops, np.inf)
    return np.asarray(1 / hops, dtype=np.float32)


def _seed_costs(costs: Matrix, run: ActionGraph, reference: ActionGraph, structure: bool) -> Matrix:
    """Break ties between like actions by their place in the graph, then by their place in the run."""
    order = np.subtract.outer(*(np.linspace(0, 1, size) for size in costs.shape)) ** 2
    palette: dict[Hashable, int] = {}
    elsewhere = ~_equal(_colours(run, palette), _colours(reference, palette)) if structure else 0
    return np.asarray(np.where(costs < 1, costs + 0.01 * elsewhere + 0.001 * order, 1.0))


def _colours(graph: ActionGraph, palette: dict[Hashable, int], rounds: int = 4) -> list[int]:
    """Weisfeiler-Lehman labels: equal for like actions with like surroundings."""
    colours = [palette.setdefault(action.identity, len(palette)) for action in graph.actions]
    for _ in range(rounds):
        around: list[list[int]] = [[] for _ in colours]
        for source, target in graph.edges:
            around[source].append(colours[target])
            around[target].append(~colours[source])
        colours = [
            palette.setdefault((colour, *sorted(near)), len(palette))
            for colour, near in zip(colours, around, strict=True)
        ]
    return colours


def _is_isomorphism(
    rows: NDArray[np.intp], columns: NDArray[np.intp], costs: Matrix, shapes: list[Coarse]
) -> bool:
    ours, theirs = shapes
    return (
        ours.shape == theirs.shape
        and not costs[rows, columns].any()
        and np.array_equal(ours, theirs[np.ix_(columns, columns)])
    )


def _pairs(shares: Matrix, costs: Matrix) -> dict[int, int]:
    """Read the soft coupling as a one-to-one match. Like actions are matched first; unlike tools never."""
    affinity = np.where(costs < 1, shares + (1 - costs) + (costs <= _WORDING_COST), 0)
    rows, columns = linear_sum_assignment(affinity, maximize=True)
    return {
        int(row): int(column) for row, column in zip(rows, columns, strict=True) if costs[row, column] < 1
    }
