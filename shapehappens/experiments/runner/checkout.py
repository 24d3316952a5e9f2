"""Find the checkout that holds the chapters and the stored tables."""

from pathlib import Path


def find_checkout() -> Path:
    """Return the checkout around the working folder, or else the one this package runs from."""
    for folder in (Path.cwd(), *Path.cwd().parents, *Path(__file__).resolve().parents):
        if (folder / "_toc.yml").is_file() and (folder / "shapehappens").is_dir():
            return folder
    raise FileNotFoundError(
        "This needs the book's chapters and stored tables. Unpack the source archive, which every "
        "page of the site links to, and run it inside that folder."
    )
