"""What a run will compute and download, worked out before any of it starts."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapehappens.profiles import Choice

from .. import EXPERIMENTS, options_of, store_for, units_of
from ..catalogue import MINI, SMALL
from ..corpora import files
from .workers import Job


def experiments_of(chapter: Path) -> list[str]:
    """Name the experiments whose tables a chapter asks for, as in ``results("name", …)``."""
    asked = re.findall(r'\bresults\(\s*"(\w+)"', chapter.read_text(encoding="utf-8"))
    return [name for name in EXPERIMENTS if name in asked]


@dataclass
class Plan:
    """The units behind some chapters.

    Attributes
    ----------
    refused
        Experiments that cannot list their units, with the reason.
    """

    profile: Choice
    jobs: list[Job] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, chapters: Sequence[Path], profile: Choice, parameters: Mapping[str, Any]) -> "Plan":
        """List the units of the chapters' experiments, each once."""
        plan = cls(profile)
        for name in dict.fromkeys(name for path in chapters for name in experiments_of(path)):
            options = {key: parameters[key] for key in options_of(name) if key in parameters}
            store = store_for(profile, **options)
            try:
                plan.jobs += [(store, unit) for unit in units_of(name, profile, **options)]
            except (ValueError, OSError) as error:
                plan.refused[name] = str(error)
        return plan

    def describe(self) -> Iterator[str]:
        """Yield the lines of a dry run."""
        missing = []
        for store, unit in self.jobs:
            is_done = store.read(unit) is not None
            missing += [] if is_done else [unit]
            yield f"{'done ' if is_done else 'to do'}  {unit.path}"
        for name, reason in self.refused.items():
            yield f"stuck  {name}: {reason}"
        yield f"{len(self.jobs)} units: {len(self.jobs) - len(missing)} done, {len(missing)} to do."

        named = [unit.key["model"] for unit in missing if "model" in unit.key]
        models = {model.name: model.revision for model in (SMALL, MINI)}
        models |= {model["name"]: model["revision"] for model in named}
        yield "Models, with those of the live examples:"
        yield from (f"  {name}: {_download(name, revision)}" for name, revision in models.items())
        keys = json.dumps([unit.key for unit in missing])
        if corpora := [name for name in files.checksums("") if f'"{name}"' in keys]:
            yield "Corpora:"
            yield from (
                f"  {n}: {'at hand' if files.at_hand(n) else 'to download'}" for n in corpora
            )


def _download(name: str, revision: str | None) -> str:
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return "at hand"
    if revision is None:
        return "cannot be reached. If it is gated, accept its terms and run `hf auth login`"
    try:
        weights = snapshot_download(
            name, revision=revision, allow_patterns="model*.safetensors", dry_run=True
        )
    except Exception as error:  # whatever the reason, a dry run should still list the rest
        return f"size unknown ({type(error).__name__})"
    size = sum(file.file_size or 0 for file in weights if file.will_download)
    return f"{size / 1e9:.1f} GB to download" if size else "at hand"
