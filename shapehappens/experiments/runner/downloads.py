"""Pack the checkout for readers who have only the site."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from shapehappens import __version__

# With the pages of the table of contents, these are the project. Nothing else gets published.
PUBLISHED = """
    .ci/run .gitattributes .github/workflows/*.yml .gitignore CHANGELOG.md CITATION.cff LICENSE
    LICENSE-GeoNames Makefile README.md _config.yml _toc.yml environment.yml pyproject.toml
    benchmarks/*.py book/_ext/*.py book/_static/book.* book/_static/calendar.png
    notebooks/conftest.py notebooks/ruff.toml results/*/*/*.csv results/*/*/*.safetensors
    results/*/*/provenance.json shapehappens/**/*.py shapehappens/data/tasks/*.csv
    shapehappens/experiments/corpora/registry.txt shapehappens/plots/page.*
    shapehappens/plots/report.html shapehappens/py.typed tests/**/*.py tests/released/*/*
    tests/models/stored/*
""".split()
_BUILD_WHEEL = "import sys, setuptools.build_meta as backend; backend.build_wheel(sys.argv[1])"


def own_files(checkout: Path) -> set[Path]:
    """Return the project's files. In a repository, only those that it tracks count."""
    import yaml

    contents = yaml.safe_load((checkout / "_toc.yml").read_text(encoding="utf-8"))
    entries = [entry for part in contents["parts"] for entry in part["chapters"]]
    pages = [contents["root"], *(entry["file"] for entry in entries)]
    patterns = [*PUBLISHED, *(page + kind for page in pages for kind in (".md", ".py", ".ipynb"))]
    files = {path for pattern in patterns for path in checkout.glob(pattern)}
    if not (checkout / ".git").exists():
        return files
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=checkout, encoding="utf-8")
    return files & {checkout / name for name in tracked.split("\0")}


def write_downloads(checkout: Path, folder: Path) -> tuple[Path, Path]:
    """Write an archive of the whole project, and the package's wheel. Needs no network."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Under the package's own name, the folder would hide it from a notebook that lies beside.
        copy = Path(scratch, f"shapehappens-{__version__}")
        for path in own_files(checkout):
            target = copy / path.relative_to(checkout)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
        archive = shutil.make_archive(str(folder / "shapehappens"), "gztar", scratch, copy.name)
        command = [sys.executable, "-c", _BUILD_WHEEL, str(Path(scratch, "dist"))]
        done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"The wheel did not build:\n{done.stderr}")
        (wheel,) = Path(scratch, "dist").glob("*.whl")
        return Path(archive), Path(shutil.copy(wheel, folder))
