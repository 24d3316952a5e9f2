"""Work through items in batches, and halve the batch when memory runs out."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size

Item = TypeVar("Item")
Result = TypeVar("Result")


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether an error is about memory. CUDA's libraries each have words of their own."""
    is_named = re.search("out of memory|_ALLOC_FAILED", str(error))
    return bool(is_named or should_reduce_batch_size(error))


def in_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    size: int,
    most: Callable[[Sequence[Item]], int] = len,
) -> Iterator[tuple[Sequence[Item], Result]]:
    """Yield each batch with what `work` makes of it. Batches that are done are not repeated.

    `most` says how many of the next `size` items may go together.
    """
    start = 0
    while batch := items[start : start + size]:
        batch = batch[: most(batch)]
        try:
            result = work(batch)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise RuntimeError(
                    "Out of memory on a single prompt. Use a smaller model, bfloat16 or 4 bits."
                ) from error
        else:
            yield batch, result
            start += len(batch)
            continue
        # Only out here has the traceback let go of the tensors.
        size = len(batch) // 2
        clear_device_cache(garbage_collection=True)
        warnings.warn(f"Out of memory. Going on with batches of {size}.", stacklevel=2)
