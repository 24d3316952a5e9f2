"""Hypotheses about geometry. A shape says how far apart two labels should lie.

A shape with a closed form defines `coordinates`, and any other defines `distances`. Whatever a
shape takes from the labels, such as their range, is fixed once by `scaled`.
"""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from itertools import combinations
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, squareform

from ..labels.columns import Labels, join, read_labels

__all__ = [
    "Circular", "Cluster", "Custom", "Cylinder", "DiscreteCircular", "Distances", "Flat",
    "Geodesic", "Graph", "Linear", "LogLinear", "LogSemicircular", "Product", "Semicircular",
    "Shape", "Sphere",
]  # fmt: skip

MOST_NODES = 5000  # of a graph: the table of their distances takes 200 MB


class Shape:
    """The base of all shapes."""

    n_columns: ClassVar[int] = 1
    ordered: ClassVar[bool] = True
    logarithmic: ClassVar[bool] = False
    closed: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """The name used in tables, which is the paper's where it has one."""
        return re.sub(r"(?<=.)([A-Z])", r"_\1", type(self).__name__).lower()

    def __str__(self) -> str:
        """Name the shape for a reader: with its period, if it has one."""
        return self.name

    def scaled(self, y: Any) -> Self:
        """Return this shape with whatever was left open taken from the labels `y`."""
        return self

    def coordinates(self, y: Any) -> np.ndarray | None:
        """Return the ideal points ``[n, dimensions]`` of the labels `y`, if a formula has them."""
        return None

    def distances(self, y: Any) -> np.ndarray:
        """Return the ideal distances ``[n, n]`` between the labels `y` (Table 1)."""
        points = self.coordinates(y)
        if points is None:
            raise NotImplementedError(f"{type(self).__name__} needs coordinates() or distances().")
        return np.asarray(cdist(points, points))

    def numbers(self, y: Any) -> np.ndarray:
        """Return the labels `y` as numbers, if they are of a kind that this shape can order."""
        labels = read_labels(y)
        if any(part.kind == "category" for part in labels.parts or (labels,)):
            raise ValueError(
                f"The {self.name} shape needs ordered labels, and labels such as "
                f"{labels.given[0]!r} are categories. Use 'cluster', or map them to numbers."
            )
        if (found := len(labels.parts) or 1) != self.n_columns:
            raise ValueError(
                f"The {self.name} shape takes {self.n_columns} label column(s), not {found}. "
                "shapes.Product gives each of several columns its own shape."
            )
        return labels.values

    def _logs(self, y: Any) -> np.ndarray:
        values = self.numbers(y)
        if values.min() <= 0:
            raise ValueError(
                f"The {self.name} shape needs positive labels, but the smallest is "
                f"{values.min():g}."
            )
        return np.asarray(np.log(values))


def _on_circle(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True)
class Linear(Shape):
    """A straight line. Labels with several columns give a flat space."""

    def coordinates(self, y: Any) -> np.ndarray:
        labels = read_labels(y)
        return np.column_stack([self.numbers(part) for part in labels.parts or (labels,)])


@dataclass(frozen=True)
class LogLinear(Shape):
    """A line on which equal ratios lie equally far apart."""

    logarithmic = True

    def coordinates(self, y: Any) -> np.ndarray:
        return self._logs(y)[:, None]


@dataclass(frozen=True)
class Semicircular(Shape):
    """Half a unit circle, from ``limits[0]`` to ``limits[1]``: by default the labels' range."""

    limits: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.limits is not None and not self.limits[0] < self.limits[1]:
            raise ValueError(f"The {self.name} shape needs rising limits, not {self.limits}.")

    def scaled(self, y: Any) -> Self:
        values = self.numbers(y)
        return replace(self, limits=self.limits or (float(values.min()), float(values.max())))

    def coordinates(self, y: Any) -> np.ndarray:
        along = self._along(y)
        start, end = self._along(self.scaled(y).limits)
        return _on_circle(np.pi * (along - start) / (end - start))

    def _along(self, y: Any) -> np.ndarray:
        return self.numbers(y)


@dataclass(frozen=True)
class LogSemicircular(Semicircular):
    """Half a unit circle over the logarithms of the labels. `limits` is as for `Semicircular`.

    With `as_published` it is the authors' variant: the labels are first scaled to [0, 1], and the
    angle is π log(1 + y). That is a shorter arc, and close to a plain half circle.
    """

    logarithmic = True

    as_published: bool = False

    def coordinates(self, y: Any) -> np.ndarray:
        if not self.as_published:
            return super().coordinates(y)
        start, end = self.numbers(self.scaled(y).limits)
        return _on_circle(np.pi * np.log1p((self.numbers(y) - start) / (end - start)))

    def _along(self, y: Any) -> np.ndarray:
        return self._logs(y)


