"""Where a run's tables are stored, and how a chapter reads them."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..store import Store, Tables, Unit, stacked
from .runner.checkout import find_checkout
from .runner.notebooks import defined_study, homes, short_name
from .runner.resources import corpora_of, models_of
from .studies import LIVE, Study

# A profile's name, or a mapping of its ``name`` and a reader's own ``model`` and ``encoder``.
Choice = str | Mapping[str, str]


class MissingUnits(FileNotFoundError):
    """Some of a study's units are not stored. Only ``shapehappens run`` computes them."""


def parts_of(profile: Choice) -> dict[str, str]:
    """Return a profile's ``name``, and its ``model`` and ``encoder`` if it has them."""
    return {"name": profile} if isinstance(profile, str) else dict(profile)


def run_folder(profile: Choice) -> Path:
    """Return where a run goes that must leave the published notebooks and tables alone."""
    own = parts_of(profile)
    words = " ".join([own.pop("name"), *(f"{role} {name}" for role, name in own.items())])
    return find_checkout() / "_runs" / re.sub(r"[^\w.-]+", "-", words)


def store_for(profile: Choice, has_parameters: bool = False) -> Store:
    """Return a run's store. Only a plain run of the ``book`` profile writes to ``results/``."""
    if folder := os.environ.get("SHAPEHAPPENS_RESULTS"):
        return Store(Path(folder))
    published, own = find_checkout() / "results", run_folder(profile) / "results"
    if profile == "book" and not has_parameters:
        return Store(published)
    return Store(own, Store(published) if parts_of(profile)["name"] == "book" else None)


def results(
    experiment: str,
    profile: Choice = "book",
    *,
    where: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> Tables:
    """Return a study's stored tables by name, with its units stacked.

    `where` keeps the units with some values in their columns, as in ``{"task": "date"}``.
    `parameters` are those of the study's chapter.
    """
    store = store_for(profile, has_parameters=True)  # which also reads what a plain run stored
    units = _as_it_stands(experiment, {"profile": profile, **parameters}).units(store)
    wanted = (where or {}).items()
    units = [unit for unit in units if wanted <= unit.about.items()]
    if not units:
        raise ValueError(f"{experiment} declares no such unit. Call `{experiment}.over` first.")
    tables = [store.read(unit) for unit in units]
    if missing := [unit for unit, found in zip(units, tables, strict=True) if found is None]:
        raise MissingUnits(_how_to_compute(missing, profile, parameters))
    return stacked(units, [found for found in tables if found is not None])


def _as_it_stands(name: str, parameters: Mapping[str, Any]) -> Study:
    """Prefer the running notebook's study to the saved one, so that an edit is never ignored."""
    live = LIVE.get(name)
    if live and live.declared and parameters.items() <= live.function.__globals__.items():
        return live
    saved = defined_study(name, parameters)
    if live is None:
        return saved
    edited = Study(live.function)
    edited.declared = saved.declared
    return edited


def _how_to_compute(missing: list[Unit], profile: Choice, parameters: Mapping[str, Any]) -> str:
    name, own = missing[0].experiment, parts_of(profile)
    command = ["shapehappens", "run", short_name(homes()[name]) if name in homes() else "CHAPTER"]
    command += ["--profile", own.pop("name")]
    command += [word for role, model in own.items() for word in (f"--{role}", model)]
    for parameter, value in parameters.items():
        command += [] if value is None else ["-p", parameter, str(value)]
    needed = ", ".join([*models_of(missing), *corpora_of(missing)]) or "nothing"
    return (
        f"{len(missing)} of the units of {name} are not stored for its present code and "
        f"arguments, such as {missing[0].path.name}. Save the chapter, and compute them with "
        f"`{shlex.join(command)}`. That downloads {needed}; add --dry-run for the sizes."
    )
