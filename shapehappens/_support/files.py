"""The cache folder, and writes that a kill cannot leave half done."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

FRESH_SINCE = "SHAPEHAPPENS_FRESH_SINCE"
_SCRATCH = ".shapehappens-"


def cache_folder() -> Path:
    """Return where activations and checkpoints go, which are too large for the store."""
    return Path(os.environ.get("SHAPEHAPPENS_CACHE") or user_cache_path("shapehappens"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_what_a_kill_left(path.parent)
    with (
        tempfile.TemporaryDirectory(".tmp", _SCRATCH, path.parent) as folder,
        FileLock(Path(folder, _SCRATCH)),
    ):
        temporary = Path(folder, path.name)
        temporary.touch()
        mode = (path if path.exists() else temporary).stat().st_mode
        yield temporary
        temporary.chmod(mode)  # safetensors writes files that only their owner can read
        temporary.replace(path)


def _remove_what_a_kill_left(folder: Path) -> None:
    for lock in folder.glob(f"{_SCRATCH}*.tmp/{_SCRATCH}"):
        # A save that is under way holds its lock, and has taken it before it writes.
        with suppress(OSError):
            if len(list(lock.parent.iterdir())) > 1:
                with FileLock(lock, blocking=False):
                    shutil.rmtree(lock.parent, ignore_errors=True)


def is_outdated(path: Path) -> bool:
    """Tell whether a file predates a ``--fresh`` run. What the run itself wrote is reused."""
    return path.stat().st_mtime < float(os.environ.get(FRESH_SINCE, "-inf"))
