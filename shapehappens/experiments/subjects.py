"""Subjects: whatever can read prompts. A control is one more subject, and not one more study."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._support.files import cache_folder, is_outdated
from ..models.recording import Recording
from ..store import digest, note_recording

_in_memory: dict[str, tuple[Any, Any]] = {}
unload = _in_memory.clear


@dataclass(frozen=True)
class Model:
    """A network, as a study names it.

    Attributes
    ----------
    name
        Its name on the Hugging Face hub, or a folder.
    revision
        The commit to load. With None, a run takes the newest, and keeps to it.
    untrained, seed, four_bit
        As for `load_model`.
    dtype
        The precision to ask for. A device without bfloat16 uses float32.
    """

    name: str
    revision: str | None = None
    untrained: bool = False
    seed: int = 0
    dtype: str = "float32"
    four_bit: bool = False

    @property
    def label(self) -> str:
        """The name used in tables and figures."""
        short = PureWindowsPath(self.name).name  # which parts a path at either kind of slash
        if not self.untrained:
            return short
        seed = f"-{self.seed}" if self.seed else ""
        return f"{short.removesuffix('-Instruct')}-untrained{seed}"

    @property
    def can_answer(self) -> bool:
        """Whether its answers mean anything, so that the paper's filter applies."""
        return not self.untrained

    @property
    def key(self) -> dict[str, Any]:
        """All that determines its output. A folder is known by its files' sizes and times."""
        if not Path(self.name).is_dir():
            return asdict(self) | {"revision": self.revision or newest_commit(self.name)}
        files = {path.name: path.stat() for path in Path(self.name).iterdir()}
        state: dict[str, Any] = {name: (f.st_size, f.st_mtime_ns) for name, f in files.items()}
        if "adapter_config.json" in files:
            from ..models.checkpoints import base_of

            state["base"] = (base := base_of(self.name, None)) and Model(*base).key
        return asdict(self) | {"revision": digest(state)}

    def twin(self, seed: int = 0) -> "Model":
        """Return the same architecture, with the random weights that training starts from."""
        return replace(self, untrained=True, seed=seed)

    def with_circle(self, period: float, share: float) -> "WithCircle":
        """Return this model with a circle added to its states, as a positive control."""
        return WithCircle(**asdict(self), period=period, share=share)

    def load(self) -> tuple[Any, Any]:
        """Return the network and its tokenizer, which are kept for the next call. Do not train."""
        name = digest(self.key)
        if name not in _in_memory:
            unload()  # first, so that two models are never in memory together
            _in_memory[name] = self.load_copy()
        note_recording(self._how())
        return _in_memory[name]

    def load_copy(self) -> tuple[Any, Any]:
        """Return a network and its tokenizer that nothing else holds."""
        from ..models.load import load_model

        note_recording(how := self._how())
        device = None if self.dtype == "float32" else "auto"
        options: dict[str, Any] = {"dtype": how["precision"], "device": device}
        return load_model(**self.key | options)

    def record(self, prompts: pd.DataFrame, **options: Any) -> Recording:
        """Return what `shapehappens.record` does, through a file in the user's cache."""
        from ..models.record import record

        note_recording(how := self._how())
        table = hashlib.sha256(prompts.to_json(orient="split").encode()).hexdigest()
        name = digest({"model": self.key, "prompts": table, "by": __version__} | how | options)
        path = cache_folder() / "activations" / f"{self.label}-{name}.safetensors"
        with suppress(FileNotFoundError, ValueError):  # a damaged file is recorded again
            if not is_outdated(path):
                return Recording.load(path)
        network, tokenizer = self.load()
        recording = record(network, prompts, tokenizer=tokenizer, **options)
        if "choices" in prompts and recording.answers is None:
            raise ValueError(
                f"{self.name} cannot answer: it was saved without its output head, or it is an "
                "encoder, which goes under --encoder."
            )
        recording.save(path)
        return recording

    def _how(self) -> dict[str, str]:
        from ..models.load import pick_device, usable_dtype

        return {"device": pick_device().type, "precision": usable_dtype(self.dtype)}


@dataclass(frozen=True)
class WithCircle(Model):
    """A model read at TE alone, where a circle of the labels takes `share` of the variance."""

    period: float = 1
    share: float = 0.5

    @property
    def label(self) -> str:
        """The name used in tables and figures."""
        return f"{super().label} + circle"

    def record(self, prompts: pd.DataFrame, **options: Any) -> Recording:
        """Return the model's own recording, with the circle added to each layer."""
        from ..manifolds.planted import plant
        from ..manifolds.shapes import Circular

        model = Model(self.name, self.revision, dtype=self.dtype, four_bit=self.four_bit)
        recording = model.record(prompts, **options)
        if "TE" not in recording:
            return recording
        states = recording["TE"]
        rng = np.random.default_rng(0)
        circle = plant(Circular(self.period), prompts["label"], states.shape[2], 0, rng)
        variances = np.asarray(states).var(axis=0).sum(axis=1, keepdims=True)
        added = circle[:, None] * np.sqrt(variances * self.share / (1 - self.share))
        return Recording({"TE": states + added}, prompts=prompts, tokens=recording.tokens)


@dataclass(frozen=True)
class WordCounts:
    """No model: a prompt's vector at LP, in layer 1, says how often each word occurs in it."""

    label: str = "word counts"
    can_answer = False

    def record(self, prompts: pd.DataFrame, **_: Any) -> Recording:
        """Return the counts as a recording."""
        from sklearn.feature_extraction.text import CountVectorizer

        counts = CountVectorizer(token_pattern=r"\w+").fit_transform(prompts["text"]).toarray()
        return Recording({"LP": counts[:, None].astype(np.float32)}, layers=[1], prompts=prompts)


@cache
def newest_commit(name: str) -> str | None:
    """Return a model's newest commit, or None if it is out of reach. Loading it will say why."""
    from ..models.load import newest_revision

    with suppress(OSError):
        return newest_revision(name)
    return None