@dataclass(frozen=True)
class _Cyclic(Shape):
    closed = True

    period: float | None = None

    def __post_init__(self) -> None:
        if self.period is not None and not 0 < self.period < np.inf:
            raise ValueError(f"The period must be a positive number, not {self.period}.")

    def __str__(self) -> str:
        if self.period is None:
            return self.name
        period = np.format_float_positional(self.period, 5, fractional=False, trim="-")
        return f"{self.name}({period})"

    def scaled(self, y: Any) -> Self:
        return replace(self, period=self._period(y))

    def _period(self, y: Any) -> float:
        if known := self.period or read_labels(y).period:
            return known
        # One step more than the range, or Sunday would land on Monday.
        values = np.unique(self.numbers(y))
        return float(np.ptp(values) + np.quantile(np.diff(values), 0.5, method="lower"))


@dataclass(frozen=True)
class Circular(_Cyclic):
    """A unit circle, with distances along chords (Eq. 3).

    The `period` defaults to that of dates, times, months or weekdays. For plain numbers it is
    their range plus one typical step, which is right only if they cover the whole cycle.
    """

    def coordinates(self, y: Any) -> np.ndarray:
        return _on_circle(2 * np.pi * self.numbers(y) / self._period(y))


@dataclass(frozen=True)
class DiscreteCircular(_Cyclic):
    """A ring, with distances counted in steps around it. `period` is as for `Circular`."""

    def distances(self, y: Any) -> np.ndarray:
        values, period = self.numbers(y), self._period(y)
        steps = np.abs(values[:, None] - values)
        steps %= period
        return np.asarray(np.minimum(steps, period - steps, out=steps))


@dataclass(frozen=True)
class Cluster(Shape):
    """A point for each distinct label, all at distance 1 from one another."""

    ordered = False

    def distances(self, y: Any) -> np.ndarray:
        _, codes = read_labels(y).distinct()
        return np.asarray(codes[:, None] != codes, dtype=float)


class _Geographic(Shape):
    n_columns = 2

    def _radians(self, y: Any) -> np.ndarray:
        degrees = self.numbers(y)
        if (outside := (np.abs(degrees) > (90, 360)).any(axis=1)).any():
            raise ValueError(
                f"The {self.name} shape takes latitude, then longitude, in degrees, but one label "
                f"is {degrees[outside.argmax()].tolist()}. For other pairs, "
                "name a shape such as 'linear' or a shapes.Product."
            )
        return np.asarray(np.radians(degrees).T)


@dataclass(frozen=True)
class Flat(_Geographic):
    """A flat map of latitude and longitude."""

    def coordinates(self, y: Any) -> np.ndarray:
        return np.degrees(self._radians(y).T)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Sphere(_Geographic):
    """A unit globe, with distances straight through it."""

    def coordinates(self, y: Any) -> np.ndarray:
        latitude, longitude = self._radians(y)
        return np.column_stack(
            [np.cos(latitude)[:, None] * _on_circle(longitude), np.sin(latitude)]
        )


@dataclass(frozen=True)
class Cylinder(_Geographic):
    """Longitude around a circle, and latitude in radians as the height.

    The authors' `radius` is 6371, beside which the height vanishes and only a ring is left.
    """

    radius: float = 1.0

    def coordinates(self, y: Any) -> np.ndarray:
        latitude, longitude = self._radians(y)
        return np.column_stack([self.radius * _on_circle(longitude), latitude])


@dataclass(frozen=True)
class Geodesic(_Geographic):
    """A unit globe, with distances along its surface."""

    def distances(self, y: Any) -> np.ndarray:
        self._radians(y)
        return np.asarray(2 * np.arcsin(np.minimum(Sphere().distances(y) / 2, 1)))


