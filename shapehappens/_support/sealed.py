"""Arrays and text in one safetensors file, with a checksum."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from .files import replacing


def write_sealed(path: Path, arrays: Mapping[str, np.ndarray], about: Mapping[str, str]) -> None:
    """Write arrays and text, so that the file is either whole or not there."""
    whole = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    try:
        with replacing(path) as temporary:
            save_file(whole, temporary, {**about, "checksum": _checksum(whole, about)})
    except SafetensorError as error:  # as on a full disk
        raise OSError(f"Cannot write {path}: {error}") from error


def read_sealed(
    path: Path, kind: str, unsealed: set[str]
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return the arrays and the text, or raise ValueError if they are not what was written.

    `unsealed` names the texts that a file of this `kind` held before it had a checksum.
    """
    try:
        with safe_open(path, framework="numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            about = file.metadata() or {}
    except (SafetensorError, AttributeError, TypeError) as error:  # or a type that NumPy lacks
        raise ValueError(f"{path} is cut short, or is not a saved {kind}: {error}") from error
    if about and set(about) <= unsealed:
        return arrays, about
    if "checksum" not in about or not {kind, *unsealed} & set(about):
        raise ValueError(f"{path} is damaged, or is not a saved {kind}.")
    if about.pop("checksum") != _checksum(arrays, about):
        raise ValueError(f"{path} is damaged: its contents do not match their checksum.")
    return arrays, about


def _checksum(arrays: Mapping[str, np.ndarray], about: Mapping[str, str]) -> str:
    forms = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    total = zlib.crc32(json.dumps([forms, dict(about)], sort_keys=True).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].data, total)
    return f"crc32:{total:08x}"
