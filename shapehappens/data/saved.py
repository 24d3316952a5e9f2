"""Read activations that another tool saved."""

from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, in which most tools save)
import numpy as np
from safetensors import SafetensorError, safe_open

SUFFIXES = (".npy", ".safetensors")


def is_recording(path: Path) -> bool:
    """Tell whether `Recording.save` wrote a file, which then knows its layers and its checksum."""
    try:
        with safe_open(path, framework="numpy") as file:
            return "recording" in (file.metadata() or {})
    except SafetensorError:
        return False


def read_activations(path: Path, tensor: str | None = None) -> np.ndarray:
    """Return the array in a .npy file, or the one (or the named) tensor of a .safetensors file."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"Activations must be a .npy or .safetensors file, not {path.name}.")
    try:
        if suffix == ".npy":
            return np.asarray(np.lib.format.open_memmap(path, mode="r"))
        with safe_open(path, framework="numpy") as file:
            names = list(file.keys())
            name = names[0] if tensor is None and len(names) == 1 else tensor
            if name not in names:
                raise ValueError(f"choose a tensor with --tensor, from {', '.join(names)}")
            return np.asarray(file.get_tensor(name))
    except (SafetensorError, ValueError, EOFError) as error:
        raise ValueError(f"Cannot read {path.name}: {error}.") from error
    except (AttributeError, TypeError) as error:  # NumPy has no 8-bit floats
        raise ValueError(f"Cannot read {path.name}. Save it in float32. ({error})") from error
