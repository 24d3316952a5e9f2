import ast
import json
import re
import shutil
import subprocess
import symtable
import sys
from collections import defaultdict
from itertools import pairwise

import jupytext
import nbformat
import pytest

import shapehappens as sh
from shapehappens.cli import main
from shapehappens.experiments.runner.chapters import _prepare, run_chapters, unmatched_sentences
from shapehappens.experiments.runner.notebooks import find_chapters, find_labs
from shapehappens.experiments.runner.students import write_copies
from shapehappens.experiments.scoreboard import CLAIMS
from shapehappens.plots.embed import MIME

SOURCES = [*find_chapters(), *find_labs()]
MAIN_PATH = find_chapters()[: find_chapters().index(*find_chapters(["scoreboard"])) + 1]
CHAPTERS = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
TINY_CHAPTER = """# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% tags=["parameters"]
profile = "book"
n: int = 3

# %%
import sys
print("working", file=sys.stderr)
print(f"{n} prompts score {n / 7:.2f}")
"""


@CHAPTERS
def test_the_pair_is_in_sync(source):
    def cells(notebook):
        return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]

    assert cells(jupytext.read(source)) == cells(nbformat.read(source.with_suffix(".ipynb"), 4))


@CHAPTERS
def test_the_notebook_was_executed_whole_and_in_order(source):
    text = source.with_suffix(".ipynb").read_text(encoding="utf-8")
    cells = [cell for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [output for output in outputs if output.output_type == "error"]
    charts = [output.data for output in outputs if MIME in output.get("data", ())]
    assert all(chart["image/png"] and chart[MIME]["description"] for chart in charts)
    assert str(source.parents[1]) not in text


@CHAPTERS
def test_every_sentence_matches_the_stored_numbers(source):
    assert unmatched_sentences(source.with_suffix(".ipynb")) == []


@CHAPTERS
def test_each_check_quotes_its_chapter(source):
    def letters(text):
        return re.sub(r"\]\(.*?\)|\W", "", text)

    page, _, checks = source.read_text(encoding="utf-8").partition('"checks"]\n')
    calls = [node for node in ast.walk(ast.parse(checks)) if isinstance(node, ast.Call)]
    quotes = [call.args[0].value for call in calls if ast.unparse(call.func) == "checking"]
    assert [quote for quote in quotes if letters(quote) not in letters(page)] == []


@CHAPTERS
def test_jupyterlab_folds_the_solutions_away(source):
    for cell in nbformat.read(source.with_suffix(".ipynb"), 4).cells:
        folded = cell.metadata.get("jupyter") == {"source_hidden": True, "outputs_hidden": True}
        assert folded == ("solution" in cell.metadata.get("tags", ()))


def test_the_table_of_contents_has_every_chapter_in_the_order_of_its_number(checkout):
    listed = re.findall(r"notebooks/(\w+)", (checkout / "_toc.yml").read_text())
    assert [name for name in listed if name[0].isdigit()] == [p.stem for p in find_chapters()]
    assert sorted(listed) == [path.stem for path in SOURCES]


def words(text):
    return len(re.sub(r"\]\(.*?\)|<img.*?>", "", text).split())


def test_the_main_path_and_the_readme_stay_short(checkout):
    cells = [cell for source in MAIN_PATH for cell in jupytext.read(source).cells]
    assert sum(words(cell.source) for cell in cells if cell.cell_type == "markdown") < 18_000
    assert len((checkout / "README.md").read_text(encoding="utf-8").split()) < 600


def test_the_readme_repeats_the_front_pages_figures(checkout):
    def figures(text):
        answers = text.partition("Does the paper hold?")[2].partition("[scoreboard]")[0]
        return re.findall(r"\d[\d.]*\d|\d|\w+ tasks of \w+", re.sub(r"[\s#]+", " ", answers))

    front, readme = (
        figures(path.read_text(encoding="utf-8")) for path in (MAIN_PATH[0], checkout / "README.md")
    )
    assert len(readme) > 10 and set(readme) <= set(front)


def sections_of(notebook):
    """Return the Markdown that the cells under each heading put out, by the heading's address."""
    sections, heading = defaultdict(str), ""
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "markdown" and (titles := re.findall(r"(?m)^## (.*)", cell.source)):
            heading = re.sub(r"[^\w ]", "", titles[-1].lower()).replace(" ", "-")
        for output in cell.get("outputs", ()):
            sections[heading] += output.get("data", {}).get("text/markdown", "") + "\n"
    return sections


@pytest.mark.parametrize("name", CLAIMS)
def test_a_scoreboards_row_stands_with_the_same_figures_in_the_section_that_it_links_to(name):
    claim, board = CLAIMS[name], MAIN_PATH[-1].with_suffix(".ipynb")
    (row,) = [line for line in sections_of(board)[""].splitlines() if claim.statement in line]
    chapter, section = claim.link.split("#")
    assert re.search(r"\d.*\d", row.partition(") |")[2])
    assert row in sections_of(board.with_name(chapter))[section].splitlines()


@pytest.mark.parametrize("source", MAIN_PATH[1:-1], ids=lambda path: path.stem)
def test_the_chapter_has_aims_a_live_case_a_chart_take_aways_and_exercises(source):
    cells, text = jupytext.read(source).cells, source.read_text(encoding="utf-8")
    assert cells[0].source.split("\n\n")[1].startswith("**"), "Open with the finding."
    assert "You will" in " ".join(cells[0].source.split()) and "## Take-aways" in text
    assert any("sh." in cell.source for cell in code_of(source) if not tags(cell) & NOT_OPEN)
    assert MIME in source.with_suffix(".ipynb").read_text(encoding="utf-8")
    asked = [a.source for a, b in pairwise(cells) if "solution" in tags(b)]
    assert asked
    for question in asked:
        assert re.search(r"\((Easy|Medium|Hard), \d+\sminutes\.\).*\*Hint:\*", question, re.DOTALL)


FOLDED = {"hide-input", "remove-input", "checks"}
NOT_OPEN = {*FOLDED, "solution"}


def tags(cell):
    return set(cell.metadata.get("tags", ()))


def code_of(source):
    return [cell for cell in jupytext.read(source).cells if cell.cell_type == "code"]


def assigned(cell):
    program = symtable.symtable(cell.source, "cell", "exec")
    return {symbol.get_name() for symbol in program.get_symbols() if symbol.is_assigned()}


@pytest.mark.parametrize(
    ("source", "left_out"),
    [pytest.param(path, NOT_OPEN, id=path.stem) for path in SOURCES]
    + [pytest.param(path, FOLDED, id=f"{path.stem}, solved") for path in MAIN_PATH],
)
def test_a_reader_can_copy_the_open_cells_into_a_notebook_of_their_own(source, left_out):
    copied = [cell for cell in code_of(source) if not tags(cell) & left_out]
    program = "\n".join(cell.source for cell in copied)
    undefined = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    run = subprocess.run(undefined, input=program, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout
    imported = re.findall(r"(?m)^ *from shapehappens\.(\w+)", program)
    assert set(imported) <= {"experiments", "profiles"}  # the library comes by its public names
    assert set(re.findall(r"\bsh\.(\w+)", program)) <= set(sh.__all__)


@CHAPTERS
def test_no_folded_cell_changes_what_a_later_open_one_reads(source):
    changed = set()
    for cell in code_of(source):
        if tags(cell) & FOLDED:
            changed |= assigned(cell)
            continue
        changed -= assigned(cell)
        program = symtable.symtable(cell.source, "cell", "exec")
        assert not changed & set(program.get_identifiers())


def test_student_copies_lack_the_solutions_and_nothing_else(tmp_path):
    for source, copy in zip(SOURCES, write_copies(tmp_path), strict=True):
        cells = nbformat.read(copy, 4).cells
        for cell in jupytext.read(source).cells:
            is_secret = bool({"solution", "checks"} & set(cell.metadata.get("tags", ())))
            assert (cell.source in [kept.source for kept in cells]) != is_secret
        assert not any(cell.outputs for cell in cells if cell.source == "# Your answer")
    with pytest.raises(FileExistsError, match="may hold answers"):
        write_copies(tmp_path)


@pytest.fixture
def tiny_book(tmp_path, monkeypatch, checkout):
    for folder in ("notebooks", "shapehappens"):
        (tmp_path / folder).mkdir()
    (tmp_path / "_toc.yml").touch()
    (tmp_path / "notebooks/01_tiny.py").write_text(TINY_CHAPTER)
    shutil.copy(checkout / "notebooks/conftest.py", tmp_path / "notebooks")
    monkeypatch.chdir(tmp_path)
    (notebook,) = run_chapters(["tiny"], "book", {}, fresh=False)
    return notebook


def test_runs_repeat_exactly_and_parameters_leave_the_published_notebook_alone(tiny_book):
    published = tiny_book.read_bytes()
    (other,) = run_chapters([], "book", {"n": 14}, fresh=False)
    assert "14 prompts score 2.00" in other.read_text()
    assert tiny_book.read_bytes() == published
    assert next(run_chapters([], "book", {}, fresh=False)).read_bytes() == published


def test_a_lab_is_run_by_name_or_in_a_plain_run_of_everything(tiny_book):
    def planned(names, profile="book", **parameters):
        return [path.stem for path in _prepare(names, profile, parameters, fresh=False)[0]]

    tiny_book.with_name("lab_tiny.py").write_text(TINY_CHAPTER)
    assert planned([]) == ["01_tiny", "lab_tiny"]
    assert planned(["lab_tiny"]) == ["lab_tiny"]
    assert planned(["tiny"]) == planned([], "smoke") == planned([], n=4) == ["01_tiny"]


@pytest.mark.parametrize(
    ("stored", "passes"),
    [
        ("3 prompts score 0.44", True),
        ("3 prompts score 0.45", False),
        ("4 prompts score 0.43", False),
    ],
)
def test_nbval_fails_when_a_number_changes(stored, passes, tiny_book):
    text = tiny_book.read_text()
    assert "3 prompts score 0.43" in text
    tiny_book.write_text(text.replace("3 prompts score 0.43", stored))
    assert nbval(tiny_book) == (0 if passes else 1)


def nbval(notebook):
    # -P, or the empty folder named like the package would hide it.
    command = [sys.executable, "-P", "-m", "pytest", "--nbval", "--nbval-current-env", notebook]
    return subprocess.run(command, capture_output=True).returncode


CHECKS = """
# %% tags=["remove-cell", "checks"]
from pathlib import Path
from shapehappens.experiments.pages.checks import assert_near, checking

found = int(Path("found.txt").read_text())
with checking("It leaves 89 dimensions"):
    assert_near(found, 89, within=0.5)
with checking("The table has that row"):
    {89: "row"}[found]
with checking("It leaves about 90"):
    assert_near(found, 90, within=5)
"""


def test_a_moved_number_is_listed_for_a_reader_and_fails_nbval(tiny_book, monkeypatch, capsys):
    tiny_book.with_suffix(".py").write_text(TINY_CHAPTER + CHECKS)
    tiny_book.with_name("found.txt").write_text("89")
    assert unmatched_sentences(*run_chapters([], "book", {}, fresh=False)) == []
    tiny_book.with_name("found.txt").write_text("90")
    assert nbval(tiny_book) == 1
    monkeypatch.setattr(sys, "argv", ["shapehappens", "run"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert capsys.readouterr().out.splitlines()[-2:] == [
        '01_tiny: No longer matches: "It leaves 89 dimensions" (found 90; expected 89 ± 0.5)',
        '01_tiny: No longer matches: "The table has that row" (KeyError(90))',
    ]


def test_a_chapter_that_fails_or_dies_is_named_and_the_rest_run(tiny_book):
    tiny_book.unlink()
    tiny_book.with_name("00_dies.py").write_text(TINY_CHAPTER + "import os; os._exit(1)")
    tiny_book.with_name("00_fails.py").write_text(TINY_CHAPTER + "1 / 0")
    named = r"00_dies.py: Kernel died\n  00_fails.py: Cell 2 raised ZeroDivisionError"
    with pytest.raises(RuntimeError, match=named):
        list(run_chapters([], "book", {}, fresh=False))
    assert list(tiny_book.parent.glob("*.ipynb")) == [tiny_book]


def test_other_kernels_and_widgets_change_nothing(tiny_book, tmp_path, monkeypatch):
    other = tmp_path / "jupyter/kernels/python3/kernel.json"
    other.parent.mkdir(parents=True)
    other.write_text(json.dumps({"argv": [sys.executable, "-V"], "display_name": "Another"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    bar = {"application/vnd.jupyter.widget-view+json": {"model_id": "1"}, "text/plain": "0%"}
    tiny_book.with_suffix(".py").write_text(f"{TINY_CHAPTER}display({bar}, raw=True)")
    plain = nbformat.read(tiny_book, 4).cells[-1].outputs
    assert nbformat.read(*run_chapters([], "book", {}, fresh=False), 4).cells[-1].outputs == plain
    assert nbval(tiny_book) == 0
