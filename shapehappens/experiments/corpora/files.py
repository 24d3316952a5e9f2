"""Fetch a corpus file from its pinned address, or from the user's folder, and check its hash."""

import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from shapehappens._support.extras import require
from shapehappens._support.files import cache_folder

from .stand_in import stand_in

FOLDER = "SHAPEHAPPENS_DATA"

_LINES = Path(__file__).with_name("registry.txt").read_text(encoding="utf-8").splitlines()
_ROWS = [line.split() for line in _LINES if line and not line.startswith("#")]
CHECKSUMS = {name: checksum for name, checksum, _ in _ROWS}
URLS = {name: url for name, _, url in _ROWS}


@dataclass(frozen=True)
class Corpus:
    """The files of the registry whose names start with one of `prefixes`, as a study's argument.

    With `is_toy`, a toy grammar stands in for them, and nothing is downloaded.
    """

    prefixes: tuple[str, ...]
    is_toy: bool = False

    @property
    def key(self) -> dict[str, str] | str:
        """The sha256 of each file. It needs none of them."""
        own = {name: sha for name, sha in CHECKSUMS.items() if name.startswith(self.prefixes)}
        return "toy" if self.is_toy else own

    def __call__(self, name: str) -> bytes:
        """Return the contents of one of the files."""
        if not name.startswith(self.prefixes):
            raise ValueError(f"{name} is not in this corpus, which has {', '.join(self.prefixes)}.")
        return stand_in(name) if self.is_toy else fetch(name).read_bytes()


def at_hand(name: str) -> bool:
    """Tell whether a file can be read without a download."""
    return Path(os.environ.get(FOLDER) or cache_folder() / "corpora", name).is_file()


def fetch(name: str) -> Path:
    """Return a file of the registry, such as ``meco/en/en_3.csv``."""
    url = URLS[name]
    if folder := os.environ.get(FOLDER):
        path = Path(folder, name).resolve()
        if not path.is_file():
            raise FileNotFoundError(f"{FOLDER} is set, but {path} is missing. It comes from {url}")
        if sha256(path.read_bytes()).hexdigest() != CHECKSUMS[name]:
            raise ValueError(f"{path} has another sha256 than the published file, {url}")
        return path
    require("book", "pooch")
    import pooch

    downloads = pooch.create(cache_folder() / "corpora", "", registry=CHECKSUMS, urls=URLS)
    try:
        return Path(downloads.fetch(name))
    except OSError as error:
        raise OSError(
            f"Cannot download {url}. Check the connection, or save it as {name} in a folder "
            f"and name that folder in {FOLDER}."
        ) from error
