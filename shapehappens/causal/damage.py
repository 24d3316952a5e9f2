"""Noise and ablation in a shape's subspace, each with controls that are as long as it is."""

from collections.abc import Sequence

import numpy as np

from ..manifolds import subspaces
from ..manifolds.ridge import centred

SMDS, RANDOM, TOP = "SMDS subspace", "random subspace", "top components"


def noises(
    subspace: subspaces.Subspace,
    fitted_on: np.ndarray,
    size: float,
    n: int,
    draws: int,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """Return the paper's noise at one size, and two random edits as long."""
    rng, (m, d) = np.random.default_rng(seed), subspace.weights.shape
    wanted = size * subspaces.typical_length(centred(fitted_on))
    sigma = wanted / float(np.linalg.norm(subspace.back["pseudo-inverse"]))
    noise = sigma * rng.normal(size=(n, m))
    own, random = subspace.move(noise), subspaces.random_edits(noise, np.eye(d), draws, rng)
    top = subspaces.principal_axes(fitted_on, max(m, subspaces.TOP_COMPONENTS))
    return {
        SMDS: own,
        RANDOM: subspaces.as_long_as(random, own),
        TOP: subspaces.as_long_as(subspaces.random_edits(noise, top, draws, rng), own),
    }


def ablations(
    subspace: subspaces.Subspace,
    fitted_on: np.ndarray,
    states: np.ndarray,
    draws: int,
    seed: int = 1,
) -> dict[str, np.ndarray]:
    """Return the edits that move states to the shape's centre, and two random ones as long."""
    rng, (m, d) = np.random.default_rng(seed), subspace.weights.shape
    removal, noise = subspace.ablation(states), rng.normal(size=(len(states), m))
    top = subspaces.random_edits(noise, subspaces.principal_axes(fitted_on), draws, rng)
    random = subspaces.random_edits(noise, np.eye(d), draws, rng)
    return {
        SMDS: removal,
        RANDOM: subspaces.as_long_as(random, removal),
        TOP: subspaces.as_long_as(top, removal),
    }


def dealt(per_draw: Sequence[np.ndarray]) -> np.ndarray:
    """Give row i its edit from draw i % draws, so that one run meets every draw."""
    return np.stack([per_draw[row % len(per_draw)][row] for row in range(len(per_draw[0]))])
