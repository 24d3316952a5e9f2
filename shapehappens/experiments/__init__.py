"""One module per study: a profile in, tidy tables out. Each lists its work in `units`."""

import os
from importlib import import_module
from pathlib import Path

from ..checkout import find_checkout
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


def store_for(profile: str) -> Store:
    """Return a profile's store. Only the ``book`` profile writes to the published tables."""
    if folder := os.environ.get("SHAPEHAPPENS_RESULTS"):
        return Store(Path(folder))
    if profile == "book":
        return Store(find_checkout() / "results")
    return Store(find_checkout() / "_runs" / profile / "results")


def units_of(experiment: str, profile: str) -> list[Unit]:
    """Return the units of an experiment at a profile's scale."""
    if experiment not in EXPERIMENTS:
        raise ValueError(f"Unknown experiment {experiment!r}. Choose: {', '.join(EXPERIMENTS)}.")
    return list(import_module(f".{experiment}", __name__).units(get_profile(profile)))


def results(experiment: str, profile: str = "book") -> Tables:
    """Return an experiment's tables by name, computing any unit that is not stored yet."""
    return store_for(profile).gather(units_of(experiment, profile))
