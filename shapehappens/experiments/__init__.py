"""One module per study: a profile in, tidy tables out. Each lists its work in `units`."""

import os
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from ..checkout import find_checkout, run_folder
from ..profiles import get_profile
from ..store import Store, Tables, Unit

EXPERIMENTS = (
    "calibration",
    "controls",
    "temporal",
    "scale",
    "cues",
    "probes",
    "cities",
    "composition",
    "interventions",
    "steering",
    "fullness",
    "subspaces",
    "finetuning",
    "pretraining",
)


def store_for(profile: str, **options: Any) -> Store:
    """Return a run's store. Only the plain ``book`` profile writes to the published tables.

    With a model or a corpus of the reader's own, it still reads those that they do not change.
    """
    if folder := os.environ.get("SHAPEHAPPENS_RESULTS"):
        return Store(Path(folder))
    published = Store(find_checkout() / "results")
    if profile == "book" and not any(options.values()):
        return published
    is_book = profile.partition("|")[0] == "book"
    return Store(run_folder(profile) / "results", published if is_book else None)


def _lister(experiment: str) -> Any:
    if experiment not in EXPERIMENTS:
        raise ValueError(f"Unknown experiment {experiment!r}. Choose: {', '.join(EXPERIMENTS)}.")
    return import_module(f".{experiment}", __name__).units


def options_of(experiment: str) -> list[str]:
    """Name the files of a reader's own that an experiment can take, such as ``corpus``."""
    return list(signature(_lister(experiment)).parameters)[1:]


def units_of(experiment: str, profile: str, **options: Any) -> list[Unit]:
    """Return the units of an experiment at a profile's scale."""
    return list(_lister(experiment)(get_profile(profile), **options))


def results(experiment: str, profile: str = "book", **options: Any) -> Tables:
    """Return an experiment's tables by name, computing any unit that is not stored yet."""
    return store_for(profile, **options).gather(units_of(experiment, profile, **options))
