"""Record a model's residual stream at each site of each prompt."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from .answers import among_choices, forced_choices
from .batches import in_batches
from .forward import check_finite, evaluating, run_batch
from .generate import continue_batch, first_choice
from .load import check_length, is_causal, resolve_model
from .packing import pack
from .recording import Recording
from .tokens import Encoded, as_prompts, encode


def record(
    model: Any,
    prompts: pd.DataFrame | Sequence[str],
    *,
    tokenizer: Any = None,
    sites: Sequence[str] | None = None,
    device: str | None = None,
    batch_size: int = 16,
    generate: bool = False,
    chat: bool = False,
    progress: bool = True,
) -> Recording:
    """Read every layer at every site, in one forward pass per prompt.

    Parameters
    ----------
    model : str, path or transformers model
        A hub name, a folder, or a loaded model together with `tokenizer`.
    prompts : DataFrame or list of str
        As from `make_task`. Each pair of columns ``X_start`` and ``X_end`` adds a site X, at the
        last token of that span. LP, the last token of the prompt, is always a site. For a
        causal model an ``answer`` column adds site A, and ``choices`` the accuracy.
    tokenizer : optional
        The tokenizer of a loaded model.
    sites : list of str, optional
        Keep only these sites.
    device : str, optional
        ``cpu``, ``cuda`` or ``mps``. By default a named model goes to the fastest that is
        present, and a loaded one stays where it is.
    batch_size : int
        Sequences per forward pass; prompts that share a context count as one. The result does
        not depend on it, and it is halved if memory runs out.
    generate : bool
        Also generate 8 tokens greedily, for the paper's measure of accuracy.
    chat : bool
        Send each prompt as a user's turn, through the tokenizer's chat template.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Recording
        ``result[site]`` is a float32 array ``[n, layers + 1, d]`` in input order. Layer 0 is the
        input to the first block and layer k the output of block k, before any final norm.
    """
    table = as_prompts(prompts)
    model, tokenizer = resolve_model(model, tokenizer, device)

    # In an encoder an appended answer would leak into every other site.
    encoded = encode(tokenizer, table, answers=is_causal(model.config), chat=chat)
    for row, prompt in enumerate(encoded):
        check_length(model, len(prompt.ids) + len(prompt.answer), f"Prompt {row}")
    available = list(encoded[0].positions)
    sites = available if sites is None else [sites] if isinstance(sites, str) else list(sites)
    if not sites or set(sites) - set(available):
        raise ValueError(f"Cannot record sites {sites}: these prompts have {available}.")
    can_answer = bool(encoded[0].choices) and model.get_output_embeddings() is not None
    if generate and not can_answer:
        raise ValueError("generate=True needs a causal language model, and prompts with choices.")

    with evaluating(model):
        states, probabilities = _read(model, encoded, sites, batch_size, progress)
        answers = forced_choices(table, encoded, probabilities) if can_answer else None
        if answers is not None and generate:
            answers["generated"] = _generate(model, tokenizer, encoded, batch_size, progress)
            answers["generated_correct"] = [
                first_choice(written, choices) == str(answer)
                for written, choices, answer in zip(
                    answers["generated"], table["choices"], table["answer"], strict=True
                )
            ]
    return Recording(states, answers)


def _read(
    model: Any, encoded: Sequence[Encoded], sites: Sequence[str], batch_size: int, progress: bool
) -> tuple[dict[str, np.ndarray], dict[int, np.ndarray]]:
    """Return each site's states, and each row's probabilities among its choices."""
    states: dict[str, np.ndarray] = {}
    probabilities = {}
    with tqdm(total=len(encoded), desc="Recording", unit="prompt", disable=not progress) as bar:
        run = partial(run_batch, model, encoded=encoded, sites=sites)
        for trees, (read, logits) in in_batches(run, pack(model, encoded), batch_size):
            rows = [row for tree in trees for row in tree.paths]
            check_finite(read)
            for index, site in enumerate(sites):
                if site not in states:
                    states[site] = np.empty((len(encoded), *read.shape[2:]), dtype=np.float32)
                states[site][rows] = read[:, index].numpy()
            if logits is not None:
                for row, scores in zip(rows, logits, strict=True):
                    probabilities[row] = among_choices(encoded[row], scores)
            bar.update(len(rows))
    return states, probabilities


def _generate(
    model: Any, tokenizer: Any, encoded: Sequence[Encoded], batch_size: int, progress: bool
) -> list[str]:
    def length(row: int) -> int:
        return len(encoded[row].ids)

    def write(rows: Sequence[int]) -> list[str]:
        return continue_batch(model, tokenizer, [encoded[row] for row in rows])

    written: dict[int, str] = {}
    with tqdm(total=len(encoded), desc="Generating", unit="prompt", disable=not progress) as bar:
        for _, equal in groupby(sorted(range(len(encoded)), key=length), key=length):
            for rows, texts in in_batches(write, list(equal), batch_size):
                written.update(zip(rows, texts, strict=True))
                bar.update(len(rows))
    return [written[row] for row in range(len(encoded))]
