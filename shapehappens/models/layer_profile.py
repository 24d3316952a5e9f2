"""IsoScore and Linear-ID of a model's layers on some text, in one call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ..spectrum import Covariance
from .tokens import check_columns


def layer_profile(
    model: Any,
    texts: Iterable[str] | pd.DataFrame,
    *,
    tokenizer: Any = None,
    unit: str | Sequence[str] = "word",
    subword: str = "first",
    device: str | None = None,
    progress: bool = True,
    first_token: bool = False,
) -> pd.DataFrame:
    """Measure how fully each layer of a model uses its space.

    Only a covariance per layer is kept, so memory does not grow with the amount of text.

    Parameters
    ----------
    model : str, path or transformers model
        A hub name, a folder, or a loaded model together with `tokenizer`. Encoder or decoder.
    texts : iterable of str, or DataFrame
        Sentences or paragraphs, each short enough for the model: a list, a generator or an open
        file. Blank ones are passed over. A DataFrame has a ``text`` column, and may have
        ``spans``: for each text a list of (start, end) characters, one for each word to measure.
        Chinese, Japanese and Thai need those, or spaces between the words.
    tokenizer : optional
        The tokenizer of a loaded model.
    unit : {"word", "token", "sentence"} or a list of them
        What a point is. A sentence is the mean of a text's tokens. Tokens that the tokenizer
        adds, such as ``<s>``, are left out.
    subword : {"first", "last", "mean"}
        How a word of several tokens becomes one vector. In a decoder only the last has seen the
        whole word.
    device : str, optional
        As in `record`.
    progress : bool
        Show a progress bar.
    first_token : bool
        Also measure the token that the model reads first, where that is the text's own and no
        ``<s>``. A decoder gives it a huge vector, which swamps both measures.

    Returns
    -------
    DataFrame
        A row per ``unit`` and ``layer``, with ``isoscore``, ``linear_id`` and the number of points
        ``n``. Layers are numbered as in `record`.

    Examples
    --------
    >>> import shapehappens as sh
    >>> texts = ["The cat sat on the mat.", "Rain is due on Friday."]
    >>> profile = sh.layer_profile("HuggingFaceTB/SmolLM2-135M-Instruct", texts, progress=False)
    >>> list(profile), len(profile)
    (['unit', 'layer', 'isoscore', 'linear_id', 'n'], 31)
    """
    from .load import resolve_model
    from .vectors import stream_vectors

    items, units = _with_spans(texts), [unit] if isinstance(unit, str) else list(unit)
    model, tokenizer = resolve_model(model, tokenizer, device)
    covariances: dict[tuple[str, int], Covariance] = defaultdict(Covariance)
    with tqdm(desc="Reading", unit=f" {units[0]}s", disable=not progress) as bar:
        for batch in stream_vectors(model, tokenizer, items, units, subword, first_token):
            for name, (states, _) in batch.items():
                for layer in range(states.shape[1]):
                    covariances[name, layer].update(states[:, layer])
            bar.update(len(batch[units[0]].states))
    if not covariances:
        raise ValueError("There is no text to read.")
    rows = []
    for (name, layer), covariance in covariances.items():
        try:
            rows.append({"unit": name, "layer": layer, **covariance.spectrum().summary()})
        except ValueError as error:
            raise ValueError(f"Cannot measure the {name}s at layer {layer}. {error}") from error
    return pd.DataFrame(rows)


def word_vectors(
    model: Any,
    texts: Iterable[str] | pd.DataFrame,
    *,
    tokenizer: Any = None,
    subword: str = "first",
    device: str | None = None,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the vector of every word of some texts, to measure groups of words apart.

    Parameters
    ----------
    model, texts, tokenizer, subword, device
        As for `layer_profile`.

    Returns
    -------
    states : ndarray of shape (words, layers + 1, d)
        In the order of reading. A word that the tokenizer drops has no row.
    words : DataFrame
        For each row the number of its ``text``, its ``position`` among that text's words, and the
        ``word``.

    Examples
    --------
    >>> import shapehappens as sh
    >>> states, words = sh.word_vectors("HuggingFaceTB/SmolLM2-135M-Instruct", ["Rain is due."])
    >>> states.shape, list(words["word"])
    ((4, 31, 576), ['Rain', 'is', 'due', '.'])
    """
    from .load import resolve_model
    from .vectors import stream_vectors, word_spans

    items = list(_with_spans(texts))
    model, tokenizer = resolve_model(model, tokenizer, device)
    batches = [each["word"] for each in stream_vectors(model, tokenizer, items, ["word"], subword)]
    if not batches:
        raise ValueError("There is no text to read.")
    places = np.concatenate([batch.places for batch in batches])
    words = pd.DataFrame(places, columns=["text", "position"]).sort_values(["text", "position"])
    vectors = [vector for batch in batches for vector in batch.states]
    states = np.stack([vectors[row] for row in words.index])
    spelled = [
        [text[start:end] for start, end in (word_spans(text) if spans is None else spans)]
        for text, spans in items
    ]
    words["word"] = [spelled[text][position] for text, position in words.to_numpy()]
    return states, words.reset_index(drop=True)


def _with_spans(texts: Iterable[str] | pd.DataFrame) -> Iterator[tuple[str, Any]]:
    if isinstance(texts, str):
        raise TypeError("texts is a single string. Pass a list of strings, or an open file.")
    if not isinstance(texts, pd.DataFrame):
        # A line of a file brings its line break, and the first perhaps a byte order mark.
        return ((t.strip("\ufeff\r\n") if isinstance(t, str) else t, None) for t in texts)
    check_columns(texts)
    if "text" not in texts:
        raise ValueError(f"The table needs a 'text' column, but has {list(texts.columns)}.")
    return zip(texts["text"], texts.get("spans", [None] * len(texts)), strict=True)
