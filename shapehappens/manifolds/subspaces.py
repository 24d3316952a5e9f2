"""Edits to activations that are defined by a manifold."""

from typing import Literal

import numpy as np

from .._support.arrays import as_array
from .ridge import Alpha, centred, fit_weights

Route = Literal["pseudo-inverse", "least squares"]


def harmonics(angles: np.ndarray, count: int) -> np.ndarray:
    """Return ``[n, 2 count]``: the cosine and sine of each angle, of twice it, and so on.

    The n `angles` are in radians, and `count` is the highest multiple.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> sh.harmonics(np.array([0, np.pi / 2]), 2).round().astype(int)
    array([[ 1,  0,  1,  0],
           [ 0,  1, -1,  0]])
    """
    multiples = np.outer(as_array(angles), np.arange(1, count + 1))
    return np.stack([np.cos(multiples), np.sin(multiples)], axis=2).reshape(len(angles), -1)


class Subspace:
    """The SMDS map from activations to ideal points, with two ways back.

    Parameters
    ----------
    X : array of shape (n, d)
        The activations at one layer.
    points : array of shape (n, m)
        Where each row should land.
    alpha : float or "auto"
        As for `SMDS`.

    Attributes
    ----------
    weights : ndarray of shape (m, d)
        The map W.
    back : dict of ndarray of shape (m, d)
        What to add to a state for a unit step along each axis. The "pseudo-inverse" W⁺ is the
        shortest change that moves the reading that far. "least squares" is how the states
        themselves differ between points that far apart.
    rank : int
        The dimensions that W really has. Rows of zeros add none.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> rng = np.random.default_rng(0)
    >>> circle = sh.harmonics(rng.uniform(0, 2 * np.pi, 100), 1)
    >>> X = circle @ rng.normal(size=(2, 20)) + 0.1 * rng.normal(size=(100, 20))
    >>> subspace = sh.Subspace(X, circle)
    >>> np.allclose(subspace.read(X + subspace.ablation(X)), circle.mean(axis=0))
    True
    """

    def __init__(self, X: np.ndarray, points: np.ndarray, alpha: Alpha = "auto") -> None:
        X, points = _one_layer(X), as_array(points)
        self._mean, self._centre = X.mean(axis=0, dtype=np.float64), points.mean(axis=0)
        states, targets = centred(X), centred(points)
        self.weights = fit_weights(states, targets, alpha)
        self.rank = int(np.linalg.matrix_rank(self.weights, rtol=1e-6))
        self.back: dict[Route, np.ndarray] = {
            "pseudo-inverse": np.linalg.pinv(self.weights, rtol=1e-6).T,
            "least squares": np.linalg.lstsq(targets, states)[0],
        }

    def read(self, X: np.ndarray) -> np.ndarray:
        """Return where states `X` land, in the frame of the ideal points."""
        return np.asarray((as_array(X) - self._mean) @ self.weights.T + self._centre)

    def move(self, steps: np.ndarray, route: Route = "pseudo-inverse") -> np.ndarray:
        """Return the edits ``[n, d]`` for `steps`, ``[n, m]``, in the frame of the ideal points.

        `route` is a key of `back`.
        """
        return np.asarray(as_array(steps) @ self.back[route])

    def ablation(self, X: np.ndarray) -> np.ndarray:
        """Return the edits that give every state in `X` the mean's position in the subspace."""
        return self.move(self._centre - self.read(X))


def _one_layer(X: np.ndarray) -> np.ndarray:
    if (states := as_array(X)).ndim != 2:
        raise ValueError(f"X must be one layer, of shape [n, d], not {list(states.shape)}.")
    return states
