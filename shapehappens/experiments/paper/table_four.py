"""The paper's Table 4 on its own prompts, from a model, an untrained network and no model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from shapehappens.data.tasks import make_task
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, identity, loaded, noted
from ..catalogue import SMALL, UNTRAINED, Model
from ..corpora.authors_prompts import authors_prompts, checksum
from ..measures import accuracy_table, stack
from .authors_shapes import authors_scores
from .settings import OwnPrompts

VERSION = 1
WORD_COUNTS = "word counts"
TRAINED, TWIN = (replace(model, dtype="bfloat16") for model in (SMALL, UNTRAINED))


def own_prompts(settings: OwnPrompts, task: str) -> pd.DataFrame:
    """Return the authors' prompts for a task, or ours if they must stand in."""
    return make_task(task, 120, seed=5) if settings.stand_in else authors_prompts(task)


def own_prompts_key(settings: OwnPrompts, task: str) -> object:
    """Return what tells those prompts from others. It needs no download."""
    return fingerprint(own_prompts(settings, task)) if settings.stand_in else checksum(task)


def word_counts(prompts: pd.DataFrame) -> np.ndarray:
    """Return ``[n, words]``: how often each word or number occurs in each prompt."""
    counts = CountVectorizer(token_pattern=r"\w+").fit_transform(prompts["text"])
    return np.asarray(counts.toarray(), dtype=np.float32)


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per reader and task."""
    settings = profile.own_prompts
    for model, task in product((None, TRAINED, TWIN), settings.tasks):
        key: dict[str, Any] = {"version": VERSION, "prompts": own_prompts_key(settings, task)}
        key |= {"n": settings.n, "samples": settings.samples}
        key |= {"model": identity(model)} if model else {}
        about = {"reader": model.label if model else WORD_COUNTS, "task": task}
        yield Unit("wordcounts", about, key, partial(_analyse, model, task, settings))


def _analyse(model: Model | None, task: str, settings: OwnPrompts) -> Tables:
    """The samples share no prompt, and keep those that the model gets wrong."""
    prompts, n = own_prompts(settings, task), settings.n
    samples = (prompts[k * n : (k + 1) * n] for k in range(settings.samples))
    return stack({k: _scored(model, task, rows) for k, rows in enumerate(samples)}, "sample")


def _scored(model: Model | None, task: str, prompts: pd.DataFrame) -> Tables:
    if model is None:
        return {"scores": authors_scores(task, prompts, word_counts(prompts))}
    from shapehappens.models.record import record

    network, tokenizer = loaded(model)
    with noted(network):
        recording = record(network, prompts, tokenizer=tokenizer, sites=["LP"])
    scores = authors_scores(task, prompts, recording["LP"])
    return {"scores": scores, "accuracy": accuracy_table(recording)}
