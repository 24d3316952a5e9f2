"""What a run will compute and download, worked out before any of it starts."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapehappens.store import Store, Unit

from ..catalogue import MINI, SMALL
from ..corpora.files import at_hand
from ..scoreboard import CLAIMS
from .notebooks import defined_study, homes, last_name, nodes_of
from .resources import activation_size, corpora_of, download_size, models_of


def studies_of(chapter: Path) -> Iterator[str]:
    """Name the studies that a chapter defines, and those whose tables it asks for."""
    yield from (name for name, home in homes().items() if home == chapter)
    for call in (node for node in nodes_of(chapter) if isinstance(node, ast.Call)):
        function = last_name(call.func)
        named = [first.value for first in call.args[:1] if isinstance(first, ast.Constant)]
        if function == "results":
            yield from map(str, named)
        elif function in ("scoreboard", "show_claim"):
            yield from (claim.study for name, claim in CLAIMS.items() if named in ([], [name]))


@dataclass(frozen=True)
class Plan:
    """The units behind some chapters.

    Attributes
    ----------
    refused
        Studies that cannot list their units, with the reason.
    """

    store: Store
    units: list[Unit]
    refused: dict[str, str]

    @classmethod
    def of(cls, chapters: Sequence[Path], store: Store, parameters: Mapping[str, Any]) -> "Plan":
        """List the units of the chapters' studies, each once."""
        units, refused = [], {}
        for name in dict.fromkeys(name for chapter in chapters for name in studies_of(chapter)):
            try:
                units += defined_study(name, parameters).units(store)
            except Exception as error:  # a reader's cell may raise anything
                refused[name] = f"{type(error).__name__}: {error}"
        return cls(store, units, refused)

    def describe(self) -> Iterator[str]:
        """Yield the lines of a dry run."""
        missing = []
        for unit in self.units:
            is_done = self.store.read(unit) is not None
            missing += [] if is_done else [unit]
            yield f"{'done ' if is_done else 'to do'}  {unit.path}"
        for name, reason in self.refused.items():
            yield f"stuck  {name}: {reason}"
        done = len(self.units) - len(missing)
        yield f"{len(self.units)} units: {done} done, {len(missing)} to do."

        yield "Models, with those of the live examples:"
        models = {model.name: model.revision for model in (SMALL, MINI)} | models_of(missing)
        for name, commit in models.items():
            yield f"  {name}: {download_size(name, commit)}{activation_size(name, commit, missing)}"
        for folder, files in corpora_of(missing).items():
            yield f"Corpus {folder}: {'at hand' if all(map(at_hand, files)) else 'to download'}"
