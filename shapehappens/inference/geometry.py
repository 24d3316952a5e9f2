"""`Geometry`: all that a verdict needs to know of some activations, and its file."""

import json
import os
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._support.sealed import read_sealed, write_sealed
from ..labels.columns import Labels
from ..manifolds.shapes import CITY_SHAPES, PAPER_SHAPES, Distances, Graph, Product, Shape
from .gram import Gram
from .permutation import Test

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Geometry:
    """The inner products between the values at each layer. `discover` reads its verdict from them.

    The attributes below are public, and its other fields are internal.

    Attributes
    ----------
    values : list
        The values, or the groups of values, in the order of their labels.
    layers : list of int
        The model's own numbers for the layers.
    shapes : dict
        The shapes that were asked about, by name. A function or class of your own is not saved.
    noun : str
        What the values are.
    independent : str
        What was taken as independent.
    n_rows : int
        The rows that were tested.
    n_given : int
        The rows that were given.
    n_independent : int
        The independent observations.
    warnings : tuple of str
        What the rows showed that a reader should know.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> days = np.arange(70) % 7
    >>> X = sh.plant("circular", days, 20, 0.05, np.random.default_rng(0))
    >>> sh.discover(X, days).geometry.save("week.safetensors")
    >>> geometry = sh.Geometry.load("week.safetensors")
    >>> geometry.distances(0).shape, sh.discover(geometry).best
    ((7, 7), 'circular')
    """

    gram: Gram
    values: list[Any]
    layers: list[int]
    has_layers: bool
    shapes: dict[str, Shape]
    noun: str
    independent: str
    n_rows: int
    n_given: int
    n_independent: int
    warnings: tuple[str, ...] = ()
    structure: Test | None = None  # None if each value is one observation
    baseline: Gram | None = None
    baseline_rows: tuple[float, ...] = ()  # `Alignment.against` for the rows
    features: tuple["Geometry", ...] = ()
    n_frames: int = 1
    is_drowned: bool = False  # a test failed that passes with the loudest directions turned down

    @property
    def inner_products(self) -> np.ndarray:
        """``[layers, values, values]``, between the means of the centred activations."""
        return self.gram.inner

    def index_of(self, layer: int) -> int:
        """Return where one of the model's layers lies in `layers`."""
        if layer not in self.layers:
            raise ValueError(f"There is no layer {layer!r}. The layers are {self.layers}.")
        return self.layers.index(layer)

    def distances(self, layer: int) -> pd.DataFrame:
        """Return the distance between every two values' mean activations at a `layer`."""
        inner = self.gram.inner[self.index_of(layer)].astype(float)
        squares = inner.diagonal()[:, None] + inner.diagonal() - inner - inner.T
        index = pd.Index(self.values, tupleize_cols=False)
        return pd.DataFrame(np.sqrt((squares + squares.T).clip(0) / 2), index, index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file at `path`."""
        arrays: dict[str, np.ndarray] = {}
        text = json.dumps({"format": FORMAT, "geometry": _packed(self, arrays)}, default=str)
        write_sealed(Path(path), arrays, {"geometry": text})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Geometry":
        """Read what `save` wrote to `path`. A file that is cut or damaged raises ValueError."""
        arrays, texts = read_sealed(Path(path), "geometry", {"geometry"})
        try:
            about = json.loads(texts["geometry"])
            if about["format"] > FORMAT:
                raise RuntimeError(f"{path} comes from a newer shapehappens. Upgrade to read it.")
            geometry: Geometry = _unpacked(about["geometry"], arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged, or is not a saved geometry.") from error
        return geometry

    def __repr__(self) -> str:
        return f"Geometry({len(self.values)} {self.noun}, {len(self.layers)} layers)"


_SHAPES = (Product, Distances, Graph, *map(type, (*PAPER_SHAPES, *CITY_SHAPES)))
_RECORDS = {kind.__name__: kind for kind in (Geometry, Gram, Labels, *_SHAPES)}


def _packed(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return JSON values, and put the arrays of numbers that they refer to into `arrays`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iufb":
        arrays[str(len(arrays))] = np.ascontiguousarray(value)
        return {"tensor": str(len(arrays) - 1)}
    if is_dataclass(value) and type(value) in _RECORDS.values():
        own = {each.name: _packed(getattr(value, each.name), arrays) for each in fields(value)}
        return {type(value).__name__: own}
    if isinstance(value, Test):
        return {"Test": [_packed(each, arrays) for each in (value.alignment, value.p)]}
    if isinstance(value, dict):
        return {"dict": [[name, _packed(each, arrays)] for name, each in value.items()]}
    if isinstance(value, list | tuple | np.ndarray):
        return {type(value).__name__: [_packed(each, arrays) for each in value]}
    is_number = isinstance(value, np.number | np.bool_)
    return None if isinstance(value, Shape) else value.item() if is_number else value


def _unpacked(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "tensor":
        return arrays[content]
    if kind == "dict":
        return {name: _unpacked(each, arrays) for name, each in content}
    if kind in _RECORDS:
        record: Any = object.__new__(_RECORDS[kind])
        vars(record).update({name: _unpacked(each, arrays) for name, each in content.items()})
        return record
    items = [_unpacked(each, arrays) for each in content]
    if kind == "ndarray":
        return np.array(items, dtype=object)
    return Test(*items) if kind == "Test" else {"list": list, "tuple": tuple}[kind](items)
