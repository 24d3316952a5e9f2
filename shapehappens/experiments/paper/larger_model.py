"""A model of the paper's size, as it comes: which tasks can it do, and what does it then hold?"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shapehappens.causal.damage import PUBLISHED, RANDOM, SMDS, TOP
from shapehappens.causal.scoring import baseline
from shapehappens.data.tasks import make_task
from shapehappens.manifolds.layout import Layout
from shapehappens.manifolds.shapes import as_shape
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, identity, loaded, noted, recorded
from ..catalogue import UNTRAINED, Model
from ..measures import stack
from ..solver.retained_dates import kept, shared_contexts
from . import prompt_formats
from .authors_shapes import authors_scores
from .noise_trials import NoiseTrials
from .settings import Larger
from .temporal_shapes import FEATURES, labels_of

VERSION = 1
EXAM_SEED, REPEAT_SEED = 3, 4
DRAWS = 12
KINDS = (SMDS, PUBLISHED, RANDOM, TOP)


def units(profile: Profile) -> Iterator[Unit]:
    """Yield an exam on each task, and the studies of the tasks that the profile names."""
    settings, permutations = profile.larger, profile.n_permutations

    def unit(study: str, task: str, model: Model, work: Callable[..., Tables], **key: Any) -> Unit:
        exam = fingerprint(_exam(settings, task))
        key |= {"version": VERSION, "formats": prompt_formats.VERSION, "format": settings.chosen}
        key |= {"model": identity(model), "template": identity(settings.model), "exam": exam}
        about = {"model": model.label, "study": study, "task": task}
        return Unit("larger", about, key, partial(work, settings, task))

    for task in settings.tasks:
        yield unit("exam", task, settings.model, _examine)
    for task in settings.studied:
        fit = make_task(task, settings.fitted)
        key = {"prompts": fingerprint(fit), "edited": settings.edited, "sizes": settings.sizes}
        yield unit("noise", task, settings.model, partial(_noise, fit), **key)
    fit, new = make_task("date", settings.fitted), make_task("date", settings.repeated, REPEAT_SEED)
    key = {"prompts": fingerprint(fit), "edited": fingerprint(new), "size": settings.sizes[0]}
    yield unit("noise again", "date", settings.model, partial(_noise_again, fit, new), **key)
    contexts = shared_contexts(settings.contexts).query("skill != 'season'").reset_index(drop=True)
    for model in (settings.model, UNTRAINED):
        work = partial(_cues, model, contexts)
        yield unit("cues", "date_temperature", model, work, prompts=fingerprint(contexts))
        for task in settings.studied:
            more = make_task(task, settings.n - settings.exam)
            work = partial(_shapes, model, more)
            yield unit(
                "shapes", task, model, work, prompts=fingerprint(more), n_permutations=permutations
            )


def _exam(settings: Larger, task: str) -> pd.DataFrame:
    return make_task(task, settings.exam, EXAM_SEED)


def _put(settings: Larger, task: str, prompts: pd.DataFrame) -> pd.DataFrame:
    return prompt_formats.formatted(settings.model, settings.chosen, [task], prompts)


def _examine(settings: Larger, task: str) -> Tables:
    prompts = _put(settings, task, _exam(settings, task))
    return {"exam": baseline(prompts, recorded(settings.model, prompts))}


def _shapes(model: Model, more: pd.DataFrame, settings: Larger, task: str) -> Tables:
    """The exam chose the task, so its accuracy is measured again on the further prompts."""
    parts = [_put(settings, task, prompts) for prompts in (_exam(settings, task), more)]
    prompts, recordings = pd.concat(parts, ignore_index=True), [recorded(model, p) for p in parts]
    sites = {}
    for site in ("TE", "LP"):
        states = np.concatenate([recording[site] for recording in recordings])
        sites[site] = {"scores": authors_scores(task, prompts, states)}
    return {"accuracy": baseline(more, recordings[1]), **stack(sites, "site")}


def _cues(model: Model, contexts: pd.DataFrame, settings: Larger, task: str) -> Tables:
    """Both cues follow the same examples, so that the text before them is the same."""
    prompts = prompt_formats.formatted(settings.model, settings.chosen, ["date", task], contexts)
    return {"kept": kept(prompts, recorded(model, prompts[["text", "answer", "choices"]]))}


def _noise(fit: pd.DataFrame, settings: Larger, task: str) -> Tables:
    edited = _exam(settings, task)[: settings.edited]
    table = _effects(fit, edited, settings, task, settings.sizes, DRAWS)
    return {"noise": table.filter(regex="^(?!accuracy_gap)")}  # too coarse on so few prompts


def _noise_again(fit: pd.DataFrame, new: pd.DataFrame, settings: Larger, task: str) -> Tables:
    return {"repeat": _effects(fit, new, settings, task, settings.sizes[:1], len(new))}


def _effects(
    fit: pd.DataFrame,
    edited: pd.DataFrame,
    settings: Larger,
    task: str,
    sizes: tuple[float, ...],
    draws: int,
) -> pd.DataFrame:
    network, tokenizer = loaded(settings.model)
    points = Layout(as_shape(FEATURES[task].expected), labels_of(task, fit)).embed()[0]
    points = points[:, points.any(axis=0)]  # two classes need one axis, and leave the others zero
    with noted(network):
        trials = NoiseTrials(network, tokenizer, *(_put(settings, task, t) for t in (fit, edited)))
        return trials.effects(points, KINDS, sizes=sizes, draws=draws)
