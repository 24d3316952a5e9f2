"""One forward pass over a batch, which keeps only what was asked for and can be run with edits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import DynamicCache

from .anatomy import by_token, find_blocks, input_device, text_network
from .hooks import evaluating, setting, tapping
from .matmul import faster_products
from .packing import Request, Tree, batch_inputs, padded
from .tokens import common_start


class Outcome(NamedTuple):
    """A request's states ``[positions, layers, d]``, and its logits if it asked for them."""

    states: np.ndarray
    logits: torch.Tensor | None


class _Past(NamedTuple):
    keys: torch.Tensor
    values: torch.Tensor
    device: torch.device


class _Enough(Exception):
    """Ends a forward pass once the last layer that is wanted has been read."""


class Batch:
    """Trees that go through the model together.

    Parameters
    ----------
    requests
        The requests that the trees' paths are numbered by.
    layers
        The layers to read.
    editable
        The layers at which `run` may be given an edit. If the trees have a past, the first run
        keeps these layers, and an edited run starts from there. What is kept waits on the CPU, so
        that a GPU holds only the batch that is running.
    plain
        Leave the model's arithmetic as it is.
    """

    def __init__(
        self,
        model: Any,
        requests: Mapping[int, Request],
        trees: Sequence[Tree],
        layers: Sequence[int],
        editable: Collection[int] = (),
        plain: bool = False,
    ) -> None:
        self._model, self._blocks, self._layers = model, find_blocks(model), layers
        self._requests, self.trees, self._editable, self._plain = requests, trees, editable, plain
        self._inputs = batch_inputs(trees, model.dtype)
        self._shape = self._inputs["input_ids"].shape

        # Each place is a row of the batch and a token in it.
        self._read: list[tuple[int, int]] = []
        self._predicting: dict[tuple[int, int], int] = {}
        self._edited: dict[tuple[int, int], tuple[int, int]] = {}
        self._shares: dict[int, tuple[slice, int | None]] = {}
        for row, tree in enumerate(trees):
            for number, path in tree.paths.items():
                request, first, logits = requests[number], len(self._read), None
                self._read += [(row, path[at] - tree.past) for at in request.positions]
                if request.predicts is not None:
                    place = row, path[request.predicts] - tree.past
                    logits = self._predicting.setdefault(place, len(self._predicting))
                if request.edit:
                    for site, at in enumerate(request.edit[1]):
                        self._edited[row, path[at] - tree.past] = request.edit[0], site
                self._shares[number] = slice(first, len(self._read)), logits

        pasts = [tree.ids[: tree.past] for tree in trees]
        self._past = self._read_ahead(pasts) if any(pasts) else []
        self._resumable = {layer for layer in editable if layer and self._past}
        self._kept: dict[int, torch.Tensor] = {}
        self._extras: tuple[Any, ...] | None = None  # what follows the states in a block's output

    def part(self, trees: Sequence[Tree]) -> "Batch":
        """Return a batch of some of these trees, ready to be edited."""
        if len(trees) == len(self.trees):
            return self
        part = Batch(self._model, self._requests, trees, self._layers, self._editable, self._plain)
        part.run()
        return part

    def run(self, layer: int | None = None, new: np.ndarray | None = None) -> dict[int, Outcome]:
        """Return each request's outcome, with ``new[n, sites, d]`` as the edited tokens' states.

        The layers before an edited one may be skipped, so their states are not to be used.
        """
        read: dict[int, torch.Tensor] = {}
        tokens = partial(by_token, self._model, shape=self._shape)
        wanted, predicting, edited = map(_index, (self._read, self._predicting, self._edited))

        def tap(at: int, states: torch.Tensor) -> torch.Tensor:
            if at == layer and new is not None:
                states = self._kept.get(at, states).to(states.device, copy=True)
                rows = np.stack([new[place] for place in self._edited.values()])
                tokens(states)[edited] = torch.from_numpy(rows).to(states)
            if at in self._layers:
                read[at] = tokens(states)[wanted].detach()
            if at == max(self._layers) and not self._predicting:
                raise _Enough
            return states

        with ExitStack() as hooks:
            if self._predicting:
                head = self._model.get_output_embeddings()
                narrow = head.register_forward_pre_hook(lambda _, x: tokens(x[0])[predicting][None])
                hooks.enter_context(narrow)
            if self._past and not self._plain:
                # Nothing attends to what the last MLP gives, so it can leave out the unread tokens.
                mlp = self._blocks[-1].get_submodule("mlp")
                needed = _index({*self._read, *self._predicting})
                hooks.enter_context(setting(mlp, "forward", partial(_only_at, needed, mlp.forward)))
            if layer in self._kept:
                for block in self._blocks[:layer]:
                    hooks.enter_context(setting(block, "forward", lambda *x, **_: self._skip(x[0])))
            output = self._call(self._inputs, self._new_cache(), tap, keep=layer is None)
        if missing := [at for at in self._layers if at not in read]:
            raise ValueError(
                f"{type(self._model).__name__} is not supported: layer {missing[0]} cannot be "
                "read, because the model does not call that block."
            )
        states = torch.stack([read[at].float().cpu() for at in self._layers], dim=1).numpy()
        logits = output.logits[0].float().cpu() if self._predicting else torch.empty(0)
        if len(logits) != len(self._predicting):
            raise ValueError("This model does not compute its logits with its output embeddings.")
        if not np.isfinite(states).all() or logits.isnan().any() or logits.isposinf().any():
            raise FloatingPointError(
                "The model gave NaN or infinite activations. Half precision overflows in some "
                "models: load this one in float32 or bfloat16. If you made an edit, shrink it."
            )
        return {
            number: Outcome(states[share], None if at is None else logits[at])
            for number, (share, at) in self._shares.items()
        }

    def _read_ahead(self, pasts: list[list[int]]) -> list[_Past]:
        """Return each block's past. An opening that all share, such as a template, is read once."""
        cache, shared = DynamicCache(), common_start(min(pasts), max(pasts))
        if shared:
            opening = torch.tensor([pasts[0][:shared]])
            self._call({"input_ids": opening}, cache, self._stop_after_last)
            cache.batch_repeat_interleave(len(pasts))
        if any(rests := [past[shared:] for past in pasts]):
            self._call({"input_ids": padded(rests)["input_ids"]}, cache, self._stop_after_last)
        blocks: Any = cache.layers
        return [_Past(each.keys.cpu(), each.values.cpu(), each.keys.device) for each in blocks]

    def _new_cache(self) -> DynamicCache | None:
        """A run writes to the cache, so each gets its own."""
        cache = DynamicCache()
        for block, (keys, values, device) in enumerate(self._past):
            cache.update(keys.to(device), values.to(device), block)
        return cache if self._past else None

    def _call(
        self,
        inputs: Mapping[str, torch.Tensor],
        cache: Any,
        tap: Callable[[int, torch.Tensor], torch.Tensor],
        keep: bool = False,
    ) -> Any:
        """Call the model as its user would, so that any wrapper around it has its effect."""
        model = self._model
        given: dict[str, Any] = {name: x.to(input_device(model)) for name, x in inputs.items()}
        if hasattr(model.config.get_text_config(), "use_cache"):
            given["use_cache"] = cache is not None
        if cache is not None:  # this argument changed its name within transformers 5
            names = signature(text_network(model).forward).parameters
            given["cache" if "cache" in names else "past_key_values"] = cache
        with ExitStack() as hooks, suppress(_Enough):
            for layer in self._resumable if keep else ():
                keeper = partial(self._keep, layer)
                hooks.enter_context(self._blocks[layer - 1].register_forward_hook(keeper))
            hooks.enter_context(evaluating(model))
            hooks.enter_context(tapping(self._blocks, tap))
            if not self._plain:
                hooks.enter_context(faster_products(model))
            return model(**given)

    def _stop_after_last(self, layer: int, states: torch.Tensor) -> torch.Tensor:
        if layer == len(self._blocks):
            raise _Enough
        return states

    def _keep(self, layer: int, _: Any, __: Any, output: Any) -> None:
        if isinstance(output, tuple):
            output, self._extras = output[0], (None,) * (len(output) - 1)
        self._kept[layer] = output.cpu()

    def _skip(self, states: torch.Tensor) -> Any:
        """Hand on a block's input, in the form in which the model's blocks give their output."""
        return states if self._extras is None else (states, *self._extras)


def _only_at(
    places: tuple[torch.Tensor, ...], change: Callable[..., torch.Tensor], states: torch.Tensor
) -> torch.Tensor:
    changed = change(states[places])
    return changed.new_zeros(states.shape).index_put_(places, changed)


def _index(places: Collection[tuple[int, int]]) -> tuple[torch.Tensor, ...]:
    return tuple(torch.tensor(list(places), dtype=torch.long).reshape(-1, 2).T)
