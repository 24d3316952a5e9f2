"""Synthetic activations that hold a known shape, to try a method where the truth is known."""

import numpy as np

from ..labels.columns import read_labels
from .layout import Layout
from .shapes import ShapeLike, as_shape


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