@dataclass(frozen=True)
class Custom(Shape):
    """The shape given by ``distance(a, b)``, which is called on each pair of distinct labels.

    `title` is its name in verdicts and tables, by default that of the function.
    """

    distance: Callable[[Any, Any], float]
    title: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.distance, np.ufunc):
            try:
                signature(self.distance).bind("a", "b")
            except TypeError as error:
                raise TypeError("A distance function takes two labels: distance(a, b).") from error

    @property
    def name(self) -> str:
        return self.title or getattr(self.distance, "__name__", "custom").replace(
            "<lambda>", "custom"
        )

    def distances(self, y: Any) -> np.ndarray:
        labels = read_labels(y)
        first, codes = labels.distinct()
        numeric = all(part.given.dtype.kind in "iuf" for part in labels.parts or (labels,))
        items = (labels.values if numeric and labels.parts else labels.given)[first]
        pairs = list(combinations(items, 2))
        apart = np.array([self.distance(a, b) for a, b in pairs], dtype=float).reshape(len(pairs))
        if (wrong := ~(np.isfinite(apart) & (apart >= 0))).any():
            a, b = pairs[wrong.argmax()]
            raise ValueError(
                f"The distance function {self.name} gave {apart[wrong.argmax()]} for {a} and {b}. "
                "A distance is a finite number, 0 or more."
            )
        return np.asarray(squareform(apart)[np.ix_(codes, codes)])


def label_key(label: Any) -> str:
    """Return the text by which labels from two sources are matched: 3, 3.0 and "3" are one."""
    if isinstance(label, tuple | list | np.ndarray):
        return ", ".join(map(label_key, label))
    text = str(pd.Timestamp(label) if isinstance(label, dt.date | np.datetime64) else label)
    return re.sub(r"(?<=\d)(\.0| 00:00:00)$", "", text.strip())


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Distances(Shape):
    """Any hypothesis, as a table of the distances between labels.

    Parameters
    ----------
    table : DataFrame
        Square and symmetric, with the labels as its index and as its columns, and 0 from each
        label to itself. It may hold more labels than the data do.
    title : str, optional
        The shape's name in verdicts and tables.

    Examples
    --------
    >>> import pandas as pd
    >>> from shapehappens import shapes
    >>> pets = ["cat", "dog", "eel"]
    >>> ratings = shapes.Distances(pd.DataFrame([[0, 1, 4], [1, 0, 5], [4, 5, 0]], pets, pets))
    >>> ratings.distances(["eel", "cat"]).tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """

    keys: tuple[str, ...]
    apart: np.ndarray
    title: str | None

    def __init__(self, table: pd.DataFrame, title: str | None = None) -> None:
        keys, apart = _read_distances(table)
        vars(self).update(keys=keys, apart=apart, title=title)

    @property
    def name(self) -> str:
        return self.title or super().name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.keys)} labels)"

    def scaled(self, y: Any) -> Self:
        self._places(y)
        return self

    def distances(self, y: Any) -> np.ndarray:
        places = self._places(y)
        return np.asarray(self.apart[np.ix_(places, places)])

    def _places(self, y: Any) -> np.ndarray:
        keys = pd.Index([label_key(label) for label in read_labels(y).given])
        places = pd.Index(self.keys).get_indexer(keys)
        if missing := list(keys[places < 0].unique()):
            raise ValueError(
                f"The {self.name} shape lacks the label{'s' * (len(missing) > 1)} "
                f"{_listed(missing)}. It has {_listed(self.keys)}."
            )
        return np.asarray(places)


def _listed(keys: Sequence[str]) -> str:
    return ", ".join(map(repr, keys[:5])) + f" and {len(keys) - 5:,} more" * (len(keys) > 5)


def _read_distances(table: pd.DataFrame) -> tuple[tuple[str, ...], np.ndarray]:
    if not isinstance(table, pd.DataFrame):
        raise TypeError("Distances takes a DataFrame, as in pd.DataFrame(matrix, labels, labels).")
    rows, columns = (pd.Index([label_key(label) for label in axis]) for axis in table.axes)
    for axis, noun in ((rows, "row"), (columns, "column")):
        if axis.has_duplicates:
            raise ValueError(f"The table has more than one {noun} {axis[axis.duplicated()][0]!r}.")
    if lone := [*columns.difference(rows, sort=False), *rows.difference(columns, sort=False)]:
        raise ValueError(
            f"The table must be square, with the same labels as its index ({len(rows)}) and as "
            f"its columns ({len(columns)}), but only one of them has {_listed(lone)}."
        )
    given = table.iloc[:, columns.get_indexer(rows)]
    apart = given.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    rounding = 1e-6 * np.abs(apart).max(where=np.isfinite(apart), initial=0)
    for is_wrong, problem in (
        (~np.isfinite(apart) | (apart < -rounding), "A distance is a finite number, 0 or more."),
        (np.diag(apart.diagonal() > rounding), "It must be 0. Are these similarities?"),
        (~np.isclose(apart, apart.T, 0, rounding), "It is not symmetric: the other way it has {}."),
    ):
        if is_wrong.any():
            a, b = np.argwhere(is_wrong)[0]
            raise ValueError(
                f"From {rows[a]!r} to {rows[b]!r} the table has {given.iloc[a, b]}. "
                + problem.format(given.iloc[b, a])
            )
    if not rounding:
        raise ValueError("The table has no distance above 0, so it describes no shape.")
    return tuple(rows), squareform(squareform(apart + apart.T, checks=False).clip(0) / 2)


