"""Let a piece of work fail without stopping the rest, or keeping its model in memory."""

import gc
import sys
import traceback
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ..subjects import unload

T = TypeVar("T")


class Failure(NamedTuple):
    """An exception as text. The exception itself would hold on to all that its frames held."""

    reason: str
    traceback: str


def attempt(work: Callable[[], T]) -> T | Failure:
    """Return what the work returns, or else how it failed."""
    try:
        return work()
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        failure = Failure(reason, "".join(traceback.format_exception(error)))
    free_memory()
    return failure


def free_memory() -> None:
    """Drop the loaded model, and hand the GPU's memory back for other processes to use."""
    unload()
    gc.collect()  # hooks and tracebacks make cycles
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
        if torch.backends.mps.is_available():
            torch.mps.empty_cache()
