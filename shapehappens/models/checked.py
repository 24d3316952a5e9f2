"""The one way in which text goes through a model: fast if that gives the plain result.

The plain result is that of one sequence, alone and unpadded. Padding and shared tokens change it
in some models, and no config says in which. So the first batch holds the sequences on which they
would do most harm, and those are run plainly too.
"""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from .anatomy import find_blocks, is_causal
from .batches import in_batches, tokens_per_batch
from .forward import Batch, Outcome, Way
from .hooks import tapping
from .packing import Request, Tree, has_plain_attention, pack

Run = tuple[Batch, dict[int, Outcome]]


def tolerance(model: Any) -> float:
    """Return the share of a vector's length by which rounding, block by block, may move it.

    Batches move pythia-410m by up to 7e-5 in float32, and SmolLM2-135M by 0.03 in bfloat16.
    """
    return max(2e-5 * len(find_blocks(model)), 12 * torch.finfo(model.dtype).eps)


def run_checked(
    model: Any,
    requests: Sequence[Request],
    layers: Sequence[int],
    batch_size: int | None = None,
    *,
    editable: Collection[int] = (),
    progress: Callable[[float], None] = lambda _: None,
) -> Iterator[Run]:
    """Yield batches that together hold all the requests, each with its requests' outcomes.

    The outcomes include some that only the check asked for, under negative numbers. `editable` is
    as for `Batch`. `progress` is told the share that is done after every block, since a large model
    takes minutes over one batch.
    """
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"batch_size must be 1 or more, not {batch_size}.")
    asked = dict(enumerate(requests))
    predicts = any(request.predicts is not None for request in requests)
    blocks = find_blocks(model)
    depth = len(blocks) if predicts else max(*layers, 1)

    def runs(trees: Sequence[Tree], way: Way) -> Iterator[Run]:
        done, total = 0, sum(len(tree.paths) for tree in trees)

        def run(part: Sequence[Tree]) -> Run:
            nonlocal done
            batch = Batch(model, asked, part, layers, editable, way)
            running = sum(len(tree.paths) for tree in part)

            def report(layer: int, states: torch.Tensor) -> torch.Tensor:
                progress((done + running * layer / depth) / total)
                return states

            with tapping(blocks, report):
                outcomes = batch.run()
            done += running
            progress(done / total)
            return batch, outcomes

        size = 1 if way == Way.PLAIN else batch_size
        batches = in_batches(run, trees, size, tokens_per_batch(model), attrgetter("cost"))
        return (each for _, each in batches)

    shares = has_plain_attention(model, max(len(request.ids) for request in requests))
    for way in [Way.SHARED, Way.PADDED] if shares else [Way.PADDED]:
        trees = pack(requests, is_causal(model.config), branches=way == Way.SHARED)
        witnesses = _add_witnesses(trees, asked, predicts)
        fast, held = runs(trees, way), []
        seen: dict[int, Outcome] = {}
        try:
            while not seen.keys() >= witnesses:
                held.append(next(fast))
                seen.update(held[-1][1])
            gap = max(_gap(seen[n], _alone(model, asked, n, layers)) for n in witnesses)
            if (deepest := max(trees, key=attrgetter("past"))).past:
                gap = max(gap, _gap_on_resuming(model, asked, deepest, max(editable)))
            problem = f"a state or the logits moved by {gap:.2g} of their length"
        except Exception as error:
            # If the fault is not the batch's, the plain pass raises it again.
            gap, problem = np.inf, f"it failed with {type(error).__name__}: {str(error)[:100]}"
        del seen
        if gap <= tolerance(model):
            while held:
                yield held.pop(0)
            yield from fast
            return
        del fast, held
    plain = runs(pack(requests, nests=False, branches=False), Way.PLAIN)
    yield next(plain)
    warnings.warn(
        f"Running {type(model).__name__} on one prompt at a time, which is right but slower. In a "
        f"batch, {problem}.",
        stacklevel=4,
    )
    yield from plain


def _add_witnesses(trees: list[Tree], asked: dict[int, Request], predicts: bool) -> set[int]:
    """Ask again for the longest request, the shortest, and the one most exposed to others.

    Their trees move to the front. The last token is next to the padding, and to whatever shares its
    row, so that is the one to compare.
    """
    homes = {number: tree for tree in trees for number in tree.paths}

    def length(number: int) -> int:
        return len(asked[number].ids)

    def exposure(number: int) -> tuple[int, int]:
        tree = homes[number]
        return tree.paths[number][-1] + 1 - length(number), len(tree.ids) - length(number)

    shortest = min(homes, key=length)
    chosen = [max(homes, key=length), shortest, max([shortest, *homes], key=exposure)]
    witnesses = {}
    for rank, number in enumerate(dict.fromkeys(chosen), 1):
        last, witnesses[-rank] = length(number) - 1, homes[number]
        asked[-rank] = Request(asked[number].ids, [last], last if predicts else None)
        homes[number].paths[-rank] = homes[number].paths[number]
    first = [trees[0], *witnesses.values()]  # the costliest sets the size of the batch
    trees[:] = {id(tree): tree for tree in [*first, *trees]}.values()
    return set(witnesses)


def _alone(model: Any, asked: Mapping[int, Request], number: int, layers: Sequence[int]) -> Outcome:
    ids = asked[number].ids
    return Batch(model, asked, [Tree(ids, {number: list(range(len(ids)))})], layers).run()[number]


def _gap_on_resuming(model: Any, asked: Mapping[int, Request], tree: Tree, layer: int) -> float:
    """An edit skips the blocks before it, so later ones must need only the states from those."""
    depth = len(find_blocks(model))
    layer = min(layer, depth - 1)
    batch = Batch(model, asked, [tree], [depth], [layer], Way.SHARED)
    return max(map(_gap, batch.run().values(), batch.run(layer).values()))


def _gap(fast: Outcome, plain: Outcome) -> float:
    """Return the largest distance between two outcomes' vectors, as a share of their length."""
    pairs = [(fast.states, plain.states)]
    if fast.logits is not None and plain.logits is not None:
        pairs.append((np.nan_to_num(fast.logits), np.nan_to_num(plain.logits)))
    distances = (np.linalg.norm(a.astype(float) - b, axis=-1) for a, b in pairs)
    lengths = (np.linalg.norm(b.astype(float), axis=-1).clip(1e-30) for _, b in pairs)
    return max(
        float(np.max(d / length, initial=0)) for d, length in zip(distances, lengths, strict=True)
    )
