"""One module per study: a profile in, tidy tables out. Each lists its work in `units`."""

import os
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from .._book.checkout import find_checkout, run_folder
from ..profiles import Choice, get_profile
from ..store import Store, Tables, Unit

ON_SOLVERS = (
    "teaching",
    "solved",
    "forming",
    "keeping",
    "closing",
    "breaking",
    "binding",
    "calendars",
    "periods",
    "durations",
    "hours",
)
EXPERIMENTS = (
    "calibration",
    "controls",
    "temporal",
    "scale",
    "replica",
    "sensitivity",
    "cues",
    "probes",
    "cities",
    "composition",
    "interventions",
    "steering",
    "usage",
    *ON_SOLVERS,
    "formats",
    "larger",
    "windows",
    "recovery",
    "unnamed",
    "fullness",
    "subspaces",
    "finetuning",
    "pretraining",
)


def store_for(profile: Choice, **options: Any) -> Store:
    """Return a run's store. Only the plain ``book`` profile writes to the published tables.

    With a model or a corpus of the reader's own, it still reads those that they do not change.
    """
    if folder := os.environ.get("SHAPEHAPPENS_RESULTS"):
        return Store(Path(folder))
    published = Store(find_checkout() / "results")
    if profile == "book" and not any(options.values()):
        return published
    is_book = get_profile(profile).name == "book"
    return Store(run_folder(profile) / "results", published if is_book else None)


def _lister(experiment: str) -> Any:
    if experiment not in EXPERIMENTS:
        raise ValueError(f"Unknown experiment {experiment!r}. Choose: {', '.join(EXPERIMENTS)}.")
    return import_module(f".{experiment}", __name__).units


def options_of(experiment: str) -> list[str]:
    """Name the files of a reader's own that an experiment can take, such as ``corpus``."""
    return list(signature(_lister(experiment)).parameters)[1:]


def units_of(experiment: str, profile: Choice, **options: Any) -> list[Unit]:
    """Return the units of an experiment at a profile's scale."""
    return list(_lister(experiment)(get_profile(profile), **options))


def results(experiment: str, profile: Choice = "book", **options: Any) -> Tables:
    """Return an experiment's tables by name, computing any unit that is not stored yet."""
    return store_for(profile, **options).gather(units_of(experiment, profile, **options))
