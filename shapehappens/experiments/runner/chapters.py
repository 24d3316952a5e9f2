"""Execute the chapters."""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from shapehappens._support.extras import require
from shapehappens._support.files import FRESH_SINCE, replacing
from shapehappens.profiles import get_profile

from ..tables import Choice, run_folder, store_for
from . import notebooks
from .failures import free_memory
from .plan import Plan
from .workers import compute_missing


def run_chapters(
    names: Sequence[str],
    profile: Choice,
    parameters: Mapping[str, Any],
    fresh: bool,
    *,
    scheduler: str | None = None,
) -> Iterator[Path]:
    """Compute the chapters' tables, execute the chapters, and yield each as it is written.

    Only a plain run of the ``book`` profile replaces the published notebooks. If a unit or a
    chapter fails, all that does not need it is still done, and then an error names it.
    """
    chapters, plan, given = _prepare(names, profile, parameters, fresh)
    require("book", "papermill")
    failures = compute_missing(plan.store, plan.units, scheduler)
    free_memory()  # each chapter is a process of its own
    reasons = plan.refused | {str(unit.path): reason for unit, reason in failures}
    for chapter in chapters:
        try:
            yield _execute(chapter, {} if given == {"profile": "book"} else given)
        except RuntimeError as error:  # a cell raised, the kernel died, or there are edits to keep
            reasons[chapter.name] = str(error).partition("\n")[0]
            print(f"Failed {chapter.name}: {error}", file=sys.stderr)
    if reasons:
        lines = [f"  {name}: {reason}" for name, reason in reasons.items()]
        raise RuntimeError("\n".join(["Everything else is done, but these failed:", *lines]))


def _execute(chapter: Path, parameters: Mapping[str, Any]) -> Path:
    import jupytext

    from .kernel import execute

    declared = {"profile", *notebooks.parameters_of(chapter)}
    given = {name: value for name, value in parameters.items() if name in declared}
    source = notebooks.read_notebook(chapter)
    executed = execute(deepcopy(notebooks.current(chapter)), chapter.parent, given, chapter.stem)
    executed.metadata[notebooks.WRITTEN_FROM] = notebooks.fingerprint(executed if given else source)
    target = (run_folder(given["profile"]) if given else chapter.parent) / f"{chapter.stem}.ipynb"
    _refuse_to_lose_edits(target, executed)
    with replacing(target) as temporary:
        text = jupytext.writes(executed, "ipynb") + "\n"
        temporary.write_text(text, encoding="utf-8", newline="\n")
    return target


def _refuse_to_lose_edits(target: Path, executed: Any) -> None:
    if not target.exists():
        return
    found = notebooks.read_notebook(target)
    differs = notebooks.fingerprint(found) != notebooks.fingerprint(executed)
    if differs and notebooks.is_edited(found):
        raise RuntimeError(
            f"{target} has edits that this run lacks, so it was left as it is. Move it away, or "
            "bring them into the chapter's .py."
        )


def unmatched_sentences(executed: Path) -> list[str]:
    """Return the lines that an executed chapter's checks printed."""
    return [
        line
        for cell in json.loads(executed.read_bytes())["cells"]
        if "checks" in cell["metadata"].get("tags", ())
        for output in cell["outputs"]
        for line in "".join(output.get("text", ())).splitlines()
    ]


def dry_run(
    names: Sequence[str], profile: Choice, parameters: Mapping[str, Any], fresh: bool
) -> Iterator[str]:
    """Yield lines that say what `run_chapters` would compute and download."""
    return _prepare(names, profile, parameters, fresh)[1].describe()


def _prepare(
    names: Sequence[str], profile: Choice, parameters: Mapping[str, Any], fresh: bool
) -> tuple[list[Path], Plan, dict[str, Any]]:
    chapters = notebooks.find_chapters(names)
    get_profile(profile)  # refuses an unknown one before any work starts
    if not names and profile == "book" and not parameters:
        # The labs have no parameters, so any other run would only repeat them.
        chapters += notebooks.find_labs()
    known = set().union(*map(notebooks.parameters_of, chapters))
    if unknown := sorted(set(parameters) - known):
        raise ValueError(
            f"No chosen chapter has a parameter {unknown[0]!r}. "
            f"They have: {', '.join(sorted(known))}."
        )
    given = {"profile": profile} | {name: _absolute(value) for name, value in parameters.items()}
    if fresh:
        os.environ[FRESH_SINCE] = str(time.time())
    return chapters, Plan.of(chapters, store_for(profile, bool(parameters)), given), given


def _absolute(value: Any) -> Any:
    """A chapter runs in its own folder and a worker in another, so a file needs its whole path."""
    return str(Path(value).resolve()) if isinstance(value, str) and os.path.isfile(value) else value
