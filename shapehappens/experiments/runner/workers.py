"""Compute the units that a store lacks, here or on a Dask cluster. One failure stops no other."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from shapehappens._support.extras import require
from shapehappens._support.files import FRESH_SINCE
from shapehappens.store import Files, Store, Unit, files_of

from .failures import Failure, attempt

# Units share a loaded model and put hooks on it, so a worker's threads must take turns.
_ONE_AT_A_TIME = threading.Lock()


def compute_missing(
    store: Store, units: Sequence[Unit], scheduler: str | None = None
) -> list[tuple[Unit, str]]:
    """Compute each unit that is not stored, and return those that failed, with the reason."""
    missing = [unit for unit in units if store.read(unit) is None]
    here = ((unit, attempt(partial(store.get, unit))) for unit in missing)
    failures = []
    for unit, outcome in _on_cluster(store, missing, scheduler) if scheduler else here:
        if isinstance(outcome, Failure):
            reason = outcome.reason
            with suppress(OSError):  # the disk may be what failed
                reason += f" (traceback: {store.keep_failure(unit, outcome.traceback)})"
            failures.append((unit, reason))
            print(f"Failed {unit.path}: {reason}", file=sys.stderr)
    return failures


def _on_cluster(store: Store, units: Sequence[Unit], scheduler: str) -> Iterator[tuple[Unit, Any]]:
    """Have workers compute and this process write, so that they need share no disk."""
    require("dask", "distributed")
    from distributed import Client, as_completed

    fresh_since = os.environ.get(FRESH_SINCE, "-inf")
    client: Any
    with Client(scheduler, set_as_default=False) as client:
        # Dask would take a Unit apart, as it does any dataclass, if it were an argument.
        waiting = {
            client.submit(_Task(unit, fresh_since), pure=False, priority=-rank): unit
            for rank, unit in enumerate(units)
        }
        if waiting:
            idle = "" if client.nthreads() else ". It has no worker yet, so they wait for one."
            print(f"Sent {len(waiting)} units to {scheduler}{idle}", file=sys.stderr)
        for future in as_completed(waiting, loop=client.loop):
            unit = waiting[future]
            yield unit, attempt(partial(_collect, future, store, unit))
            future.release()  # or losing its worker would compute it again


def _collect(future: Any, store: Store, unit: Unit) -> Failure | None:
    if isinstance(files := future.result(), Failure):
        return files
    store.put(unit, files)
    print(f"Computed {unit.path}", file=sys.stderr)
    return None


class _Task:
    def __init__(self, unit: Unit, fresh_since: str) -> None:
        self._unit, self._fresh_since = unit, fresh_since

    def __call__(self) -> Files | Failure:
        with _ONE_AT_A_TIME:
            os.environ[FRESH_SINCE] = self._fresh_since
            return attempt(partial(files_of, self._unit))
