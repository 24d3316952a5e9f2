import shutil
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from shapehappens._support.files import cache_folder
from shapehappens.cli import main
from shapehappens.experiments.runner import verify
from shapehappens.experiments.runner.differences import TOLERANCE, largest_difference
from shapehappens.store import Store, Unit, open_unit

TABLE = pd.DataFrame(
    {
        "shape": list("abcdefghijkl"),
        "score": np.linspace(0.485, 2, 12).round(4),
        "coarse": np.linspace(0, 0.33, 12).round(2),
        "tiny": np.linspace(1, 2, 12) * 1e-3,
        "layer": 3,
        "tested": True,
    }
)


KEY = {"arguments": {"n": 3}, "code": "old"}


def changed(column, value):
    return TABLE.assign(**{column: [value, *TABLE[column][1:]]})


@pytest.mark.parametrize(
    ("table", "passes"),
    [
        (TABLE, True),
        (changed("score", 0.4853), True),
        (changed("coarse", 0.01), True),
        (changed("coarse", 0.02), False),
        (changed("score", 0.52), False),
        (changed("score", np.nan), False),
        (changed("score", np.inf), False),
        (changed("tiny", 0.0013), False),
        (changed("layer", 4), False),
        (changed("shape", "z"), False),
        (changed("tested", False), False),
        (TABLE[1:], False),
        (TABLE.assign(more=1), False),
    ],
)
def test_only_rounding_is_tolerated(table, passes):
    for pair in ((TABLE, table), (table, TABLE)):
        assert (largest_difference(*({"t": each} for each in pair)).share <= TOLERANCE) == passes
    assert largest_difference({"t": table}, {"t": table}).gap == 0
    assert largest_difference({"t": table}, {"u": table}).share > TOLERANCE


@pytest.mark.parametrize(
    ("column", "old", "new", "passes"),
    [
        ("p_order", 0.001, 0.0109, False),
        ("p_order", 0.001, 0.01, True),
        ("p_order", 0.049, 0.051, True),
        ("p_baseline", 0.049, 0.051, False),
        ("p", 0.025, 0.026, False),
        ("paper_score", 0.001, 0.0109, True),
    ],
)
def test_a_p_value_may_not_cross_the_level_of_its_test(column, old, new, passes):
    tables = [{"t": pd.DataFrame({column: [1, p]})} for p in (old, new)]
    for pair in (tables, tables[::-1]):
        found = largest_difference(*pair)
        assert (found.share <= TOLERANCE) == passes != ("a verdict changed" in str(found))


@pytest.fixture
def units(tmp_path, monkeypatch):
    units = [Unit("cities", {"model": name}, KEY, lambda: {"scores": TABLE}) for name in "abc"]
    Store(tmp_path).gather(units)
    monkeypatch.setenv("SHAPEHAPPENS_RESULTS", str(tmp_path))
    monkeypatch.setattr(verify, "defined_study", lambda *_: Mock(units=lambda store: units))
    return units


@pytest.fixture
def command(monkeypatch, capsys):
    def command(arguments):
        monkeypatch.setattr(sys, "argv", ["shapehappens", "verify", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out.splitlines()

    return command


def test_verify_names_what_moved_and_writes_nothing(units, command, tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    assert command("cities")[0] == 0
    units[1] = replace(units[1], compute=lambda: {"scores": changed("score", 0.937)})
    (tmp_path / units[2].path / "scores.csv").write_text("score\n1\n")
    before = files()
    status, lines = command("cities")
    damaged, moved = sorted((line for line in lines if line.startswith("FAILED")), reverse=True)
    assert status == 1 and "1 of 3 units" in lines[-1] and files() == before
    assert f"{units[1].path}: largest difference 0.452" in moved and "0.485 became 0.937" in moved
    assert "scores.csv has changed" in damaged
    assert "2 of 3 units" in command("cities --tolerance 0.3")[1][-1]


@pytest.mark.parametrize("options", ["", "--sample 1", "--unit cities/b"])
def test_a_deleted_unit_fails(options, units, command, tmp_path):
    shutil.rmtree(tmp_path / units[1].path)
    status, lines = command(f"cities {options}")
    assert status == 1 and lines[0].startswith(f"FAILED {units[1].path}: it is missing")


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_unit_fails_whichever_is_drawn(seed, units, command, tmp_path):
    (tmp_path / units[1].path / "scores.csv").write_text("score\n1\n")
    status, lines = command(f"cities --sample 1 --seed {seed}")
    assert status == 1 and "scores.csv has changed" in lines[0]


@pytest.mark.parametrize("table", [TABLE, changed("score", 0.9)], ids=["same", "moved"])
def test_a_rewrite_is_carried_over_only_if_no_number_moved(table, units, command, tmp_path):
    calls, is_same = [], table is TABLE

    def compute():
        calls.append(1)
        return {"scores": table}

    old = units[0].path.name
    units[:] = [replace(unit, key=KEY | {"code": "new"}, compute=compute) for unit in units]
    units[2] = replace(units[2], key={"arguments": {"n": 4}, "code": "new"})
    assert command("cities --carry")[0] == (0 if is_same else 1) and len(calls) == 1
    stored = [Store(tmp_path).read(unit) is not None for unit in units]
    assert stored == [is_same, is_same, False]
    if is_same:
        assert open_unit(tmp_path / units[0].path).provenance["carried"][0]["from"] == old


def test_verify_can_take_some_of_the_units(units, command):
    assert "2 of 2 units" in command("cities --sample 2")[1][-1]
    assert command("cities --unit cities/b")[1][0].startswith("ok     cities/b-")
    assert "no such unit" in command("cities --unit z")[0]


def test_verify_neither_reads_nor_fills_the_cache(units, command):
    def compute():
        assert not (cache_folder() / "old").exists()
        (cache_folder() / "new").touch()
        return {"scores": TABLE}

    (cache_folder() / "old").touch()
    units[:] = [replace(units[0], compute=compute)]
    assert command("cities")[0] == 0
    assert not list(cache_folder().rglob("new")) and (cache_folder() / "old").exists()
