"""A study in a chapter, from its cell to its stored tables."""

import nbformat
import pytest

from shapehappens.experiments import results, subjects
from shapehappens.experiments.runner.chapters import dry_run, run_chapters
from shapehappens.experiments.runner.notebooks import defined_study, homes
from shapehappens.experiments.runner.workers import compute_missing
from shapehappens.experiments.studies import Cells, study_in
from shapehappens.experiments.tables import MissingUnits, store_for
from shapehappens.store import Store


def run(*names, **parameters):
    return list(run_chapters(names, "book", parameters, fresh=False))


def printed(path):
    cells = nbformat.read(path, 4).cells
    return [output.text.strip() for cell in cells for output in cell.get("outputs", ())]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_stored_tables_are_exactly_those_of_the_book_profile():
    store = store_for("book")
    studies = [defined_study(name, {"profile": "book"}) for name in homes()]
    units = [unit for study in studies for unit in study.units(store)]
    assert [str(unit.path) for unit in units if store.read(unit) is None] == []
    assert {folder for folder, _ in store.provenances()} == {store.root / u.path for u in units}


def test_a_chapter_shows_its_study_live_and_stored_and_an_edit_gives_new_numbers(study_book):
    with pytest.raises(MissingUnits, match="`shapehappens run sums --profile book`"):
        results("powers")
    assert "2 units: 0 done, 2 to do." in dry_run([], "book", {}, False)
    assert not (study_book.parents[1] / "results").exists()
    assert printed(*run()) == ["live 3", "stored 14 36"]
    assert results("powers")["sums"].to_numpy().tolist() == [[2, 14], [3, 36]]
    assert results("powers", where={"power": 3})["sums"]["total"].item() == 36

    edit(study_book, "START = 0", "START = 2")
    with pytest.raises(MissingUnits):
        results("powers")
    assert printed(*run()) == ["live 2", "stored 13 35"]


def test_other_parameters_leave_the_published_tables_alone(study_book):
    assert printed(*run(n=5))[-1] == "stored 30 100"
    assert not (study_book.parents[1] / "results").exists()


def test_an_edit_that_was_never_saved_is_not_shown_the_old_numbers(study_book):
    unsaved = '\n# %%\nSTART = 2\nresults("powers", profile, n=n)\n'
    study_book.write_text(study_book.read_text() + unsaved)
    with pytest.raises(RuntimeError, match=r"Cell 5 raised MissingUnits: 2 of the units of powers"):
        run()


def test_a_readers_edits_to_the_notebook_are_run_and_kept(study_book):
    (notebook,) = run()
    edit(notebook, "START = 0", "START = 2")
    for _ in range(2):
        assert printed(*run()) == ["live 2", "stored 13 35"]
    edited = notebook.read_bytes()
    edit(study_book, '"live"', '"now"')
    with pytest.raises(RuntimeError, match="has edits that this run lacks"):
        run()
    assert notebook.read_bytes() == edited


def test_a_failed_unit_stops_only_the_chapter_that_needs_it(study_book):
    header = study_book.read_text().partition('# %% tags=["study"]')[0]
    study_book.with_name("02_other.py").write_text(header)
    edit(study_book, "power=[2, 3]", "power=[-1, 3]")
    with pytest.raises(RuntimeError, match=r"(?s)powers/-1-.*ZeroDiv.*failed.txt.*01_sums"):
        run()
    assert study_book.with_name("02_other.ipynb").exists()
    assert results("powers", where={"power": 3})["sums"]["total"].item() == 36


def test_mistakes_in_a_study_are_named(study_book):
    with pytest.raises(ValueError, match=r"No cell tagged `study` defines 'power'.*: powers"):
        results("power")
    with pytest.raises(ValueError, match="declares no such unit"):
        results("powers", where={"power": 9})
    edit(study_book, '{"sums": pd.DataFrame(', '{"sums": dict(')
    with pytest.raises(TypeError, match="must return DataFrames by name"):
        defined_study("powers", {})(2, 3)
    study_book.with_name("02_copy.py").write_text(study_book.read_text())
    with pytest.raises(ValueError, match="both define the study powers"):
        results("powers")


UNPINNED = """
import pandas as pd
from shapehappens.experiments import study
from shapehappens.experiments.subjects import Model

@study
def commits(model, part):
    return {"t": pd.DataFrame({"commit": [model.key["revision"]]})}

commits.over(model=[Model("some/model")], part=[1, 2])
"""


def test_a_run_keeps_the_commit_that_it_began_with(tmp_path, monkeypatch):
    store, study = Store(tmp_path), study_in(Cells((), (UNPINNED,), "{}"), "commits")
    monkeypatch.setattr(subjects, "newest_commit", lambda name: "old")
    first, _ = study.units(store)
    compute_missing(store, [first])
    monkeypatch.setattr(subjects, "newest_commit", lambda name: "new")
    assert study.units(store)[0].path == first.path
    assert list(store.gather(study.units(store))["t"]["commit"]) == ["old", "old"]
