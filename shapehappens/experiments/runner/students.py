"""Copies of the chapters and labs to hand out, with the solutions removed."""

from pathlib import Path
from typing import Any

from shapehappens._support.extras import require

from .notebooks import find_chapters, find_labs


def write_copies(out: Path) -> list[Path]:
    """Write each executed chapter and lab to a folder, without its solutions."""
    executed = [source.with_suffix(".ipynb") for source in [*find_chapters(), *find_labs()]]
    targets = [out / path.name for path in executed]
    if taken := [target for target in targets if target.exists()]:
        raise FileExistsError(f"{taken[0]} exists, and may hold answers. Name another folder.")
    out.mkdir(parents=True, exist_ok=True)
    for path, target in zip(executed, targets, strict=True):
        write_copy(path, target)
    return targets


def write_copy(executed: Path, target: Path) -> None:
    """Write one notebook without its solutions."""
    require("book", "nbformat")
    import nbformat

    notebook = nbformat.read(executed, 4)
    notebook.cells = _unsolved(notebook.cells)
    nbformat.write(notebook, target)


def _unsolved(cells: list[Any]) -> list[Any]:
    """Leave a place for each answer: the stub before its solution, or else an empty cell."""
    # A lab's outputs come from its solutions, and would say that the student's checks had passed.
    is_lab = any(_has(cell, "stub") for cell in cells)
    kept = []
    for before, cell in zip([cells[0], *cells], cells, strict=False):
        # The checks at a chapter's end use what the solutions define.
        if _has(cell, "checks") or (_has(cell, "solution") and _has(before, "stub")):
            continue
        if _has(cell, "solution"):
            cell.update(source="# Your answer", outputs=[], execution_count=None, metadata={})
        elif is_lab and cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        kept.append(cell)
    return kept


def _has(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())
