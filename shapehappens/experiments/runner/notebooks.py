"""Find the chapters, tell which file of each is current, and see which studies they hold."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from shapehappens._support.extras import require
from shapehappens.store import digest

from ..studies import Cells, Study, study_in
from .checkout import find_checkout

# In a notebook's metadata: the `fingerprint` of the cells that it was written from.
WRITTEN_FROM = "shapehappens_source"


def find_chapters(names: Sequence[str] = ()) -> list[Path]:
    """Return the sources of the named chapters and labs, or of all chapters.

    The number may be left off a name.
    """
    sources = sorted((find_checkout() / "notebooks").glob("[0-9]*.py"))
    # Of two chapters with one number, it names the first.
    known = {
        key: path for path in reversed(sources) for key in (path.stem, *path.stem.split("_", 1))
    }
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
    return source.stem.lstrip("0123456789").removeprefix("_")


def read_notebook(path: Path) -> Any:
    """Return a ``.py`` or an ``.ipynb`` as a notebook, which must be left as it is."""
    return _parsed(path.read_text(encoding="utf-8-sig"), path.suffix)


@cache
def _parsed(text: str, suffix: str) -> Any:
    require("book", "jupytext")
    import jupytext

    return jupytext.reads(text, suffix.removeprefix("."))


def fingerprint(notebook: Any) -> str:
    """Hash what a reader could have typed into a notebook."""
    written = [cell for cell in notebook.cells if cell.source.strip()]
    return digest({"cells": [[cell.source, cell.metadata.get("tags", [])] for cell in written]})


def is_edited(executed: Any) -> bool:
    """Tell whether an ``.ipynb`` has other cells than those that it was written from."""
    return bool(executed.metadata.get(WRITTEN_FROM) != fingerprint(executed))


def current(chapter: Path) -> Any:
    """Return a chapter's ``.py``, unless a reader has edited the ``.ipynb`` and that alone."""
    source = read_notebook(chapter)
    if not chapter.with_suffix(".ipynb").is_file():
        return source
    executed = read_notebook(chapter.with_suffix(".ipynb"))
    is_source_unchanged = executed.metadata.get(WRITTEN_FROM) == fingerprint(source)
    return executed if is_source_unchanged and is_edited(executed) else source


def code_of(chapter: Path, tag: str | None = None) -> tuple[str, ...]:
    """Return the code cells of a chapter, or those that have a tag."""
    cells = [cell for cell in current(chapter).cells if cell.cell_type == "code"]
    return tuple(cell.source for cell in cells if tag in (None, *cell.metadata.get("tags", ())))


def nodes_of(chapter: Path, tag: str | None = None) -> Iterator[ast.AST]:
    """Yield the syntax of those cells. One that is not plain Python has none."""
    for source in code_of(chapter, tag):
        with suppress(SyntaxError):
            yield from ast.walk(ast.parse(source))


def last_name(node: ast.AST) -> str | None:
    """Return ``b`` for the expressions ``b`` and ``a.b``."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def parameters_of(chapter: Path) -> set[str]:
    """Name what a chapter's ``parameters`` cell sets."""
    names = (node for node in nodes_of(chapter, "parameters") if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def homes() -> dict[str, Path]:
    """Return the chapter that defines each study."""
    found: dict[str, Path] = {}
    for chapter in find_chapters():
        for name in _study_names(chapter):
            if found.setdefault(name, chapter) != chapter:
                both = f"{found[name].name} and {chapter.name}"
                raise ValueError(f"{both} both define the study {name}. Rename one.")
    return found


def _study_names(chapter: Path) -> list[str]:
    functions = (node for node in nodes_of(chapter, "study") if isinstance(node, ast.FunctionDef))
    return [node.name for node in functions if "study" in map(last_name, node.decorator_list)]


def defined_study(name: str, parameters: Mapping[str, Any]) -> Study:
    """Return a study as its chapter defines it, under some values of the parameters."""
    if name not in (known := homes()):
        raise ValueError(f"No cell tagged `study` defines {name!r}. Choose: {', '.join(known)}.")
    cells = code_of(known[name], "parameters"), code_of(known[name], "study")
    return study_in(Cells(*cells, json.dumps(dict(parameters), sort_keys=True)), name)
