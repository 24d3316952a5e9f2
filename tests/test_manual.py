"""Every snippet of the README and the manual, run on a wheel installed outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[1]
SNIPPET = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("book/*.md"))]
SOURCES = ["shapehappens", "pyproject.toml", "README.md", "LICENSE", "LICENSE-GeoNames"]
NEED_THE_BOOK = {
    "running.md",
    "scale.md",
    "cluster.md",
    "formats.md",
    "extending.md",
    "teaching.md",
}

# Slurm is played by two scripts that start its jobs here, and `make` only says what it would do.
# Like the real one, sbatch reads the job before it answers: the file is deleted straight after.
STAND_INS = {
    "sbatch": 'job=$(<"$1")\nsetsid bash -c "$job" >>slurm.out 2>&1 &\necho "Submitted $!"',
    "scancel": 'kill -- "-$1" || true',
    "make": f'exec {shutil.which("make")} --dry-run --directory "{CHECKOUT}" "$@"',
}


def snippets(page):
    return SNIPPET.findall(page.read_text(encoding="utf-8"))


def copy(names, folder):
    for name in names:
        if (CHECKOUT / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(CHECKOUT / name, folder / name, ignore=ignore)
        else:
            shutil.copy(CHECKOUT / name, folder)


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def environment(installed):
    """Put an installed copy first on every path. Its dependencies come from this environment."""
    for name, script in STAND_INS.items():
        (installed / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (installed / "bin" / name).chmod(0o755)
    path = os.pathsep.join(
        [str(installed / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    loopback = "{'host': '127.0.0.1', 'dashboard_address': None}"
    return {
        **os.environ,
        "PYTHONPATH": str(installed),
        "PATH": path,
        "DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS": loopback,
    }


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    source, installed = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    copy(SOURCES, source)
    pip("wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    pip("install", "--no-deps", "--target", installed, *source.glob("dist/*.whl"))
    return environment(installed)


def run(language, code, folder, env):
    command = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", code]
    done = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, f"{code}\n{done.stderr[-3000:]}"
    return done.stdout


def write_prompts(folder):
    days = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
    rows = [{"prompt": f"{start} {day}", "day": day} for day in days for start in ("On", "Last")]
    pd.DataFrame(rows).to_csv(folder / "prompts.csv", index=False)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name == "cluster.md"))
        for page in PAGES
        if snippets(page)
    ],
)
def test_a_pages_snippets_run_in_order(page, from_wheel, tmp_path):
    """A page's Python snippets are one program, as they are for a reader in one notebook."""
    write_prompts(tmp_path)
    if page.name in NEED_THE_BOOK:
        copy([*SOURCES, "notebooks", "results", "book", "_toc.yml", "_config.yml"], tmp_path)
    found = snippets(page)
    program = "\n".join(code for language, code in found if language == "python")
    if page.name == "README.md":
        program += '\nassert found.best == "circular"'
    run("python", program, tmp_path, from_wheel)
    run(
        "bash",
        "\n".join(code for language, code in found if language == "bash"),
        tmp_path,
        from_wheel,
    )


SLOW_UNITS = """
import os, sys, time
from pathlib import Path
import pandas as pd
from shapehappens.experiments.runner.workers import compute_missing
from shapehappens.store import Store, Unit

def compute():
    time.sleep(1)
    return {"t": pd.DataFrame({"worker": [os.getpid()], "threads": os.environ["OMP_NUM_THREADS"]})}

assert sys.argv[-1].startswith("tls://")
store, units = Store(Path("slow")), [Unit("study", {"k": k}, {}, compute) for k in range(12)]
sys.exit(len(compute_missing(store, units, sys.argv[-1])))
"""


@pytest.mark.slow
def test_the_slurm_recipe_outlives_its_workers_and_gives_them_threads(from_wheel, tmp_path):
    """One worker at a time, which lives for less time than the units take."""
    (tmp_path / "slow.py").write_text(SLOW_UNITS)
    (recipe,) = [code for _, code in snippets(CHECKOUT / "book/cluster.md") if "SLURM" in code]
    for old, new in {
        "230m": "10s",
        "= 2, 8": "= 1, 8",
        "shapehappens run": "python slow.py",
    }.items():
        assert old in recipe
        recipe = recipe.replace(old, new)
    quick = {"DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "1s"}
    run("python", recipe, tmp_path, from_wheel | quick)
    ran = pd.concat(map(pd.read_csv, tmp_path.glob("slow/*/*/t.csv")))
    assert len(ran) == 12 and ran["worker"].nunique() > 1 and set(ran["threads"]) == {8}


def test_the_manuals_study_takes_one_file_and_one_screen(from_wheel, tmp_path):
    page = (CHECKOUT / "book/extending.md").read_text(encoding="utf-8")
    (chapter,) = re.findall(r"(?ms)^```py\n(.*?)^```", page)
    assert len(chapter.splitlines()) <= 35
    copy([*SOURCES, "_toc.yml"], tmp_path)
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/23_weekdays.py").write_text(chapter, encoding="utf-8")
    run("bash", "shapehappens run weekdays", tmp_path, from_wheel)
    assert len(list(tmp_path.glob("results/weekdays/*/layers.csv"))) == 2
    assert "image/png" in (tmp_path / "notebooks/23_weekdays.ipynb").read_text(encoding="utf-8")


def test_the_front_page_shows_the_readmes_example():
    front = (CHECKOUT / "notebooks/00_front.py").read_text(encoding="utf-8")
    (example,) = SNIPPET.findall(re.sub(r"(?m)^# ?", "", front))
    assert example in snippets(CHECKOUT / "README.md")


@pytest.mark.slow
def test_the_readme_works_when_installed_from_a_git_url(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    copy([*SOURCES, ".gitignore"], source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init -q", "add .", "commit -q -m test"):
        subprocess.run([*git, *command.split()], check=True)
    pip("install", "--no-deps", "--target", installed, f"git+{source.as_uri()}")
    env, found = environment(installed), snippets(CHECKOUT / "README.md")
    (example,) = [code.replace("n=500", "n=36") for language, code in found if language == "python"]
    assert str(installed) in run("python", f"{example}\nprint(sh.__file__)", tmp_path, env)
    write_prompts(tmp_path)
    (command,) = [code for _, code in found if code.startswith("shapehappens discover")]
    assert "shape" in run("bash", command, tmp_path, env).splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    [
        "shapehappens run",
        "shapehappens build",
        "shapehappens student",
        """python -c 'from shapehappens.experiments import results; results("cities")'""",
    ],
)
def test_outside_a_checkout_one_line_says_what_is_needed(command, from_wheel, tmp_path):
    printed = run("bash", f"! {command} 2>&1", tmp_path, from_wheel)
    assert "Unpack the source archive" in printed.splitlines()[-1]


def test_a_downloaded_chapter_runs_on_the_installed_package(from_wheel, tmp_path):
    shutil.copy(CHECKOUT / "notebooks/01_playground.py", tmp_path / "chapter.py")
    assert "as a circle" in run("bash", "python chapter.py", tmp_path, from_wheel)
    shutil.copy(CHECKOUT / "notebooks/08_cues.py", tmp_path / "chapter.py")
    printed = run("bash", "! python chapter.py 2>&1", tmp_path, from_wheel)
    assert "The only person that" in printed
    assert "Unpack the source archive" in printed.splitlines()[-1]
