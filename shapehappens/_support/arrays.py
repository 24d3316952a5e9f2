"""Take activations in the forms that researchers have them, without importing torch."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

_CELLS = 16  # of each row, by which it is known again


class Activations(np.ndarray):
    """States ``[n, k, d]`` or ``[n, d]`` that remember what `record` knew of them.

    That follows indexing, arithmetic, `astype`, `copy`, concatenation, and rows that are moved in
    place. Anything else, which might move the rows unseen, drops the design.

    Attributes
    ----------
    layers : list of int or None
        The model's own numbers for the second axis.
    design : DataFrame or None
        A row per row. ``template`` is its sentence frame or its document, and ``around`` its prompt
        less its word. Each other column holds the ids of one word's tokens, parted by spaces.
    """

    layers: list[int] | None
    _design: pd.DataFrame | None

    @property
    def design(self) -> pd.DataFrame | None:
        """A row that has been moved, as by a shuffle, is found again by its numbers."""
        if self._design is None or (marks := self._marks()) == self._marked:
            return self._design
        was_at = defaultdict(list)
        for row, mark in enumerate(self._marked):
            was_at[mark].append(row)
        rows = []
        for row, mark in enumerate(marks):
            places = was_at[mark] or [row]
            rows.append(places.pop(0) if len(places) > 1 else places[0])
        return self._design.iloc[rows]

    @design.setter
    def design(self, design: pd.DataFrame | None) -> None:
        self._design, self._marked = design, [] if design is None else self._marks()

    def _marks(self) -> list[bytes]:
        cells = np.linspace(0, prod(self.shape[1:]) - 1, _CELLS).astype(int)
        index: Any = (slice(None), *np.unravel_index(cells, self.shape[1:]))
        return list(map(bytes, np.asarray(self)[index]))

    @classmethod
    def of(
        cls, states: np.ndarray, layers: Sequence[int] | None, design: pd.DataFrame | None = None
    ) -> np.ndarray:
        """Attach what is known, if that is more than a plain array says."""
        if design is None and list(layers or ()) == list(range(len(layers or ()))):
            return np.asarray(states)
        known = np.asarray(states).view(cls)
        known.layers, known.design = list(layers) if layers else None, design
        return known

    def __array_finalize__(self, source: Any) -> None:
        layers = getattr(source, "layers", None)
        self.layers = layers if layers and self.shape[1:-1] == (len(layers),) else None
        self.design = None

    def _like(self, result: Any, design: pd.DataFrame | None) -> Any:
        if not isinstance(result, np.ndarray) or result.ndim < 2 or len(result) != len(self):
            return result
        layers = self.layers if result.shape[1:-1] == self.shape[1:-1] else None
        return Activations.of(result, layers, design)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        def plain(values: Any) -> Any:
            return tuple(np.asarray(x) if isinstance(x, Activations) else x for x in values)

        design = self.design  # now, since the result may overwrite the rows
        if "out" in options:
            options["out"] = plain(options["out"])
        return self._like(getattr(ufunc, method)(*plain(inputs), **options), design)

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return self._like(np.asarray(self).astype(*arguments, **options), self.design)

    def copy(self, order: Any = "C") -> Any:
        return self._like(np.asarray(self).copy(order), self.design)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __reduce__(self) -> Any:
        return Activations.of, (np.asarray(self), self.layers, self.design)

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        if np.ndim(part) not in (2, 3) or not part.size:
            return part

        def picked(axis: int) -> np.ndarray:
            places: np.ndarray = np.indices(self.shape, np.int32, sparse=True)[axis]
            # Only a tuple reaches past the rows, so otherwise one cell can stand for each state.
            is_whole = isinstance(index, tuple) or np.ndim(index) > 1
            shape = self.shape if is_whole else (*self.shape[:-1], 1)
            return np.asarray(np.broadcast_to(places, shape)[index])

        layers = design = None
        if self.layers and part.ndim == 3:
            layers = [self.layers[at] for at in picked(1)[0, :, 0]]
        if self.design is not None:
            rows = picked(0)[..., 0].reshape(len(part), -1)
            is_one_row = len(part) > 1 and not np.ptp(rows)  # as in states[0]: its layers
            design = None if is_one_row else self.design.iloc[rows[:, 0]]
        return Activations.of(part, layers, design)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        if function not in (np.concatenate, np.vstack):
            return result
        is_alike = all(getattr(part, "layers", None) == self.layers for part in args[0])
        layers = self.layers if is_alike and result.shape[1:] == self.shape[1:] else None
        designs = [design_of(part) for part in args[0]]
        is_known = all(each is not None for each in designs) and result.shape[1:] == self.shape[1:]
        return Activations.of(
            result, layers, pd.concat(designs, join="inner") if is_known else None
        )


def as_array(X: Any) -> np.ndarray:
    """Return an array, from any torch tensor or from transformers' tuple of hidden states too."""
    if hasattr(X, "detach"):
        X = X.detach().cpu()
        return np.asarray(X.float() if X.is_floating_point() and X.element_size() < 4 else X)
    if not isinstance(X, tuple | list) or not any(hasattr(part, "detach") for part in X):
        return np.asarray(X)
    parts = [as_array(part) for part in X]
    # transformers gives a tuple, with a tensor for each layer. A list of vectors is rows.
    if parts[0].ndim == 1:
        return np.stack(parts)
    if parts[0].ndim == 3 and parts[0].shape[1] == 1:
        parts = [part[:, 0] for part in parts]
    if parts[0].ndim != 2:
        raise ValueError(
            f"Each hidden state has shape {list(parts[0].shape)}. Choose one position first, "
            "as in [h[:, -1] for h in hidden_states]."
        )
    return np.stack(parts, axis=1)


def layer_numbers(X: Any, count: int) -> list[int]:
    """Return the model's own numbers for the `count` layers of activations, as they were given."""
    layers = X.layers if isinstance(X, Activations) else None
    return layers or list(range(count))


def design_of(X: Any) -> pd.DataFrame | None:
    """Return the frames and the words of the rows, if the activations know them."""
    return X.design if isinstance(X, Activations) else None