class Graph(Distances):
    """Labels joined by edges. Two labels lie as far apart as the shortest path between them.

    Parameters
    ----------
    edges : list of pairs of labels, or DataFrame
        A third item or column is the edge's length, by default 1. Edges have no direction. A
        path may pass through nodes that the data lack, such as the inner nodes of a tree.
    title : str, optional
        The shape's name in verdicts and tables.

    Examples
    --------
    >>> from shapehappens import shapes
    >>> tree = shapes.Graph([("pet", "cat"), ("pet", "dog"), ("dog", "pug")])
    >>> tree.distances(["cat", "dog", "pug"])[0].tolist()
    [0.0, 2.0, 3.0]
    """

    def __init__(self, edges: Iterable[Sequence[Any]], title: str | None = None) -> None:
        nodes: dict[str, int] = {}
        lengths: dict[tuple[int, ...], float] = {}
        for edge in edges.itertuples(False, None) if isinstance(edges, pd.DataFrame) else edges:
            *ends, length = _read_edge(edge)
            pair = tuple(nodes.setdefault(end, len(nodes)) for end in ends)
            lengths[pair] = min(length, lengths.get(pair, np.inf))
        if not 1 < len(nodes) <= MOST_NODES:
            raise ValueError(f"A graph takes 2 to {MOST_NODES:,} nodes, not {len(nodes):,}.")
        joined = csr_array(([*lengths.values()], np.array([*lengths]).T), (len(nodes),) * 2)
        apart, keys = shortest_path(joined, directed=False), tuple(nodes)
        if np.isinf(apart[0]).any():
            raise ValueError(
                f"The graph is in pieces: no path leads from {keys[0]!r} to "
                f"{keys[apart[0].argmax()]!r}. Join them by an edge, which may be a long one."
            )
        vars(self).update(keys=keys, apart=apart, title=title)


def _read_edge(edge: Any) -> tuple[str, str, float]:
    items = list(edge) if pd.api.types.is_list_like(edge) else []
    if len(items) not in (2, 3) or any(pd.isna(item) is True for item in items):
        raise ValueError(f"An edge is two labels, and perhaps a length, not {edge!r:.80}.")
    first, second, length = [*items, 1][:3]
    if not isinstance(length, Real) or not 0 < float(length) < np.inf:
        raise ValueError(f"The length of the edge {edge!r:.80} must be a positive number.")
    return label_key(first), label_key(second), float(length)


ShapeLike = Shape | str | Callable[[Any, Any], float]


@dataclass(frozen=True, init=False)
class Product(Shape):
    """One shape per label column, at right angles: two circles make a torus.

    Parameters
    ----------
    *parts : shapes
        In the order of the columns. A geographic shape takes two.
    weights : sequence of float, optional
        What each part's distances are multiplied by. By default all parts get the same spread,
        so that the unit of a column does not matter.
    """

    parts: tuple[Shape, ...]
    weights: tuple[float, ...] | None

    def __init__(self, *parts: ShapeLike, weights: Iterable[float] | None = None) -> None:
        object.__setattr__(self, "parts", tuple(as_shape(part) for part in parts))
        object.__setattr__(self, "weights", None if weights is None else tuple(weights))
        if self.weights is not None and len(self.weights) != len(parts):
            raise ValueError(f"There are {len(parts)} shapes but {len(self.weights)} weights.")

    @property
    def name(self) -> str:
        return "*".join(part.name for part in self.parts)

    def __str__(self) -> str:
        return "*".join(map(str, self.parts))

    def scaled(self, y: Any) -> Self:
        shares = [(part.scaled(labels), labels) for part, labels in self._split(y)]
        weights = self.weights or [1 / _spread(part, labels) for part, labels in shares]
        return type(self)(*(part for part, _ in shares), weights=weights)

    def coordinates(self, y: Any) -> np.ndarray | None:
        blocks = []
        for weight, part, labels in self._weighted(y):
            if (points := part.coordinates(labels)) is None:
                return None
            blocks.append(weight * points)
        return np.hstack(blocks)

    def distances(self, y: Any) -> np.ndarray:
        squares = [(w * part.distances(labels)) ** 2 for w, part, labels in self._weighted(y)]
        return np.asarray(np.sqrt(sum(squares)))

    def _split(self, y: Any) -> list[tuple[Shape, Labels]]:
        labels = read_labels(y)
        columns = labels.parts or (labels,)
        ends = np.cumsum([part.n_columns for part in self.parts])
        if ends[-1] != len(columns):
            raise ValueError(f"{self.name} takes {ends[-1]} label columns, not {len(columns)}.")
        return [
            (part, join(columns[end - part.n_columns : end]))
            for part, end in zip(self.parts, ends, strict=True)
        ]

    def _weighted(self, y: Any) -> list[tuple[float, Shape, Labels]]:
        if self.weights is None:
            return self.scaled(y)._weighted(y)
        return [(w, *share) for w, share in zip(self.weights, self._split(y), strict=True)]


