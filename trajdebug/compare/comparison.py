"""Compares a run with passing runs, from the graphs to the divergence."""

from collections.abc import Sequence
from importlib.util import find_spec

from trajdebug.compare.actions import ActionGraph, action_graph
from trajdebug.compare.alignment import Alignment
from trajdebug.compare.divergence import find_divergence
from trajdebug.compare.records import Comparison
from trajdebug.config import Config
from trajdebug.ingest import Run, TrajdebugError

MOST_ACTIONS = 2500
"""Time grows with the cube of the number of actions, and memory with its square."""


def compare_runs(
    run: Run, references: Sequence[Run], *, config: Config | None = None, structure: bool = True
) -> Comparison:
    """Measure the distance from a run to the nearest of the passing runs, and find where they part.

    With ``structure`` off, dependencies are ignored and only the actions themselves are compared.
    """
    if not references:
        raise TrajdebugError(f"{_name(run)}: no passing run to compare it with")
    if not all(map(find_spec, ("scipy", "threadpoolctl"))):
        raise TrajdebugError("comparing runs needs SciPy; install it with: pip install 'trajdebug[compare]'")
    ours, *others = (_graph(each, config) for each in (run, *references))
    from trajdebug.compare.transport import transport

    alignments = [Alignment(ours, theirs, *transport(ours, theirs, structure=structure)) for theirs in others]
    alignments.sort(key=lambda alignment: alignment.distance)
    return Comparison(
        run=run.id,
        file=run.file,
        distance=alignments[0].distance,
        divergence=find_divergence(alignments),
        against=[alignment.to_match() for alignment in alignments],
        warnings=[
            f"{_name(each)} is marked as failed, not passed."
            for each in references
            if each.outcome == "failed"
        ],
    )


def divergence_hints(run: Run, references: Sequence[Run], *, config: Config | None = None) -> dict[int, str]:
    """The divergence in the form that ``diagnose`` takes as ``hints``. A run is never its own reference."""
    others = [reference for reference in references if reference.id != run.id]
    if not others or not run.steps:
        return {}
    divergence = compare_runs(run, others, config=config).divergence
    return {divergence.step: divergence.summary} if divergence and divergence.decisive else {}


def _graph(run: Run, config: Config | None) -> ActionGraph:
    if not run.steps:
        raise TrajdebugError(f"{_name(run)}: has no steps to compare")
    graph = action_graph(run, config)
    if (size := len(graph.actions) - 1) > MOST_ACTIONS:
        raise TrajdebugError(
            f"{_name(run)}: too long to compare: {size:,} calls and messages; the limit is {MOST_ACTIONS:,}"
        )
    return graph


def _name(run: Run) -> str:
    return run.file or run.id
