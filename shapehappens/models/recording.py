"""What `record` returns. Importing it does not import torch."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .._support.arrays import Activations
from .._support.arrow_tables import table_from_bytes, table_to_bytes
from .._support.json_tables import table_from_json
from .._support.sealed import read_sealed, write_sealed
from ..design.recorded import recorded_design

FORMAT = 2
_LOGITS = "__logits__"
_TABLES = ("answers", "prompts", "tokens")


class Recording(Mapping[str, np.ndarray]):
    """Activations by site, each ``[n, layers, d]``, and the model's answers.

    ``recording[site]`` gives a site's array. To make one yourself, pass `states`, a dict of such
    arrays, and any of the attributes.

    Attributes
    ----------
    answers : DataFrame or None
        A row per prompt, with the prompts' index: the ``predicted`` choice, whether it is
        ``correct``, the right answer's ``probability`` among the choices, and ``chance``.
        ``coverage`` is the share of all probability that the choices hold together.
        ``log_probability`` is that of the whole right answer among all texts, and
        ``log_probabilities`` a dict of the same for each choice. With ``generate=True`` also
        ``generated`` and ``generated_correct``. None if there was nothing to choose.
    layers : list of int
        The model's own numbers for the layers that were kept.
    logits : ndarray of shape (n, vocabulary) or None
        The logits at LP, if they were asked for.
    prompts : DataFrame or None
        The prompts that were read. With ``chat``, the column ``turn`` has each in its template.
    tokens : DataFrame or None
        For each prompt and site, the ids of its tokens, parted by spaces. LP has those of the
        prompt's last word. Each site's array carries them, and `discover` reads them there.
    model : str or None
        The name or folder from which the model was loaded.
    revision : str or None
        Its commit on the hub, which is known if `record` or `load_model` did the loading.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import shapehappens as sh
    >>> states = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", ["In May", "In June"], layers=[4])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     states.save(pathlib.Path(folder, "months.safetensors"))
    ...     again = sh.Recording.load(pathlib.Path(folder, "months.safetensors"))
    >>> again["LP"].shape, again.layers, list(again.prompts["text"])
    ((2, 1, 576), [4], ['In May', 'In June'])
    """

    def __init__(
        self,
        states: dict[str, np.ndarray],
        answers: pd.DataFrame | None = None,
        *,
        layers: Sequence[int] | None = None,
        logits: np.ndarray | None = None,
        prompts: pd.DataFrame | None = None,
        tokens: pd.DataFrame | None = None,
        model: str | None = None,
        revision: str | None = None,
    ) -> None:
        if layers is None:
            layers = next((range(x.shape[1]) for x in states.values() if np.ndim(x) == 3), ())
        self.layers = list(layers)
        self.answers, self.logits, self.prompts, self.tokens = answers, logits, prompts, tokens
        self.model, self.revision = model, revision
        self._states = {
            site: Activations.of(x, self.layers, recorded_design(site, tokens, prompts))
            for site, x in states.items()
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one safetensors file at `path`, with a tensor for each site."""
        facts = {"layers": self.layers, "model": self.model, "revision": self.revision}
        about = {"recording": json.dumps({"format": FORMAT, "sites": list(self), **facts})}
        tables = {
            f"__{name}__": np.frombuffer(table_to_bytes(table), np.uint8)
            for name in _TABLES
            if (table := getattr(self, name)) is not None
        }
        logits = {} if self.logits is None else {_LOGITS: self.logits}
        write_sealed(Path(path), {**self, **logits, **tables}, about)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recording":
        """Read what `save` wrote to `path`. A file that is cut or damaged raises ValueError."""
        arrays, about = read_sealed(Path(path), "recording", {"provenance", "answers"})
        facts = json.loads(about.get("recording", "{}"))
        if facts.pop("format", 1) > FORMAT:
            raise ValueError(f"{path} is from a newer shapehappens. Upgrade to read it.")
        tables = {name: table_from_json(about[name]) for name in _TABLES if name in about}
        for name in _TABLES:
            if f"__{name}__" in arrays:
                tables[name] = table_from_bytes(arrays[f"__{name}__"].tobytes())
        states = {site: arrays[site] for site in facts.pop("sites", arrays)}
        return cls(states, logits=arrays.get(_LOGITS), **tables, **facts)

    def __getitem__(self, site: str) -> np.ndarray:
        if site not in self._states:
            raise KeyError(f"Site {site!r} was not recorded. The sites are: {', '.join(self)}.")
        return self._states[site]

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    @property
    def accuracy(self) -> float | None:
        """The share of prompts on which the right answer is the likeliest of the choices."""
        return self._mean("correct")

    @property
    def generated_accuracy(self) -> float | None:
        """The share of prompts on which the first choice that the model writes is right."""
        return self._mean("generated_correct")

    def _mean(self, column: str) -> float | None:
        if self.answers is None or column not in self.answers:
            return None
        return float(self.answers[column].mean())

    def __repr__(self) -> str:
        shape = next(iter(self._states.values())).shape
        accuracy = "" if self.accuracy is None else f", accuracy={self.accuracy:.2f}"
        if (coverage := self._mean("coverage")) is not None:
            accuracy += f", coverage={coverage:.2g}"
        return f"Recording(sites={list(self)}, shape={shape}{accuracy})"
