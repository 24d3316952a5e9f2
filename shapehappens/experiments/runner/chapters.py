"""Execute the chapters."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from shapehappens._support.extras import require
from shapehappens._support.files import FRESH_SINCE, replacing
from shapehappens.profiles import Choice, get_profile

from .. import EXPERIMENTS, options_of, run_folder
from .checkout import find_checkout
from .failures import free_memory
from .plan import Plan, experiments_of
from .workers import compute_missing

_ASSIGNED = re.compile(r"^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)


def find_chapters(names: Sequence[str] = ()) -> list[Path]:
    """Return the sources of the named chapters and labs, or of all chapters.

    The number may be left off a name.
    """
    sources = sorted((find_checkout() / "notebooks").glob("[0-9]*.py"))
    known = {key: path for path in sources for key in (path.stem, *path.stem.split("_", 1))}
    known |= {path.stem: path for path in find_labs()}
    for name in names:
        if Path(name).stem not in known:
            listed = ", ".join(short_name(path) for path in [*sources, *find_labs()])
            raise ValueError(f"Unknown chapter {name!r}. The chapters are: {listed}.")
    return [known[Path(name).stem] for name in names] or sources


def find_labs() -> list[Path]:
    """Return the sources of the labs."""
    return sorted((find_checkout() / "notebooks").glob("lab_*.py"))


def short_name(source: Path) -> str:
    """Return the name that ``shapehappens run`` takes for a chapter or a lab."""
    return re.sub(r"^\d+_", "", source.stem)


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
    chapters, plan, parameters = _prepare(names, profile, parameters, fresh)
    require("book", "papermill")
    import jupytext

    from .kernel import execute

    failures = compute_missing(plan.jobs, scheduler)
    free_memory()  # each chapter is a process of its own
    reasons = plan.refused | {str(unit.path): reason for unit, reason in failures}
    blocked = {*plan.refused, *(unit.experiment for unit, _ in failures)}
    skipped = [path for path in chapters if blocked & set(experiments_of(path))]
    is_plain = plan.profile == "book" and not parameters
    folder = find_checkout() / "notebooks" if is_plain else run_folder(plan.profile)
    for path in (path for path in chapters if path not in skipped):
        notebook = jupytext.read(path)
        given = {name: value for name, value in parameters.items() if name in _declared(notebook)}
        given = {} if is_plain else {"profile": plan.profile, **given}
        try:
            executed = execute(notebook, path.parent, given, title=path.stem)
        except RuntimeError as error:  # a cell raised, or the kernel died
            reasons[path.name] = str(error).partition("\n")[0]
            print(f"Failed {path.name}: {error}", file=sys.stderr)
            continue
        target = folder / f"{path.stem}.ipynb"
        with replacing(target) as temporary:
            text = jupytext.writes(executed, "ipynb") + "\n"
            temporary.write_text(text, encoding="utf-8", newline="\n")
        yield target
    if reasons:
        lines = [f"  {name}: {reason}" for name, reason in reasons.items()]
        if skipped:
            lines.append(f"Not executed: {', '.join(path.stem for path in skipped)}.")
        raise RuntimeError("\n".join(["Everything else is done, but these failed:", *lines]))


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
    chapters = find_chapters(names)
    require("book", "jupytext")
    import jupytext

    parameters = dict(parameters)
    profile = parameters.pop("profile", profile)
    get_profile(profile)  # refuses an unknown one before any work starts
    if not names and profile == "book" and not parameters:
        chapters += find_labs()  # they have no parameters, so any other run would only repeat them
    known = set().union(*(_declared(jupytext.read(path)) for path in chapters))
    if unknown := sorted(set(parameters) - known):
        raise ValueError(
            f"No chosen chapter has a parameter {unknown[0]!r}. "
            f"They have: {', '.join(sorted(known))}."
        )
    # A chapter runs in its own folder, and a worker in another.
    for name in {option for each in EXPERIMENTS for option in options_of(each)} & set(parameters):
        parameters[name] = str(Path(str(parameters[name])).resolve())
    if fresh:
        os.environ[FRESH_SINCE] = str(time.time())
    return chapters, Plan.of(chapters, profile, parameters), parameters


def _declared(notebook: Any) -> set[str]:
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    return {name for cell in cells for name in _ASSIGNED.findall(cell.source)}