def _spread(shape: Shape, labels: Labels) -> float:
    """Return the root mean square distance of a shape's points from their centre."""
    first, codes = labels.distinct()
    shares, distinct = np.bincount(codes) / len(codes), labels.take(first)
    if (points := shape.coordinates(distinct)) is None:
        spread = float(np.sqrt(shares @ shape.distances(distinct) ** 2 @ shares / 2))
    else:
        spread = float(np.sqrt(np.sum(shares @ (points - shares @ points) ** 2)))
    if spread == 0:
        raise ValueError(f"The labels of the {shape.name} part are constant.")
    return spread


PAPER_SHAPES = (
    Linear(),
    LogLinear(),
    Semicircular(),
    LogSemicircular(),
    Circular(),
    DiscreteCircular(),
    Cluster(),
)
CITY_SHAPES = (Flat(), Sphere(), Cylinder(), Geodesic())
_BY_NAME = {shape.name: shape for shape in (*PAPER_SHAPES, *CITY_SHAPES)}


def as_shape(shape: ShapeLike) -> Shape:
    """Return the shape meant by a shape, the paper's name for one, or a distance function."""
    if isinstance(shape, Shape):
        return shape
    if isinstance(shape, type):
        return as_shape(shape())  # the class, as in shapes.Circular
    if callable(shape):
        return Custom(shape)
    if hasattr(shape, "projected_shape"):
        raise ValueError(
            "That is a result of discover. Pass its shape: found.shapes[found.nearest]."
        )
    if not isinstance(shape, str) or shape not in _BY_NAME:
        raise ValueError(f"Unknown shape {shape!r}. The shapes are: {', '.join(_BY_NAME)}.")
    return _BY_NAME[shape]


def as_shapes(shapes: ShapeLike | Iterable[ShapeLike]) -> dict[str, Shape]:
    """Return shapes by name. A second shape of the same name becomes ``name_2``."""
    named: dict[str, Shape] = {}
    seen: list[str] = []
    several = isinstance(shapes, Iterable) and not isinstance(shapes, str)
    for shape in map(as_shape, shapes if several else [shapes]):  # type: ignore[arg-type]
        seen.append(shape.name)
        count = seen.count(shape.name)
        named[shape.name if count == 1 else f"{shape.name}_{count}"] = shape
    if not named:
        raise ValueError("There are no shapes to try.")
    return named


def titles(shapes: Mapping[str, Shape]) -> dict[str, str]:
    """Return what a reader is shown for each name in a table: ``circular(7)``."""
    shown = {name: str(shape) for name, shape in shapes.items()}
    alike = {name for name, title in shown.items() if [*shown.values()].count(title) > 1}
    for name in alike:
        limits = getattr(shapes[name], "limits", None)
        shown[name] = "{}({:g} to {:g})".format(shown[name], *limits) if limits else name
    return shown if len(set(shown.values())) == len(shown) else {name: name for name in shown}


def shapes_for(y: Any) -> list[Shape]:
    """Return those of the paper's shapes that are defined for these labels."""
    labels = read_labels(y)
    if labels.kind == "category":
        return [Cluster()]
    if labels.kind == "columns":
        return [*CITY_SHAPES] if len(labels.parts) == 2 else [Linear()]
    has_ratios = labels.kind == "number" and labels.values.min() > 0
    return [shape for shape in PAPER_SHAPES if has_ratios or not shape.logarithmic]
