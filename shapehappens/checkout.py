"""Find the checkout that holds the chapters and the stored tables."""

import re
from pathlib import Path


def find_checkout() -> Path:
    """Return the checkout around the working folder, or else the one this package runs from."""
    for folder in (Path.cwd(), *Path.cwd().parents, Path(__file__).resolve().parents[1]):
        if (folder / "_toc.yml").is_file() and (folder / "shapehappens").is_dir():
            return folder
    raise FileNotFoundError(
        "This needs the book's chapters and stored tables: run it inside a clone of shapehappens."
    )


def run_folder(profile: str) -> Path:
    """Return where a run goes that must leave the published notebooks and tables alone."""
    return find_checkout() / "_runs" / re.sub(r"[^\w.-]+", "-", profile)
