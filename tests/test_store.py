import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens._support.files import FRESH_SINCE
from shapehappens.experiments.runner.differences import TOLERANCE, largest_difference
from shapehappens.store import Store, Unit, open_unit

PLANTED = ["circular", "linear"]
RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def unit(calls):
    def compute():
        calls.append(1)
        time.sleep(0.05)
        return {"scores": pd.DataFrame({"name": ["NA", "None"], "score": [1 / 3, None]})}

    return Unit("study", {"model": "org/tiny"}, {"version": 1}, compute)


def test_a_unit_is_computed_once_and_reads_the_same_ever_after(unit, calls, tmp_path):
    first, second = (Store(tmp_path).gather([unit])["scores"] for _ in range(2))
    assert first.equals(second)
    assert first.iloc[0].tolist() == ["org/tiny", "NA", 0.3333]
    assert len(calls) == 1
    provenance = json.loads((tmp_path / unit.path / "provenance.json").read_text())
    assert provenance["key"] == {"version": 1}
    assert provenance["libraries"]["pandas"] == pd.__version__
    assert provenance["seconds"] > 0
    assert provenance["recordings"] == [] and "analysis" not in provenance  # no model ran


def test_a_changed_key_recomputes(unit, calls, tmp_path):
    Store(tmp_path).gather([unit, replace(unit, key={"version": 2})])
    assert len(calls) == 2


@pytest.mark.parametrize("name", ["scores.csv", "provenance.json"])
@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_text(path.read_text()[:14])]
)
def test_a_damaged_unit_is_never_served(name, damage, unit, calls, tmp_path):
    expected = Store(tmp_path).get(unit)["scores"]
    damage(tmp_path / unit.path / name)
    assert Store(tmp_path).get(unit)["scores"].equals(expected)
    assert len(calls) == 2


def test_a_run_that_fails_resumes_at_the_next_unit(unit, calls, tmp_path):
    second = replace(unit, about={"model": "other"})
    with pytest.raises(ZeroDivisionError):
        Store(tmp_path).gather([unit, replace(second, compute=lambda: 1 / 0)])
    assert len(Store(tmp_path).gather([unit, second])["scores"]) == 4
    assert len(calls) == 2


def test_two_runs_at_once_compute_once(unit, calls, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(Store(tmp_path).get, [unit, unit])
    assert first["scores"].equals(second["scores"])
    assert len(calls) == 1


def test_fresh_recomputes_once_and_a_failure_keeps_the_old_table(
    unit, calls, tmp_path, monkeypatch
):
    store = Store(tmp_path)
    store.get(unit)
    monkeypatch.setenv(FRESH_SINCE, str(time.time()))
    with pytest.raises(ZeroDivisionError):
        store.get(replace(unit, compute=lambda: 1 / 0))
    assert (tmp_path / unit.path / "scores.csv").exists()
    store.gather([unit, unit])
    assert len(calls) == 2


def test_a_newer_format_is_not_overwritten(unit, tmp_path):
    Store(tmp_path).get(unit)
    (tmp_path / unit.path / "provenance.json").write_text('{"format": 99}')
    with pytest.raises(RuntimeError, match="newer shapehappens"):
        Store(tmp_path).get(unit)


def test_a_folder_of_the_first_release_opens_by_its_path(tmp_path):
    (folder,) = RELEASED.glob("*untrained*/")
    opened = open_unit(str(folder))
    assert opened.provenance["about"]["seed"] == 1 and opened.provenance["format"] == 1
    assert opened.tables.keys() == {"verdicts", "circle"}
    assert opened.tables["verdicts"]["site"].tolist() == ["TE", "LP"]
    pd.testing.assert_frame_equal(opened.tables["circle"], pd.read_csv(folder / "circle.csv"))

    copy = shutil.copytree(folder, tmp_path / "renamed")
    (copy / "circle.csv").write_text("layer\n1\n")
    with pytest.raises(ValueError, match=r"circle\.csv has changed"):
        open_unit(copy)
    with pytest.raises(FileNotFoundError, match="not a stored unit"):
        open_unit(tmp_path)


def test_a_folder_with_a_geometry_from_release_0_3_opens():
    (folder,) = RELEASED.glob("before-*/")
    (geometry, *_) = open_unit(folder).tables["geometry"]["geometry"]
    assert geometry.distances(0).shape == (9, 9) and sh.discover(geometry).best is None


def test_a_geometry_is_stored_with_its_table_and_guarded_like_it(tmp_path, rng):
    days = np.arange(70) % 7
    found = [sh.discover(sh.plant(shape, days, 20, 0.05, rng), days) for shape in PLANTED]
    table = pd.DataFrame({"planted": PLANTED, "geometry": [each.geometry for each in found]})
    unit = Unit("study", {"model": "tiny"}, {}, lambda: {"shapes": table})
    Store(tmp_path).get(unit)
    stored = open_unit(tmp_path / unit.path).tables
    for geometry, original in zip(stored["shapes"]["geometry"], found, strict=True):
        assert sh.discover(geometry).best == original.best
        pd.testing.assert_frame_equal(geometry.distances(0), original.geometry.distances(0))
    assert largest_difference(stored, {"shapes": table}).share <= TOLERANCE
    swapped = table.assign(geometry=table["geometry"].to_numpy()[::-1])
    assert largest_difference(stored, {"shapes": swapped}).share > TOLERANCE

    file = tmp_path / unit.path / "shapes-1.safetensors"
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    with pytest.raises(ValueError, match=r"shapes-1\.safetensors has changed"):
        open_unit(tmp_path / unit.path)
    assert Store(tmp_path).read(unit) is None
