"""The result store: small tables on disk, each under a key that covers all that determines it.

A unit of work is a folder ``results/<experiment>/<unit>-<key>`` that holds its tables as CSV and
a ``provenance.json``. The latter is written last and holds each table's checksum, so a unit that
was cut short or damaged is computed again, never served. A table's column ``geometry`` holds
`Geometry` objects: each is a file of its own, and the CSV has that file's name.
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
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from filelock import FileLock

from . import __version__
from ._support.files import is_outdated, replacing

if TYPE_CHECKING:
    from .inference.geometry import Geometry

FORMAT = 1
LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "torch", "transformers")

Tables = dict[str, pd.DataFrame]
Files = Mapping[str, bytes]


@dataclass(frozen=True)
class _Running:
    """The unit that is being computed: its name, and what the code below it has noted."""

    name: str
    recordings: list[dict[str, Any]] = field(default_factory=list)
    calls: Iterator[int] = field(default_factory=count)


_running: ContextVar[_Running | None] = ContextVar("running", default=None)


def digest(key: Mapping[str, Any]) -> str:
    """Hash a key made of JSON values."""
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:12]


def note_recording(provenance: dict[str, Any]) -> None:
    """Add where and in what precision a model ran to the provenance of the unit being computed."""
    if (running := _running.get()) and provenance not in running.recordings:
        running.recordings.append(provenance)


def name_for_scratch() -> str | None:
    """Return a new name on each call within a unit, and the same ones if the unit starts again."""
    running = _running.get()
    return f"{running.name}-{next(running.calls)}" if running else None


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
        All else that determines the tables: for a study, its arguments and its code.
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
class StoredUnit:
    """What a unit's folder holds.

    Attributes
    ----------
    tables
        The tables by name.
    provenance
        What was asked for, under ``about`` and ``key``, and how it ran.
    """

    tables: Tables
    provenance: dict[str, Any]


def open_unit(folder: str | os.PathLike[str]) -> StoredUnit:
    """Open a unit's folder by its path, whichever release wrote it and whatever its key is now."""
    record = Path(folder, "provenance.json")
    if not record.is_file():
        raise FileNotFoundError(f"{folder} is not a stored unit: it has no provenance.json.")
    try:
        provenance = json.loads(record.read_bytes())
        if provenance["format"] > FORMAT:
            raise RuntimeError(f"{record} comes from a newer shapehappens. Upgrade to read it.")
        sums = {f"{name}.csv": each for name, each in provenance["tables"].items()}
        # As text, since git may have changed the ends of the lines.
        files = {name: record.with_name(name).read_text("utf-8").encode() for name in sums}
        sums |= (geometries := provenance.get("geometries", {}))
        files |= {name: record.with_name(name).read_bytes() for name in geometries}
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder} is damaged. {type(error).__name__}: {error}") from error
    for name, checksum in _checksums(files).items():
        if checksum != sums[name]:
            raise ValueError(f"{folder} is damaged: {name} has changed since it was written.")
    return StoredUnit(tables_in(files), provenance)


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
        units = list(units)
        return stacked(units, map(self.get, units))

    def provenances(self, experiment: str = "*") -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield each unit's folder and provenance, whatever its key, from the oldest on."""
        records = self.root.glob(f"{experiment}/*/provenance.json")
        for record in sorted(records, key=lambda path: path.stat().st_mtime_ns):
            with suppress(ValueError):  # a damaged unit says nothing
                if not is_outdated(record):
                    yield record.parent, json.loads(record.read_bytes())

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

    def put(self, unit: Unit, files: Files) -> None:
        """Store what `files_of` gave for a unit, perhaps on another machine."""
        with self._lock(unit):
            self._write(unit, files)

    def keep_failure(self, unit: Unit, traceback: str) -> Path:
        """Write down why a unit failed, and return the file. It goes once the unit is stored."""
        with replacing(self._failure(unit)) as temporary:
            temporary.write_text(traceback, encoding="utf-8")
        return self._failure(unit)

    def _failure(self, unit: Unit) -> Path:
        return self.root / f"{unit.path}.failed.txt"

    def _lock(self, unit: Unit) -> FileLock:
        folder = self.root / unit.path
        folder.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{folder}.lock")

    def _write(self, unit: Unit, files: Files) -> Tables:
        for name, content in files.items():
            with replacing(self.root / unit.path / name) as temporary:
                temporary.write_bytes(content)
        self._failure(unit).unlink(missing_ok=True)
        return tables_in(files)

    def read(self, unit: Unit) -> Tables | None:
        """Return a unit's tables, or None if they are missing, damaged or outdated."""
        return self._read(unit) or (self.published.read(unit) if self.published else None)

    def _read(self, unit: Unit) -> Tables | None:
        folder = self.root / unit.path
        try:
            return None if is_outdated(folder / "provenance.json") else open_unit(folder).tables
        except (FileNotFoundError, ValueError):
            return None


