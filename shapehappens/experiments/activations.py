"""Record prompts for an experiment, through a cache in the user's cache folder."""

import hashlib
import io
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ..data.tasks import make_task
from ..models.recording import Recording
from ..profiles import Model
from ..store import cache_folder, digest, is_outdated, note_recording, replacing

# Raise this when `record` would return other numbers for the same model and prompts.
VERSION = 1


def identity(model: Model) -> dict[str, Any]:
    """Return all that determines a model's output, with the revision looked up if unpinned.

    A model that cannot be reached has no revision. Its units can be listed, and fail when run.
    """
    revision = model.revision or _newest(model.name)
    parts = {**asdict(model), "revision": revision if isinstance(revision, str) else None}
    if not model.four_bit:
        del parts["four_bit"]  # keys of format 1 name it only where it is set
    return {**parts, "recording": VERSION}


@cache
def _newest(name: str) -> str | OSError:
    if Path(name).is_dir():
        files = {p.name: (p.stat().st_size, p.stat().st_mtime_ns) for p in Path(name).iterdir()}
        return digest(files)
    from ..models.load import newest_revision

    try:
        return newest_revision(name)
    except OSError as error:
        return error


def fingerprint(prompts: pd.DataFrame) -> str:
    """Hash a table of prompts, with its labels."""
    return hashlib.sha256(prompts.to_json(orient="split", double_precision=8).encode()).hexdigest()


def recorded(
    model: Model,
    prompts: pd.DataFrame,
    *,
    alongside: Sequence[pd.DataFrame] = (),
    generate: bool = False,
) -> Recording:
    """Return the model's recording of the prompts, from the cache if it is there.

    Parameters
    ----------
    alongside
        Prompts with the same sites that will be wanted later. If `prompts` has to be recorded
        these are too, so that shared contexts are read once.
    generate
        As in `record`.
    """
    path = _path(model, prompts, generate)
    if not _is_usable(path):
        wanted = {_path(model, table, generate): table for table in [prompts, *alongside]}
        _record(model, {p: table for p, table in wanted.items() if not _is_usable(p)}, generate)
    with safe_open(path, framework="numpy") as file:
        states = {site: file.get_tensor(site) for site in file.keys()}  # noqa: SIM118
        about = file.metadata()
    note_recording(json.loads(about["provenance"]))
    if "answers" not in about:
        return Recording(states)
    return Recording(states, pd.read_json(io.StringIO(about["answers"]), orient="table"))


def task_prompts(name: str, n: int, **options: Any) -> pd.DataFrame:
    """Return the prompts that the experiments use for a task: always those of seed 0."""
    return _generated(name, n, **options).copy()


_generated = cache(make_task)


def _path(model: Model, prompts: pd.DataFrame, generate: bool) -> Path:
    read = prompts.filter(regex="^(text|answer|choices)$|_(start|end)$")
    key = digest({"model": identity(model), "prompts": fingerprint(read), "generate": generate})
    return cache_folder() / "activations" / f"{model.label}-{key}.safetensors"


def _is_usable(path: Path) -> bool:
    try:
        with safe_open(path, framework="numpy"):
            return not is_outdated(path)
    except (FileNotFoundError, SafetensorError):
        return False


@lru_cache(maxsize=1)
def loaded(model: Model) -> tuple[Any, Any]:
    """Return a model and its tokenizer, kept for the next unit. Do not train it."""
    return load_afresh(model)


def load_afresh(model: Model) -> tuple[Any, Any]:
    """Return a model and its tokenizer that nothing else holds."""
    from ..models.load import load_model, usable_dtype

    revision = model.revision or _newest(model.name)
    if isinstance(revision, OSError):
        raise revision
    device = None if model.dtype == "float32" else "auto"
    settings = {"revision": revision, "dtype": usable_dtype(model.dtype), "device": device}
    return load_model(**{**asdict(model), **settings})


@contextmanager
def noted(network: Any) -> Iterator[None]:
    """Add where, in what precision and for how long a model ran to the unit's provenance."""
    started = time.perf_counter()
    yield
    note_recording(_provenance(network, time.perf_counter() - started))


def _provenance(network: Any, seconds: float) -> dict[str, Any]:
    precision = str(network.dtype).removeprefix("torch.")
    return {"device": network.device.type, "precision": precision, "seconds": round(seconds, 1)}


def _record(model: Model, tables: dict[Path, pd.DataFrame], generate: bool) -> None:
    from ..models.load import is_causal
    from ..models.record import record

    network, tokenizer = loaded(model)
    if not is_causal(network.config):
        raise ValueError(f"{model.name} is an encoder, so it cannot answer. Pass it as --encoder.")
    together = pd.concat(tables.values(), ignore_index=True)
    started = time.perf_counter()
    recording = record(network, together, tokenizer=tokenizer, generate=generate)
    seconds_per_prompt = (time.perf_counter() - started) / len(together)
    start = 0
    for path, table in tables.items():
        rows = slice(start, start := start + len(table))
        seconds = seconds_per_prompt * len(table)
        about = {"provenance": json.dumps(_provenance(network, seconds))}
        if recording.answers is not None:
            about["answers"] = recording.answers[rows].to_json(orient="table", index=False)
        with replacing(path) as temporary:
            save_file({site: recording[site][rows] for site in recording}, temporary, about)
