"""Recompute stored units from nothing, to check them or to carry them over to rewritten code."""

import json
import os
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from shapehappens._support.files import cache_folder
from shapehappens.store import Store, Unit, files_of, open_unit, tables_in

from ..studies import models_in
from ..tables import store_for
from .differences import Difference, largest_difference, unlike
from .failures import Failure, attempt
from .notebooks import defined_study, homes

Outcomes = Iterator[tuple[Unit, Difference]]


def _units(study: str, profile: str, store: Store, only: Sequence[str]) -> list[Unit]:
    units = defined_study(study, {"profile": profile}).units(store)
    return [u for u in units if not only or any(text in u.path.as_posix() for text in only)]


def verify(
    studies: Sequence[str], profile: str, sample: int | None, seed: int, only: Sequence[str]
) -> Outcomes:
    """Yield every unit that is missing or damaged, and `sample` or all of each study's others."""
    store, chosen = store_for(profile), []
    for study in studies or homes():
        units = _units(study, profile, store, only)
        sound = [unit for unit in units if store.read(unit) is not None]
        chosen += [unit for unit in units if unit not in sound]
        chosen += random.Random(seed).sample(sound, min(sample or len(sound), len(sound)))
    if not chosen:
        raise ValueError(f"{store.root} has no such unit to verify.")
    with _empty_cache():
        for unit in chosen:
            yield unit, _recomputed(unit, store.root / unit.path)


def carry(studies: Sequence[str], profile: str, tolerance: float, only: Sequence[str]) -> Outcomes:
    """Copy units to their new keys, if the code has changed and the numbers have not.

    For each study it recomputes and yields the cheapest such unit that runs a trained model.
    """
    store = store_for(profile)
    for study in studies or homes():
        missing = [unit for unit in _units(study, profile, store, only) if store.read(unit) is None]
        for pairs in _earlier_versions(store, study, missing)[-1:]:
            checked, folder = min(pairs, key=lambda pair: _cost(pair[1]))
            with _empty_cache():
                difference = _recomputed(checked, folder)
            if difference.share <= tolerance:
                for unit, old in pairs:
                    _copy(store, unit, old, checked)
            yield checked, difference


def _earlier_versions(store: Store, study: str, units: list[Unit]) -> list[list[tuple[Unit, Path]]]:
    """Pair units with the folders that have their arguments, for each code from the oldest on."""
    by_code: dict[str, list[tuple[Unit, Path]]] = {}
    for folder, provenance in store.provenances(study):
        key = provenance["key"]
        for unit in units:
            is_same = key.get("arguments") == json.loads(json.dumps(unit.key["arguments"]))
            if is_same and provenance["about"] == unit.about and key["code"] != unit.key["code"]:
                by_code[key["code"]] = [*by_code.pop(key["code"], []), (unit, folder)]
    return list(by_code.values())


def _cost(folder: Path) -> tuple[bool, float]:
    provenance = open_unit(folder).provenance
    is_trained = any(not model["untrained"] for model in models_in(provenance["key"]))
    return not is_trained, provenance["seconds"]


def _copy(store: Store, unit: Unit, folder: Path, checked: Unit) -> None:
    provenance = open_unit(folder).provenance
    names = [*(f"{name}.csv" for name in provenance["tables"]), *provenance.get("geometries", ())]
    step = {"from": folder.name, "after recomputing": checked.path.name}
    provenance |= {"key": dict(unit.key), "carried": [*provenance.get("carried", ()), step]}
    files = {name: (folder / name).read_bytes() for name in names}
    store.put(unit, files | {"provenance.json": f"{json.dumps(provenance, indent=1)}\n".encode()})


def _recomputed(unit: Unit, folder: Path) -> Difference:
    if not folder.is_dir():
        return unlike(f"it is missing from {folder.parents[1]}")
    found = attempt(partial(_compared, unit, folder))
    return unlike(found.reason) if isinstance(found, Failure) else found


def _compared(unit: Unit, folder: Path) -> Difference:
    return largest_difference(open_unit(folder).tables, tables_in(files_of(unit)))


@contextmanager
def _empty_cache() -> Iterator[None]:
    """Hide cached activations and checkpoints, which would stand in for the code under test."""
    usual, corpora = os.environ.get("SHAPEHAPPENS_CACHE", ""), cache_folder().resolve() / "corpora"
    corpora.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=corpora.parent) as scratch:
        if corpora.is_dir():
            shutil.copytree(corpora, Path(scratch, "corpora"))  # a link needs rights on Windows
        os.environ["SHAPEHAPPENS_CACHE"] = scratch
        try:
            yield
        finally:
            os.environ["SHAPEHAPPENS_CACHE"] = usual
