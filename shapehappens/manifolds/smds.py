"""Supervised Multi-Dimensional Scaling as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._support.arrays import as_array
from .checks import check_labels, check_same_rows, check_settings
from .layout import Layout
from .ridge import Alpha, centred, fit_weights, stress, to_score
from .shapes import ShapeLike, as_shape


class SMDS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Find the linear map under which activations best take a given shape (Eq. 4 to 13).

    Parameters
    ----------
    shape : Shape, str or callable, default="linear"
        A shape, the paper's name for one, or a function ``distance(a, b)`` of two labels.
    n_components : int, optional
        The m of Eq. 8. By default the shape's own dimension, or 3 if it has no closed form.
        Components beyond the shape's dimension are zero.
    alpha : float or "auto", default="auto"
        The ridge penalty of Eq. 13. The paper uses 0.1. "auto" is a tenth of the mean squared
        length of the centred activations, so it follows their scale, and holds when n is near d.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map W.
    mean_ : ndarray of shape (n_features,)
        The mean of the training activations.
    embedding_ : ndarray of shape (n_samples, n_components)
        The ideal points Y of the training labels, centred.
    shape_ : Shape
        The shape, with its range or period as taken from the training labels.
    negative_mass_ : float
        The share of the eigenvalue mass of Eq. 7 that is negative, and dropped. It is above 0
        for distances that no flat space can hold, such as geodesic ones.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> hours = np.arange(96) % 24
    >>> clock = sh.shapes.Circular(24)
    >>> X = clock.coordinates(hours) @ np.random.default_rng(0).normal(size=(2, 30))
    >>> smds = sh.SMDS(clock).fit(X[:48], hours[:48])
    >>> smds.transform(X[48:]).shape
    (48, 2)
    >>> smds.stress(X[48:], hours[48:]) < 0.01
    True
    """

    def __init__(
        self, shape: ShapeLike = "linear", n_components: int | None = None, alpha: Alpha = "auto"
    ) -> None:
        self.shape = shape
        self.n_components = n_components
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        """Learn W from activations `X`, ``[n, d]``, and their labels `y`."""
        check_settings(self.alpha, self.n_components)
        if y is None:
            raise ValueError("SMDS requires y to be passed, but the target y is None.")
        check_same_rows(X=X, y=y)
        X = validate_data(self, _from_torch(X), dtype=np.float64, ensure_min_samples=2)
        layout = Layout(as_shape(self.shape), check_labels(y, len(X)))
        self.shape_ = layout.shape
        self.embedding_, self.negative_mass_ = layout.embed(self.n_components)
        self.mean_ = X.mean(axis=0)
        self.components_ = fit_weights(centred(X), self.embedding_, self.alpha)
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Project activations `X` from ``[n, d]`` to ``[n, n_components]``."""
        return self._project(X)

    def stress(self, X: Any, y: Any) -> float:
        """Return S of Eq. 4 for activations `X` and labels `y`.

        It is 0 for a perfect fit, and 1 if all points land on one spot.
        """
        check_same_rows(X=X, y=y)
        projected = self._project(X)
        value = stress(projected, Layout(self.shape_, check_labels(y, len(projected))).distances())
        if np.isnan(value):
            raise ValueError(f"The {self.shape_.name} shape puts all of these labels on one point.")
        return value

    def score(self, X: Any, y: Any) -> float:
        """Return the paper's score, -log S, for `X` and its labels `y`. Higher is better."""
        return float(to_score(self.stress(X, y)))

    def _project(self, X: Any) -> np.ndarray:
        # Apart from `transform`, which `set_output` may wrap to return a DataFrame.
        check_is_fitted(self)
        X = validate_data(self, _from_torch(X), dtype=np.float64, reset=False)
        return np.asarray((X - self.mean_) @ self.components_.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _from_torch(X: Any) -> Any:
    """Convert tensors only: scikit-learn must still see a table's column names."""
    return as_array(X) if hasattr(X, "detach") or isinstance(X, tuple | list) else X
