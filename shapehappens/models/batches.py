"""Work through items in batches that suit the device, and make room when memory runs out."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any, TypeVar
from weakref import WeakSet

from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

Item = TypeVar("Item")
Result = TypeVar("Result")

# Whatever keeps tensors on a GPU between passes. Its `spill` moves them, and says if it had any.
HOLDERS: WeakSet[Any] = WeakSet()


def tokens_per_batch(model: Any) -> int:
    """Return enough tokens to keep a GPU busy, or as many as a CPU's caches hold the states of."""
    if model.device.type not in ("cpu", "meta"):
        return 16_384
    return min(max(2**20 // int(model.get_input_embeddings().weight.shape[-1]), 1024), 8192)


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether an error is about memory. CUDA's libraries each have words of their own."""
    is_named = re.search("out of memory|_ALLOC_FAILED", str(error))
    return bool(is_named or should_reduce_batch_size(error))


def in_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    size: int | None,
    tokens: float = float("inf"),
    cost: Callable[[Item], int] = lambda _: 1,
) -> Iterator[tuple[Sequence[Item], Result]]:
    """Yield each batch with what `work` makes of it. Batches that are done are not repeated.

    A batch has at most `size` items, and about so many `tokens`. The costliest come first.
    """
    start, size, is_retry = 0, size or len(items), False
    while waiting := len(items) - start:
        most = min(size, max(tokens // cost(items[start]), 4))  # the check needs four together
        batch = items[start : start + ceil(waiting / ceil(waiting / most))]  # all about as large
        try:
            result = work(batch)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            # A retry leaves tensors of its own to spill, and the next would only make them again.
            has_room = any([holder.spill() for holder in HOLDERS]) and not is_retry
            if len(batch) == 1 and not has_room:
                raise RuntimeError(
                    "Out of memory on a single prompt. Use a smaller model, bfloat16 or 4 bits."
                ) from error
        else:
            yield batch, result
            start, is_retry = start + len(batch), False
            continue
        is_retry = True
        clear_device_cache(garbage_collection=True)  # out here, the traceback has let go
        if not has_room:
            size = ceil(len(batch) / 2)
            warnings.warn(f"Out of memory. Going on with batches of {size}.", stacklevel=2)
