"""Synthetic activations that hold a known shape, to try a method where the truth is known."""

import numpy as np

from ..labels.columns import read_labels
from .layout import Layout
from .shapes import ShapeLike, as_shape


def draw_labels(shape: str, n: int, rng: np.random.Generator) -> np.ndarray:
    """Draw labels that cover the named shape evenly.

    Numbers run from 1 to 100, so that every shape of the paper is a possible rival.
    """
    if shape == "cluster":
        return rng.integers(1, 5, n)
    if as_shape(shape).n_columns == 2:
        return np.column_stack(
            [np.degrees(np.arcsin(rng.uniform(-1, 1, n))), rng.uniform(-180, 180, n)]
        )
    return 100 ** rng.uniform(0, 1, n) if shape.startswith("log_") else rng.uniform(1, 100, n)


def plant(
    shape: ShapeLike, y: np.ndarray, d: int, noise: float, rng: np.random.Generator
) -> np.ndarray:
    """Return ``[n, d]``: the shape in a random subspace, plus Gaussian noise in every dimension.

    Parameters
    ----------
    shape : Shape, str or callable
        As for `SMDS`. It is scaled to a total variance of 1.
    y : array of n labels
        Each row's place on the shape.
    d : int
        The number of dimensions.
    noise : float
        The standard deviation in each dimension.
    rng : Generator
        What draws the subspace and the noise.

    Examples
    --------
    >>> import numpy as np
    >>> from shapehappens import plant
    >>> months = np.arange(120) % 12
    >>> plant("circular", months, d=32, noise=0.1, rng=np.random.default_rng(0)).shape
    (120, 32)
    """
    points, _ = Layout(as_shape(shape), read_labels(y)).embed()
    points = points / np.sqrt(points.var(axis=0).sum())
    basis = np.linalg.qr(rng.standard_normal((d, points.shape[1]))).Q
    return np.asarray(points @ basis.T + noise * rng.standard_normal((len(points), d)))
