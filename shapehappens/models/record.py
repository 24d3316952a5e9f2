"""Record a model's residual stream at each site of each prompt."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from .anatomy import check_layers
from .checked import run_checked
from .generate import continuations, first_choice
from .load import resolve_model
from .reading import Reading
from .recording import Recording
from .tokens import Chat, as_prompts

_BAR = "{l_bar}{bar}| {n:.1f}/{total} prompts [{elapsed}<{remaining}]"


def record(
    model: Any,
    prompts: pd.DataFrame | Sequence[str],
    *,
    tokenizer: Any = None,
    sites: Sequence[str] | None = None,
    device: str | None = None,
    batch_size: int | None = None,
    generate: bool = False,
    chat: Chat = False,
    progress: bool = True,
    layers: Sequence[int] | None = None,
    revision: str | None = None,
    pool: str = "last",
    logits: bool = False,
) -> Recording:
    """Read every layer at every site, in one forward pass per prompt.

    Each value is what a plain pass over that prompt alone gives. Batches are checked against such
    passes, and a model in which they differ is run one prompt at a time, with a warning.

    Parameters
    ----------
    model : str, path or transformers model
        A hub name, a folder, or a loaded model together with `tokenizer`.
    prompts : DataFrame or list of str
        As from `make_task` or `from_templates`. Each pair of columns ``X_start`` and ``X_end``
        adds a site X, for that span of characters. LP, the last token of the prompt, is always a
        site. For a causal model an ``answer`` column adds site A, the answer's first token, and
        ``choices`` the accuracy.
    tokenizer : optional
        The tokenizer of a loaded model.
    sites : list of str, optional
        Keep only these sites.
    device : str, optional
        ``cpu``, ``cuda`` or ``mps``. By default a named model goes to the fastest that is
        present, and a loaded one stays where it is.
    batch_size : int, optional
        The most sequences in a forward pass. By default a batch has as many tokens as suit the
        device. The result does not depend on it, and it is halved if memory runs out.
    generate : bool
        Also generate 8 tokens greedily, for the paper's measure of accuracy.
    chat : bool or dict
        Send each prompt as a user's turn, through the tokenizer's chat template. A dict holds
        arguments for the template, such as ``{"enable_thinking": False}``.
    progress : bool
        Show a progress bar.
    layers : list of int, optional
        Keep only these layers, in this order. By default all, from 0.
    revision : str, optional
        The commit or branch of a model that is named.
    pool : {"last", "mean", "first"}
        How a span of several tokens becomes one vector. LP and A are single tokens.
    logits : bool
        Also keep the logits at LP.

    Returns
    -------
    Recording
        ``result[site]`` is a float32 array ``[n, layers, d]`` in input order. Layer 0 is the
        input to the first block and layer k the output of block k, before any final norm.

    Examples
    --------
    >>> import shapehappens as sh
    >>> prompts = sh.make_task("next_month", n=4)
    >>> states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", prompts, layers=[3, 7])
    >>> list(states), states["TE"].shape, states.layers
    (['TE', 'LP', 'A'], (4, 2, 576), [3, 7])
    """
    table = as_prompts(prompts)
    model, tokenizer = resolve_model(model, tokenizer, device, revision)
    numbers, sites = check_layers(model, layers), [sites] if isinstance(sites, str) else sites
    reading = Reading(model, tokenizer, table, sites, numbers, pool=pool, chat=chat, logits=logits)
    if generate and not reading.answers:
        raise ValueError("generate=True needs a causal language model, and prompts with choices.")

    with tqdm(
        total=len(table), desc="Recording", bar_format=_BAR, miniters=0, disable=not progress
    ) as bar:

        def show(share: float) -> None:
            bar.update(share * len(table) - bar.n)

        runs = run_checked(model, reading.requests, numbers, batch_size, progress=show)
        recording = reading.gather(outcomes for _, outcomes in runs)
    if generate and recording.answers is not None:
        written = continuations(model, tokenizer, reading.encoded, batch_size, progress)
        recording.answers["generated"] = written
        recording.answers["generated_correct"] = [
            first_choice(text, list(prompt.replies)) == str(prompt.right).strip()
            for text, prompt in zip(written, reading.encoded, strict=True)
        ]
    return recording
