"""A study is a function in a chapter, from its arguments to tables by name."""

import json
import linecache
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial, update_wrapper
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..store import Store, Tables, Unit, digest
from .keys import described
from .subjects import Model

# The studies of the notebook that is running. They may have been edited since it was saved.
LIVE: dict[str, "Study"] = {}


class Cells(NamedTuple):
    """The cells of a chapter that are tagged ``parameters`` and ``study``, and the JSON values
    that replace the former's."""

    parameters: tuple[str, ...]
    studies: tuple[str, ...]
    values: str


class Study:
    """A function that computes now when it is called, and whose stored units `over` declares."""

    def __init__(self, function: Callable[..., Tables]) -> None:
        update_wrapper(self, function)
        self.function, self.name = function, function.__name__
        self.declared: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def __call__(self, *arguments: Any, **keywords: Any) -> Tables:
        tables = self.function(*arguments, **keywords)
        if not isinstance(tables, dict) or not all(hasattr(t, "columns") for t in tables.values()):
            raise TypeError(f"{self.name} must return DataFrames by name, as in {{'scores': …}}.")
        return tables

    def over(self, **grid: Any) -> None:
        """Declare a stored unit for each combination of the arguments that are lists or tuples.

        Those arguments become columns of the tables. Any other is the same for every unit.
        """
        call = signature(self.function).bind(**grid)
        call.apply_defaults()
        axes = {name: each for name, each in grid.items() if isinstance(each, list | tuple | range)}
        for values in product(*axes.values()):
            chosen = dict(zip(axes, values, strict=True))
            about = {name: _label(value) for name, value in chosen.items()}
            self.declared.append((about, dict(call.arguments) | chosen))

    def units(self, store: Store) -> list[Unit]:
        """Return the declared units, each once."""
        describe = partial(described, module=self.function.__module__)
        code, commits = describe(self.function), cache(partial(_commits_in, store))
        units = {}
        for about, given in self.declared:
            arguments = {name: _pinned(value, commits) for name, value in given.items()}
            key = {"arguments": {name: describe(x) for name, x in arguments.items()}, "code": code}
            unit = Unit(self.name, about, key, partial(self, **arguments))
            units[unit.path] = unit
        return list(units.values())

    def __reduce__(self) -> Any:
        """Send a worker the chapter's cells, so that it needs no copy of the book."""
        return study_in, (self.function.__globals__["__cells__"], self.name)


def study(function: Callable[..., Tables]) -> Study:
    """Make a function a study. Its name is its folder in ``results/``."""
    made = Study(function)
    if function.__globals__ is vars(sys.modules["__main__"]):
        LIVE[made.name] = made
    return made


def study_in(cells: Cells, name: str) -> Study:
    """Return one of the studies that some cells define."""
    found: Study = namespace_of(cells)[name]
    return found


@cache
def namespace_of(cells: Cells) -> dict[str, Any]:
    """Run a chapter's parameters and studies without the rest of it, and return their names."""
    names: dict[str, Any] = {"__name__": "__main__", "__cells__": cells}

    def execute(sources: tuple[str, ...]) -> None:
        for source in sources:
            file = f"<cell {digest({'source': source})}>"
            linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
            exec(compile(source, file, "exec"), names)

    execute(cells.parameters)
    names |= {name: value for name, value in json.loads(cells.values).items() if name in names}
    execute(cells.studies)
    return names


def _label(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    return getattr(value, "label", None) or getattr(value, "__name__", None) or str(value)


def _pinned(value: Any, commits: Callable[[], dict[str, str]]) -> Any:
    """Hold a model from the hub to the commit that the run began with."""
    if not isinstance(value, Model) or value.revision or Path(value.name).is_dir():
        return value
    return replace(value, revision=commits().get(value.name) or value.key["revision"])


def _commits_in(store: Store) -> dict[str, str]:
    keys = (provenance["key"] for _, provenance in store.provenances())
    return {model["name"]: model["revision"] for key in keys for model in models_in(key)}


def models_in(key: Any) -> Iterator[dict[str, Any]]:
    """Yield the `Model.key` of each model among a unit's arguments."""
    for value in key.get("arguments", {}).values():
        if isinstance(value, dict) and {"name", "revision"} <= value.keys():
            yield value
