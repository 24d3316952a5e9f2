"""The paper's Tables 4 and 5 with the shapes of the authors' code, which also skips layer 0."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from shapehappens.labels.columns import read_labels
from shapehappens.manifolds.layout import Layout
from shapehappens.manifolds.ridge import PAPER_ALPHA
from shapehappens.manifolds.shapes import AUTHORS_CITY_SHAPES, AUTHORS_SHAPES
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..measures import nested_scores, row_folds
from ..sampling import ModelOnTask
from .temporal_shapes import QUANTITIES, labels_of

VERSION = 1


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per model and task. The class tasks are left out: their cues name the class."""
    for model in (*profile.families, profile.control):
        for task in (*QUANTITIES, "cities"):
            sample, about = ModelOnTask(model, task, profile), {"model": model.label, "task": task}
            yield Unit("replica", about, sample.key(VERSION), partial(_analyse, sample))


def _analyse(sample: ModelOnTask) -> Tables:
    prompts, recording = sample.read()
    site = "RC" if sample.task == "cities" else "LP"
    return {"scores": authors_scores(sample.task, prompts, recording[site])}


def authors_scores(task: str, prompts: pd.DataFrame, states: np.ndarray) -> pd.DataFrame:
    """Return the paper's score for each of the authors' shapes, from layer 1 on.

    States ``[n, d]`` count as that one layer.
    """
    if task == "cities":
        places = prompts[["reference_latitude", "reference_longitude"]]
        labels = read_labels(places.set_axis(["latitude", "longitude"], axis=1))
        layouts = {shape.name: Layout(shape, labels) for shape in AUTHORS_CITY_SHAPES}
    else:
        layouts = {shape.name: Layout(shape, labels_of(task, prompts)) for shape in AUTHORS_SHAPES}
    layers = np.asarray(states)[:, 1:] if states.ndim == 3 else states[:, None]
    paper = nested_scores(layers, layouts, row_folds(len(prompts)), PAPER_ALPHA)
    return paper.reported().eval("layer = layer + 1")
