"""One forward pass over a batch, which keeps only what was asked for and can be run with edits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from enum import Enum
from functools import cache, partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import DynamicCache

from .anatomy import by_token, find_blocks, input_device, text_network
from .batches import HOLDERS
from .hooks import evaluating, setting, tapping
from .matmul import faster_products
from .packing import Request, Tree, batch_inputs, padded
from .tokens import common_start

# All but cuDNN's, which spends a tenth of a second planning for each new shape of batch.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Way(Enum):
    """The ways to run a model, from the fastest to the one that defines the result."""

    SHARED = "in trees, which share their common tokens"
    PADDED = "in padded batches"
    PLAIN = "one sequence at a time, as the model is written"


class Outcome(NamedTuple):
    """A request's states ``[positions, layers, d]``, scores ``[edits, tokens]`` and logits."""

    states: np.ndarray
    scores: np.ndarray
    logits: np.ndarray | None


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
        keeps these layers, and an edited run starts from there.
    way
        How far the model's arithmetic may be rearranged.
    """

    def __init__(
        self,
        model: Any,
        requests: Mapping[int, Request],
        trees: Sequence[Tree],
        layers: Sequence[int],
        editable: Collection[int] = (),
        way: Way = Way.PLAIN,
    ) -> None:
        self._model, self._blocks, self._layers = model, find_blocks(model), layers
        self._requests, self.trees, self._editable, self._way = requests, trees, editable, way
        self._inputs = batch_inputs(trees, model.dtype)
        self._shape = self._inputs["input_ids"].shape

        # A place is a token of the batch, counted through its rows.
        self._read: list[int] = []
        self._predicting: dict[int, int] = {}
        self._scored: list[tuple[int, int]] = []  # a prediction, and a token of the vocabulary
        self._whole: list[int] = []  # the predictions whose logits are kept
        self._edited: dict[int, tuple[int, int]] = {}  # to a row and a site of the edit
        self._shares: dict[int, tuple[slice, slice, int | None]] = {}
        for row, tree in enumerate(trees):
            for number, path in tree.paths.items():
                self._note(number, row * self._shape[1] - tree.past, path)

        pasts = [tree.ids[: tree.past] for tree in trees]
        self._past = self._read_ahead(pasts) if any(pasts) else []
        self._resumable = {layer for layer in editable if layer and self._past}
        self._kept: dict[int, torch.Tensor] = {}
        self._extras: tuple[Any, ...] | None = None  # what follows the states in a block's output
        HOLDERS.add(self)

    def _note(self, number: int, start: int, path: list[int]) -> None:
        """Note what a request wants, whose token i is at the place ``start + path[i]``."""
        request, reads, scores = self._requests[number], len(self._read), len(self._scored)
        self._read += [start + path[at] for at in request.positions]
        logits = None
        if request.predicts is not None:
            at = self._predicting.setdefault(start + path[request.predicts], len(self._predicting))
            self._scored += [(at, token) for token in request.scored]
            if not request.scored:
                logits = len(self._whole)
                self._whole.append(at)
        if request.edit:
            for site, at in enumerate(request.edit[1]):
                self._edited[start + path[at]] = request.edit[0], site
        self._shares[number] = (
            slice(reads, len(self._read)),
            slice(scores, len(self._scored)),
            logits,
        )

    def spill(self) -> bool:
        """Move what is kept between runs to the host. Return whether any was on a GPU."""
        held = [*self._kept.values(), *(past.keys for past in self._past)]
        self._past = [_Past(keys.cpu(), values.cpu(), home) for keys, values, home in self._past]
        self._kept = {layer: states.cpu() for layer, states in self._kept.items()}
        return any(tensor.device.type != "cpu" for tensor in held)

    def part(self, trees: Sequence[Tree]) -> "Batch":
        """Return a batch of some of these trees, ready to be edited."""
        if len(trees) == len(self.trees):
            return self
        part = Batch(self._model, self._requests, trees, self._layers, self._editable, self._way)
        part.run()
        return part

    def run(
        self, layer: int | None = None, new: np.ndarray | None = None, scores_only: bool = False
    ) -> dict[int, Outcome]:
        """Return each request's outcome, with ``new[edits, n, sites, d]`` at the edited tokens.

        Each edit gets a copy of the batch. States and logits are those under the first, and the
        layers before the edited one may be skipped, so their states are not to be used.
        """
        copies, (rows, width) = 1 if new is None else len(new), self._shape
        tokens = partial(by_token, self._model, shape=(copies * rows, width))
        reads, layers = ([], []) if scores_only else (self._read, self._layers)
        places = {"read": reads, "edited": self._edited, "predicting": self._predicting}
        places["needed"] = {*reads, *self._predicting}
        read: dict[int, torch.Tensor] = {}

        @cache
        def index(name: str, device: torch.device) -> tuple[torch.Tensor, ...]:
            own = np.array(list(places[name]), dtype=np.int64)
            every = own + rows * width * np.arange(1 if name == "read" else copies)[:, None]
            return tuple(torch.from_numpy(np.stack(np.divmod(every.ravel(), width))).to(device))

        def tap(at: int, states: torch.Tensor) -> torch.Tensor:
            if at == layer and at in self._kept:
                states = _repeated(self._kept[at].to(states.device), copies)
            if at == layer and new is not None:
                states = states.clone()
                edits = new[:, *np.array(list(self._edited.values())).T].reshape(-1, new.shape[-1])
                tokens(states)[index("edited", states.device)] = torch.from_numpy(edits).to(states)
            if at in layers:
                read[at] = tokens(states)[index("read", states.device)]
            if at == max(self._layers) and not self._predicting:
                raise _Enough
            return states

        def only_where_needed(change: Callable[..., torch.Tensor], x: torch.Tensor) -> torch.Tensor:
            changed = change(x[needed := index("needed", x.device)][None])[0]
            return changed.new_zeros(x.shape).index_put_(needed, changed)

        def narrow(_: Any, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
            return tokens(inputs[0])[index("predicting", inputs[0].device)][None]

        with ExitStack() as hooks:
            if self._predicting:
                head = self._model.get_output_embeddings()
                hooks.enter_context(head.register_forward_pre_hook(narrow))
            if self._way == Way.SHARED and (mlp := getattr(self._blocks[-1], "mlp", None)):
                # Nothing attends to what the last MLP gives, so it can leave out the unread tokens.
                hooks.enter_context(
                    setting(mlp, "forward", partial(only_where_needed, mlp.forward))
                )
            if layer in self._kept:
                for block in self._blocks[:layer]:
                    hooks.enter_context(setting(block, "forward", lambda *x, **_: self._skip(x[0])))
            inputs = {name: _repeated(x, copies) for name, x in self._inputs.items()}
            output = self._call(inputs, self._new_cache(copies), tap, keep=layer is None)
        if missing := [at for at in layers if at not in read]:
            raise ValueError(
                f"{type(self._model).__name__} is not supported: layer {missing[0]} cannot be "
                "read, because the model does not call that block."
            )
        return self._outcomes([read[at] for at in layers], output, copies)

    def _outcomes(self, read: list[torch.Tensor], output: Any, copies: int) -> dict[int, Outcome]:
        """Score and check on the device, and send the host only what was asked for."""
        logits = output.logits[0] if self._predicting else read[0].new_zeros(0, 1)
        if len(logits) != copies * len(self._predicting):
            raise ValueError("This model does not compute its logits with its output embeddings.")
        parts = logits.split(4 if logits.device.type == "cpu" else 1024)  # that stay in the cache
        totals = torch.cat([part.float().logsumexp(dim=1) for part in parts])
        totals = totals.reshape(copies, len(self._predicting))
        logits = logits.reshape(*totals.shape, logits.shape[-1])
        at, token = torch.tensor(self._scored, dtype=torch.long).reshape(-1, 2).T.to(logits.device)
        scores = logits[:, at, token] - totals[:, at]
        states = torch.stack([x.to(logits.device) for x in read], 1) if read else totals[:0]
        if not (states.isfinite().all() & totals.isfinite().all()):
            raise FloatingPointError(
                "The model gave NaN or infinite activations. Half precision overflows in some "
                "models: load this one in float32 or bfloat16. If you made an edit, shrink it."
            )
        kept = (states, scores, logits[0, self._whole])
        vectors, scored, whole = map(_on_host, kept)
        return {
            number: Outcome(vectors[reads], scored[:, own], None if row is None else whole[row])
            for number, (reads, own, row) in self._shares.items()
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
        return [_Past(each.keys, each.values, each.keys.device) for each in blocks]

    def _new_cache(self, copies: int) -> DynamicCache | None:
        """A run writes to the cache, so each gets its own."""
        cache = DynamicCache()
        for block, (keys, values, device) in enumerate(self._past):
            keys, values = (_repeated(x.to(device), copies) for x in (keys, values))
            cache.update(keys, values, block)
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
            if self._way != Way.PLAIN:
                hooks.enter_context(faster_products(model))
                hooks.enter_context(sdpa_kernel(ATTENTION))
            return model(**given)

    def _stop_after_last(self, layer: int, states: torch.Tensor) -> torch.Tensor:
        if layer == len(self._blocks):
            raise _Enough
        return states

    def _keep(self, layer: int, _: Any, __: Any, output: Any) -> None:
        if isinstance(output, tuple):
            output, self._extras = output[0], (None,) * (len(output) - 1)
        self._kept[layer] = output.clone()  # the next block, or a hook, may write to it

    def _skip(self, states: torch.Tensor) -> Any:
        """Hand on a block's input, in the form in which the model's blocks give their output."""
        return states if self._extras is None else (states, *self._extras)


def _on_host(values: torch.Tensor) -> np.ndarray:
    values = values.float()
    if values.is_cuda:  # a GPU writes to pinned memory several times as fast
        values = torch.empty_like(values, device="cpu", pin_memory=True).copy_(values)
    return values.cpu().numpy()


def _repeated(batch: torch.Tensor, copies: int) -> torch.Tensor:
    return batch if copies == 1 else torch.cat([batch] * copies)
