"""The result store: small tables on disk, each under a key that covers all that determines it.

A unit of work is a folder ``results/<experiment>/<unit>-<key>`` that holds its tables as CSV and
a ``provenance.json``. The latter is written last and holds each table's checksum, so a unit that
was cut short or damaged is computed again, never served.
"""

import hashlib
import io
import json
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from platformdirs import user_cache_path

FORMAT = 1
FRESH_SINCE = "SHAPEHAPPENS_FRESH_SINCE"
LIBRARIES = ("shapehappens", "numpy", "scipy", "scikit-learn", "pandas", "torch", "transformers")

Tables = dict[str, pd.DataFrame]

_recordings: ContextVar[list[dict[str, Any]] | None] = ContextVar("recordings", default=None)


def cache_folder() -> Path:
    """Return where activations and checkpoints go, which are too large for the store."""
    return Path(os.environ.get("SHAPEHAPPENS_CACHE") or user_cache_path("shapehappens"))


def digest(key: Mapping[str, Any]) -> str:
    """Hash a key made of JSON values."""
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:12]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, suffix=".tmp") as folder:
        temporary = Path(folder, path.name)
        yield temporary
        temporary.replace(path)


def significant(value: float) -> str:
    """Write a number that may be tiny as text, since tables round numbers to four decimals."""
    return f"{value:.4g}"


def note_recording(provenance: dict[str, Any]) -> None:
    """Add how some activations were recorded to the provenance of the unit being computed."""
    if (notes := _recordings.get()) is not None:
        notes.append(provenance)


def is_outdated(path: Path) -> bool:
    """Tell whether a file predates a ``--fresh`` run. What the run itself wrote is reused."""
    return path.stat().st_mtime < float(os.environ.get(FRESH_SINCE, "-inf"))


@dataclass(frozen=True)
class Unit:
    """An independent piece of an experiment, such as one model on one task.

    Attributes
    ----------
    experiment
        The folder that it is stored in.
    about
        What tells it from the other units. These become columns of its tables.
    key
        All else that determines the tables: parameters, prompts, model and version.
    compute
        Returns the tables by name.
    """

    experiment: str
    about: Mapping[str, Any]
    key: Mapping[str, Any]
    compute: Callable[[], Tables]

    @property
    def path(self) -> Path:
        """The unit's folder, relative to the store."""
        name = re.sub(r"[^\w.-]+", "_", "-".join(map(str, self.about.values())))
        return Path(self.experiment, f"{name}-{digest({'about': dict(self.about), **self.key})}")


@dataclass(frozen=True)
class Store:
    """A folder of stored units.

    Attributes
    ----------
    published
        Another store, whose units are served if this one lacks them. It is never written to.
    """

    root: Path
    published: "Store | None" = None

    def gather(self, units: Iterable[Unit]) -> Tables:
        """Return the tables of all the units, stacked by name, computing those that are missing."""
        stacks = defaultdict(list)
        for unit in units:
            for name, table in self.get(unit).items():
                stacks[name].append(pd.DataFrame(dict(unit.about), index=table.index).join(table))
        return {name: pd.concat(stack, ignore_index=True) for name, stack in stacks.items()}

    def get(self, unit: Unit) -> Tables:
        """Return a unit's tables as they are stored, computing them first if need be."""
        if (tables := self.read(unit)) is not None:
            return tables
        with self._lock(unit):
            # Another run may have finished it while this one waited.
            if (tables := self.read(unit)) is None:
                print(f"Computing {unit.path}", file=sys.stderr)
                tables = self._write(unit, files_of(unit))
        return tables

    def put(self, unit: Unit, files: Mapping[str, str]) -> None:
        """Store what `files_of` gave for a unit, perhaps on another machine."""
        with self._lock(unit):
            self._write(unit, files)

    def _lock(self, unit: Unit) -> FileLock:
        folder = self.root / unit.path
        folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{folder}.lock")

    def _write(self, unit: Unit, files: Mapping[str, str]) -> Tables:
        for name, text in files.items():
            with replacing(self.root / unit.path / name) as temporary:
                temporary.write_text(text, encoding="utf-8", newline="\n")
        return _parse({n.removesuffix(".csv"): t for n, t in files.items() if n.endswith(".csv")})

    def read(self, unit: Unit) -> Tables | None:
        """Return a unit's tables, or None if they are missing, damaged or outdated."""
        return self._read(unit) or (self.published.read(unit) if self.published else None)

    def _read(self, unit: Unit) -> Tables | None:
        record = self.root / unit.path / "provenance.json"
        try:
            provenance = json.loads(record.read_bytes())
            if provenance["format"] > FORMAT:
                raise RuntimeError(f"{record} comes from a newer shapehappens. Upgrade to read it.")
            texts = {
                name: record.with_name(f"{name}.csv").read_text(encoding="utf-8")
                for name in provenance["tables"]
            }
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if is_outdated(record) or _checksums(texts) != provenance["tables"]:
            return None
        return _parse(texts)


def files_of(unit: Unit) -> dict[str, str]:
    """Compute a unit, and return the text of each of its files in the order of writing."""
    recordings: list[dict[str, Any]] = []
    started, token = time.perf_counter(), _recordings.set(recordings)
    try:
        tables = unit.compute()
    finally:
        _recordings.reset(token)
    texts = {
        name: t.round(4).to_csv(index=False, lineterminator="\n") for name, t in tables.items()
    }
    provenance = {
        "format": FORMAT,
        "about": dict(unit.about),
        "key": dict(unit.key),
        "libraries": {library: version(library) for library in LIBRARIES},
        "analysis": {"device": "cpu", "precision": "float64"},
        "recordings": recordings,
        "seconds": round(time.perf_counter() - started, 1),
        "tables": _checksums(texts),
    }
    files = {f"{name}.csv": text for name, text in texts.items()}
    return {**files, "provenance.json": json.dumps(provenance, indent=1) + "\n"}


def _checksums(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}


def _parse(texts: Mapping[str, str]) -> Tables:
    return {
        name: pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])
        for name, text in texts.items()
    }
