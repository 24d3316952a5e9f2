"""Edit one token's state at one layer, and see what the model then does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from copy import deepcopy
from inspect import signature
from numbers import Integral
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from transformers import Cache

from .answers import among_choices, forced_choices
from .batches import in_batches
from .forward import check_finite, evaluating, tapping
from .load import check_length, find_blocks, is_causal, resolve_model
from .packing import TREE_ARCHITECTURES
from .recording import Recording
from .tokens import as_prompts, encode

Edit = np.ndarray | Callable[[np.ndarray], np.ndarray]


def intervene(
    model: Any,
    prompts: pd.DataFrame | Sequence[str],
    edit: Edit,
    *,
    layer: int,
    site: str = "TE",
    tokenizer: Any = None,
    device: str | None = None,
    batch_size: int = 32,
) -> Recording:
    """Run prompts with the state at one site and layer changed.

    To try many edits on the same prompts, make one `Replay`.

    Parameters
    ----------
    model, prompts, tokenizer, device, batch_size
        As in `record`.
    edit : array of shape (n, d) or (d,), or function
        An array is added to the states. A function is given the states ``[n, d]``, and returns
        those to put in their place.
    layer : int
        Numbered as in `record`: what is edited is ``record(...)[site][:, layer]``.
    site : str
        A site of the prompts, or ``LP``.

    Returns
    -------
    Recording
        Every layer at `site` and at LP, and the answers if the prompts have choices.
    """
    options = {"tokenizer": tokenizer, "device": device, "batch_size": batch_size}
    return Replay(model, prompts, site=site, layers=[layer], **options).run(edit, layer)


class Replay:
    """Prompts that have been read once, and can be run again under any number of edits.

    In Llama, Qwen2, Gemma 2, GPT-2 and GPT-NeoX models, a run skips the tokens before the site
    and the blocks up to the layer, since no edit can change them. Other models run in full.

    Parameters
    ----------
    layers : list of int, optional
        The layers that will be edited, by default all. Fewer need less memory.
    model, prompts, site, tokenizer, device, batch_size
        As in `intervene`.

    Attributes
    ----------
    clean : Recording
        The run without an edit.
    """

    def __init__(
        self,
        model: Any,
        prompts: pd.DataFrame | Sequence[str],
        *,
        site: str = "TE",
        layers: Collection[int] | None = None,
        tokenizer: Any = None,
        device: str | None = None,
        batch_size: int = 32,
    ) -> None:
        self._table, self._site = as_prompts(prompts), site
        model, tokenizer = resolve_model(model, tokenizer, device)
        depth = len(find_blocks(model))
        self._layers = list(range(depth + 1) if layers is None else layers)
        for layer in self._layers:
            if not isinstance(layer, Integral) or not 0 <= layer <= depth:
                raise ValueError(f"There is no layer {layer!r}: this model has 0 to {depth}.")
        self._encoded = encode(tokenizer, self._table, answers=is_causal(model.config))
        sites = [name for name in self._encoded[0].positions if name != "A"]
        if site not in sites:
            raise ValueError(f"Cannot edit site {site!r}: before the answer there are {sites}.")
        self._answers = bool(self._encoded[0].choices) and model.get_output_embeddings() is not None

        # Prompts that are alike in all three need no padding, in the cache or after it.
        alike = defaultdict(list)
        for row, prompt in enumerate(self._encoded):
            check_length(model, len(prompt.ids), f"Prompt {row}")
            alike[len(prompt.ids), prompt.positions[site], prompt.positions["LP"]].append(row)

        def first_run(rows: Sequence[int]) -> _Batch:
            prompts = [self._encoded[row] for row in rows]
            ids = torch.tensor([prompt.ids for prompt in prompts], device=model.device)
            positions = [prompts[0].positions[name] for name in (site, "LP")]
            return _Batch(model, ids, positions, self._answers, self._layers)

        self._batches = [
            (list(part), batch)
            for rows in alike.values()
            for part, batch in in_batches(first_run, rows, batch_size)
        ]
        self.clean = self._gather(lambda _, batch: batch.clean)

    def run(self, edit: Edit, layer: int) -> Recording:
        """Return the run with an edit at a layer, as `intervene` does."""
        if layer not in self._layers:
            raise ValueError(f"Layer {layer!r} is not among this replay's: {self._layers}.")
        states = self.clean[self._site][:, layer]
        given = np.asarray(edit(states.copy()) if callable(edit) else edit, dtype=np.float32)
        if given.shape not in (states.shape, states.shape[1:]):
            raise ValueError(
                f"The edit has shape {list(given.shape)}, and the states {list(states.shape)}."
            )
        if not np.isfinite(given).all():
            raise ValueError("The edit contains NaN or infinity.")
        changed = np.broadcast_to(given, states.shape).copy() if callable(edit) else states + given
        new = torch.from_numpy(changed)
        return self._gather(lambda rows, batch: batch.run_edited(layer, new[rows]))

    def _gather(self, run: Callable[[list[int], "_Batch"], "_Outcome"]) -> Recording:
        parts, probabilities = [], {}
        for rows, batch in self._batches:
            states, logits = run(rows, batch)
            check_finite(states)
            parts.append(states)
            for row, scores in zip(rows, () if logits is None else logits, strict=False):
                probabilities[row] = among_choices(self._encoded[row], scores)
        order = np.argsort([row for rows, _ in self._batches for row in rows])
        read = torch.cat(parts).numpy()[order]
        answers = (
            forced_choices(self._table, self._encoded, probabilities) if self._answers else None
        )
        return Recording({self._site: read[:, 0], "LP": read[:, 1]}, answers)


# The states [prompts, 2, layers + 1, d] at the site and at LP, and the logits at LP.
_Outcome = tuple[torch.Tensor, torch.Tensor | None]


def _cache_name(network: Any) -> str:
    """Name the argument that takes a cache, which changed within transformers 5."""
    return "cache" if "cache" in signature(network.forward).parameters else "past_key_values"


class _Batch:
    """Prompts of one length, and what their clean run leaves that an edited run can reuse."""

    def __init__(
        self,
        model: Any,
        ids: torch.Tensor,
        positions: list[int],
        answers: bool,
        layers: Collection[int],
    ) -> None:
        self._model, self._answers = model, answers
        self._resumes = model.config.model_type in TREE_ARCHITECTURES
        start = min(positions) if self._resumes else 0
        self._ids, self._read = ids[:, start:], [position - start for position in positions]
        self._cache = None
        if start:
            with evaluating(model):
                output = model.base_model(ids[:, :start], use_cache=True)
            self._cache = next(x for x in output.values() if isinstance(x, Cache))
        self._outputs: dict[int, Any] = {}

        def keeper(layer: int) -> Callable[..., None]:
            return lambda _, __, output: self._outputs.update({layer: output})

        with ExitStack() as hooks:
            for layer, block in enumerate(find_blocks(self._model), 1):
                if self._resumes and layer in layers:
                    hooks.enter_context(block.register_forward_hook(keeper(layer)))
            self.clean = self._run({})

    def run_edited(self, layer: int, new: torch.Tensor) -> _Outcome:
        with ExitStack() as patches:
            if layer in self._outputs:
                for block in find_blocks(self._model)[:layer]:
                    patches.enter_context(
                        patch.object(block, "forward", lambda *_, **__: self._outputs[layer])
                    )
            states, logits = self._run({layer: new})
        states[:, :, :layer] = self.clean[0][:, :, :layer]
        return states, logits

    def _run(self, new_states: dict[int, torch.Tensor]) -> _Outcome:
        """Run the model, with the site's states replaced at the given layers."""
        (site, last), layers = self._read, []

        def tap(layer: int, states: torch.Tensor) -> torch.Tensor:
            if layer in new_states:
                states = states.clone()
                states[:, site] = new_states[layer].to(states)
            layers.append(states[:, self._read].float().cpu())
            return states

        model = self._model
        with evaluating(model), tapping(model, tap), ExitStack() as hooks:
            if self._answers:
                head = model.get_output_embeddings()
                hooks.enter_context(head.register_forward_pre_hook(lambda _, x: x[0][:, [last]]))
            # A run writes to the cache, so each gets its own copy.
            network = model if self._answers else model.base_model
            past = {} if self._cache is None else {_cache_name(network): deepcopy(self._cache)}
            output = network(input_ids=self._ids, use_cache=bool(past), **past)
        logits = output.logits[:, 0].float().cpu() if self._answers else None
        return torch.stack(layers, dim=2), logits