def stacked(units: Iterable[Unit], tables: Iterable[Tables]) -> Tables:
    """Stack the tables of some units by name, with columns that say what each is about."""
    stacks = defaultdict(list)
    for unit, own in zip(units, tables, strict=True):
        for name, table in own.items():
            about = {column: value for column, value in unit.about.items() if column not in table}
            stacks[name].append(pd.DataFrame(about, index=table.index).join(table))
    return {name: pd.concat(stack, ignore_index=True) for name, stack in stacks.items()}


def files_of(unit: Unit) -> Files:
    """Compute a unit, and return the contents of its files in the order of writing."""
    running = _Running(unit.path.name)
    started, token = time.perf_counter(), _running.set(running)
    try:
        tables = unit.compute()
    finally:
        _running.reset(token)
    texts: dict[str, bytes] = {}
    geometries: dict[str, bytes] = {}
    for name, table in tables.items():
        if "geometry" in table:
            names = [f"{name}-{row}.safetensors" for row in range(len(table))]
            geometries |= dict(zip(names, map(_saved, table["geometry"]), strict=True))
            table = table.assign(geometry=names)
        texts[name] = table.to_csv(index=False, lineterminator="\n", float_format=_short).encode()
    provenance = {
        "format": FORMAT,
        "about": dict(unit.about),
        "key": dict(unit.key),
        "libraries": {"shapehappens": __version__} | {name: version(name) for name in LIBRARIES},
        "recordings": running.recordings,
        "seconds": round(time.perf_counter() - started, 1),
        "tables": _checksums(texts),
        **({"geometries": _checksums(geometries)} if geometries else {}),
    }
    files = {f"{name}.csv": text for name, text in texts.items()} | geometries
    return files | {"provenance.json": f"{json.dumps(provenance, indent=1)}\n".encode()}


def _short(value: float) -> str:
    """Keep four decimals, and of a tiny number, such as an IsoScore, three significant digits."""
    return f"{value:.3g}" if 0 < abs(value) < 0.01 else str(round(float(value), 4))


def tables_in(files: Files) -> Tables:
    """Return the tables among a unit's files, as a store would serve them."""
    tables = {
        Path(name).stem: pd.read_csv(io.BytesIO(text), keep_default_na=False, na_values=[""])
        for name, text in files.items()
        if name.endswith(".csv")
    }
    for table in tables.values():
        if "geometry" in table:
            table["geometry"] = [_loaded(files[name]) for name in table["geometry"]]
    return tables


def _saved(geometry: "Geometry") -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        geometry.save(path := Path(folder, "geometry"))
        return path.read_bytes()


def _loaded(content: bytes) -> "Geometry":
    from .inference.geometry import Geometry  # here, as it brings SciPy, which is slow to import

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "geometry")).write_bytes(content)
        return Geometry.load(path)


def _checksums(files: Files) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
