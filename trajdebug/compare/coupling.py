"""Solves unbalanced fused Gromov-Wasserstein transport, without entropic smoothing.

The outer loop alternates between two couplings (Thual et al., 2022, arXiv 2206.09398). Each is improved by
multiplicative updates (Chapel et al., 2021, arXiv 2106.04145), in place, since long runs make large matrices.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div, rel_entr

Matrix = NDArray[np.float64]
Coarse = NDArray[np.float32]
"""Single precision halves the time of the matrix products, which is most of all the time."""

_MARGINAL_WEIGHT = 0.5
_UPDATES = 25
_SETTLED = 1e-6


class Space(NamedTuple):
    """One of the two graphs."""

    masses: Matrix
    closeness: Coarse

    def reversed(self) -> "Space":
        return Space(self.masses, self.closeness.T)


def solve(ours: Space, theirs: Space, costs: Matrix, start: Matrix, rounds: int) -> tuple[Matrix, float]:
    """The coupling, made in ``start``, and its cost as a share of the cost of moving nothing."""
    coupling, partner = start, start.copy()
    for _ in range(rounds):
        before = coupling.copy() if rounds > 1 else 0.0
        _improve(partner, coupling, ours.reversed(), theirs.reversed(), costs)
        paid = _improve(coupling, partner, ours, theirs, costs)
        if rounds > 1 and np.abs(coupling - before).sum() < _SETTLED:
            break
    cost = paid + np.vdot(partner, costs)
    for axis, space in ((1, ours), (0, theirs)):
        cost += _MARGINAL_WEIGHT * _joint_divergence(coupling.sum(axis), partner.sum(axis), space.masses)
    moving_nothing = _MARGINAL_WEIGHT * (ours.masses.sum() ** 2 + theirs.masses.sum() ** 2)
    return coupling, float(np.clip(cost / moving_nothing, 0, 1))


def _prices(fixed: Matrix, ours: Space, theirs: Space, costs: Matrix) -> Coarse:
    """What it costs to match each pair: their attributes, and how far it distorts the fixed coupling."""
    prices = ours.closeness @ fixed.astype(np.float32) @ theirs.closeness.T
    prices *= -2
    prices += (ours.closeness**2 @ fixed.sum(1).astype(np.float32))[:, None]
    prices += theirs.closeness**2 @ fixed.sum(0).astype(np.float32)
    prices += costs
    return prices


def _improve(coupling: Matrix, fixed: Matrix, ours: Space, theirs: Space, costs: Matrix) -> float:
    """Returns what the improved coupling costs at the prices that the fixed one sets."""
    mass = fixed.sum()
    imbalance = rel_entr(fixed.sum(1), ours.masses).sum() + rel_entr(fixed.sum(0), theirs.masses).sum()
    prices = _prices(fixed, ours, theirs, costs)
    kernel = np.add(prices, _MARGINAL_WEIGHT * imbalance, dtype=np.float64)
    kernel /= -2 * _MARGINAL_WEIGHT * mass
    np.exp(kernel, out=kernel)
    for _ in range(_UPDATES):
        rows, columns = (np.maximum(coupling.sum(axis), 1e-30) for axis in (1, 0))
        coupling *= kernel
        coupling *= np.sqrt(ours.masses / rows)[:, None]
        coupling *= np.sqrt(theirs.masses / columns)
    coupling *= np.sqrt(mass / coupling.sum())
    return float(np.einsum("ij,ij->", coupling, prices))


def _joint_divergence(first: Matrix, second: Matrix, masses: Matrix) -> float:
    """The Kullback-Leibler divergence of the product of two marginals from that of the masses."""
    apart = second.sum() * kl_div(first, masses).sum() + first.sum() * kl_div(second, masses).sum()
    return float(apart + (first.sum() - masses.sum()) * (second.sum() - masses.sum()))
