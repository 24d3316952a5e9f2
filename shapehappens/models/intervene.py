"""Edit the states of some tokens at one layer, and see what the model then does."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import as_array
from .anatomy import check_layers
from .batches import in_batches, tokens_per_batch
from .checked import Run, run_checked
from .forward import Batch, Outcome
from .load import resolve_model
from .packing import Tree
from .reading import Reading, own_shares
from .recording import Recording
from .tokens import Chat, as_prompts

Edit = np.ndarray | Callable[[np.ndarray], np.ndarray]


def intervene(
    model: Any,
    prompts: pd.DataFrame | Sequence[str],
    edit: Edit,
    *,
    layer: int,
    site: str | Sequence[str] = "TE",
    tokenizer: Any = None,
    device: str | None = None,
    batch_size: int | None = None,
    chat: Chat = False,
    revision: str | None = None,
    logits: bool = False,
) -> Recording:
    """Run prompts with the state at one site and layer changed.

    To try many edits on the same prompts, make one `Replay`.

    Parameters
    ----------
    model, prompts, tokenizer, device, batch_size, chat, revision, logits
        As in `record`.
    edit : array or tensor of shape (n, d) or (d,), or function
        An array is added to the states. A function is given the states ``[n, d]``, and returns
        those to put in their place.
    layer : int
        Numbered as in `record`: what is edited is ``record(...)[site][:, layer]``.
    site : str or list of str
        A site of the prompts, or ``LP``. Its last token is edited. The sites in a list are edited
        at once, and the states and the edit are then ``[n, sites, d]``.

    Returns
    -------
    Recording
        Every layer at `site` and at LP, the answers if the prompts have choices, and the logits
        if they were asked for.

    Examples
    --------
    >>> import shapehappens as sh
    >>> model, prompts = "HuggingFaceTB/SmolLM2-135M-Instruct", sh.make_task("next_month", n=3)
    >>> swapped = sh.intervene(model, prompts, lambda x: x[::-1], layer=1, logits=True)
    >>> swapped.logits.shape
    (3, 49152)
    """
    replay = Replay(
        model,
        prompts,
        site=site,
        layers=[layer],
        tokenizer=tokenizer,
        device=device,
        batch_size=batch_size,
        chat=chat,
        revision=revision,
        logits=logits,
    )
    return replay.run(edit, layer)


class Replay:
    """Prompts that have been read once, and can be run again under any number of edits.

    In a model with plain attention, a run skips the tokens before the site and the blocks up to the
    layer, which no edit can change. Other models run in full.

    Parameters
    ----------
    layers : list of int, optional
        The layers that will be edited, by default all. Fewer need less memory.
    model, prompts, site, tokenizer, device, batch_size, chat, revision, logits
        As in `intervene`.

    Attributes
    ----------
    clean : Recording
        The run without an edit.

    Examples
    --------
    >>> import shapehappens as sh
    >>> prompts = sh.make_task("next_month", n=3)
    >>> replay = sh.Replay("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, layers=[1])
    >>> swapped = replay.run(lambda x: x[::-1], layer=1)
    >>> change = swapped.answers["log_probability"] - replay.clean.answers["log_probability"]
    >>> bool(change.mean() < 0)
    True
    """

    def __init__(
        self,
        model: Any,
        prompts: pd.DataFrame | Sequence[str],
        *,
        site: str | Sequence[str] = "TE",
        layers: Collection[int] | None = None,
        tokenizer: Any = None,
        device: str | None = None,
        batch_size: int | None = None,
        chat: Chat = False,
        revision: str | None = None,
        logits: bool = False,
    ) -> None:
        table, self._is_one = as_prompts(prompts), isinstance(site, str)
        self._sites = sites = [site] if isinstance(site, str) else list(site)
        if not sites:
            raise ValueError("Name a site to edit.")
        model, tokenizer = resolve_model(model, tokenizer, device, revision)
        self._layers, every = check_layers(model, layers), check_layers(model, None)
        self._reading = Reading(
            model, tokenizer, table, [*sites, "LP"], every, chat=chat, logits=logits, edited=sites
        )
        self._batches: list[Batch] = []
        self._tokens, self._most = tokens_per_batch(model), batch_size

        def first_runs() -> Iterator[dict[int, Outcome]]:
            requests = self._reading.requests
            for batch, run in run_checked(
                model, requests, every, batch_size, editable=self._layers
            ):
                self._batches.append(batch)
                yield run

        self.clean = self._reading.gather(first_runs())

    def run(self, edit: Edit, layer: int) -> Recording:
        """Return the run with an `edit` at a `layer`, as `intervene` does."""
        states = self._states(layer)
        given = self._checked(edit(states.copy()) if callable(edit) else edit, states.shape)
        new = np.broadcast_to(given, states.shape) if callable(edit) else states + given
        run = self._reading.gather(self._edited_runs(layer, new[None], scores_only=False))
        for site in run:
            run[site][:, :layer] = self.clean[site][:, :layer]
        return run

    def log_probabilities(self, edits: np.ndarray, layer: int) -> np.ndarray:
        """Return each choice's log-probability ``[k, n, choices]`` under k `edits` at a `layer`.

        The edits, ``[k, n, d]``, are added to the states. It is faster than k calls of `run`: they
        share forward passes, and no state is read back. A row with fewer choices ends in NaN.
        """
        if not self._reading.answers:
            raise ValueError("This needs a causal language model, and prompts with choices.")
        states = self._states(layer)
        scores = self._reading.no_scores(len(edits))
        rows, cost = max((len(batch.trees), batch.trees[0].cost) for batch in self._batches)
        together = max(min(self._tokens // cost, self._most or self._tokens) // rows, 1)
        for start in range(0, len(edits), together):
            some = slice(start, start + together)
            new = np.stack([states + self._checked(edit, states.shape) for edit in edits[some]])
            for outcomes in self._edited_runs(layer, new, scores_only=True):
                self._reading.add_scores(scores[some], outcomes)
        return scores

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """Return the number ``[k, n]`` of the choice that `run` predicts, from such `scores`."""
        shares = (map(own_shares, self._reading.encoded, edit) for edit in scores)
        return np.array([[each.argmax() for each in edit] for edit in shares])

    def _states(self, layer: int) -> np.ndarray:
        if layer not in self._layers:
            raise ValueError(f"Layer {layer!r} is not among this replay's: {self._layers}.")
        by_site = np.stack([self.clean[site][:, layer] for site in self._sites], axis=1)
        return by_site[:, 0] if self._is_one else by_site

    @staticmethod
    def _checked(edit: Any, shape: tuple[int, ...]) -> np.ndarray:
        given = as_array(edit).astype(np.float32)
        if given.shape not in (shape, shape[1:]):
            raise ValueError(
                f"The edit has shape {list(given.shape)}, and the states {list(shape)}."
            )
        if not np.isfinite(given).all():
            raise ValueError("The edit contains NaN or infinity.")
        return given

    def _edited_runs(
        self, layer: int, new: np.ndarray, scores_only: bool
    ) -> Iterator[dict[int, Outcome]]:
        """Run every batch. One that runs out of memory is split, and stays so for later edits."""
        by_site = new.reshape(*new.shape[:2], len(self._sites), -1)

        def run(batch: Batch, trees: Sequence[Tree]) -> Run:
            part = batch.part(trees)
            return part, part.run(layer, by_site, scores_only)

        parts = []
        for batch in self._batches:
            for _, (part, outcomes) in in_batches(partial(run, batch), batch.trees, None):
                parts.append(part)
                yield outcomes
        self._batches = parts
