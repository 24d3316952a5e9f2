import os
import signal
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from shapehappens.experiments.runner.notebooks import defined_study
from shapehappens.experiments.runner.workers import compute_missing
from shapehappens.store import Store, Unit

ON_DISK = """
import os, signal, sys, time
from pathlib import Path
import pandas as pd
from shapehappens.store import Store, Unit

root, dies_at, writes = Path(sys.argv[1]), int(sys.argv[2]), []
write_bytes = Path.write_bytes

def half_then_die(path, text, **options):
    writes.append(path)
    write_bytes(path, text[: len(text) // 2] if len(writes) == dies_at else text, **options)
    if len(writes) == dies_at:
        os.kill(os.getpid(), signal.SIGKILL)

def compute():
    with (root / "calls").open("a") as calls:
        calls.write("x")
    time.sleep(0.5)
    return {name: pd.DataFrame({"value": range(99)}) for name in "ab"}

Path.write_bytes = half_then_die
print(Store(root).get(Unit("study", {}, {}, compute))["b"]["value"].sum())
"""


def start(root, dies_at=0):
    command = [sys.executable, "-c", ON_DISK, root, str(dies_at)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("write", [2, 3], ids=["in a table", "in the provenance"])
def test_a_kill_in_mid_write_leaves_nothing_that_is_served(write, tmp_path):
    assert start(tmp_path, write).wait() == -signal.SIGKILL
    assert start(tmp_path).communicate()[0] == "4851\n"
    assert (tmp_path / "calls").read_text() == "xx"


def test_two_processes_at_once_compute_once(tmp_path):
    assert [run.communicate()[0] for run in [start(tmp_path), start(tmp_path)]] == ["4851\n"] * 2
    assert (tmp_path / "calls").read_text() == "x"


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster:
        yield cluster


def tables(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.csv")}


def test_workers_compute_a_study_from_its_chapters_cells(cluster, study_book, tmp_path):
    """The workers started elsewhere, and have no copy of this book."""
    for name, scheduler in {"serial": None, "dask": cluster.scheduler_address}.items():
        store = Store(tmp_path / name)
        units = defined_study("powers", {"profile": "book", "n": 5}).units(store)
        assert compute_missing(store, units, scheduler) == []
    assert sorted(tables(tmp_path / "dask").values()) == [b"total\n100\n", b"total\n30\n"]
    assert tables(tmp_path / "dask") == tables(tmp_path / "serial")


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_failed_unit_is_named_and_the_others_finish(on_dask, cluster, tmp_path, capsys):
    table = partial(dict, scores=pd.DataFrame({"value": [1]}))
    computes = {"first": table, "broken": partial(divmod, 1, 0), "last": table}
    store, units = Store(tmp_path), [Unit("study", {"name": n}, {}, c) for n, c in computes.items()]
    scheduler = cluster.scheduler_address if on_dask else None
    ((failed, reason),) = compute_missing(store, units, scheduler)
    assert failed is units[1] and reason.startswith("ZeroDivisionError")
    assert f"Failed {failed.path}" in capsys.readouterr().err
    assert [store.read(unit) is not None for unit in units] == [True, False, True]
    (kept,) = tmp_path.rglob("*.failed.txt")
    assert str(kept) in reason and "in files_of" in kept.read_text()
    store.get(replace(failed, compute=table))
    assert not kept.exists()


def test_a_failed_unit_leaves_its_memory_to_the_next(tmp_path, monkeypatch):
    class Network:
        pass

    held, torch = weakref.WeakSet(), Mock()
    torch.cuda.empty_cache.side_effect = lambda: events.append(f"emptied, {len(held)} held")

    def fails():
        network = Network()
        network.hook = lambda: network
        held.add(network)
        raise MemoryError

    def follows():
        events.append(f"next, {len(held)} held")
        return {"t": pd.DataFrame({"k": [1]})}

    events, units = [], [Unit("study", {"name": f.__name__}, {}, f) for f in (fails, follows)]
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert len(compute_missing(Store(tmp_path), units)) == 1
    assert events == ["emptied, 0 held", "next, 0 held"]


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    busy = tmp_path / "busy"

    def compute(k):
        if k == 2 and not busy.is_symlink():
            busy.symlink_to(str(os.getpid()))
            time.sleep(600)
        return {"t": pd.DataFrame({"k": [k]})}

    store = Store(tmp_path / "results")
    units = [Unit("study", {"unit": k}, {}, partial(compute, k)) for k in range(6)]
    with ThreadPoolExecutor() as pool, Client(cluster, set_as_default=False) as client:
        run = pool.submit(compute_missing, store, units, cluster.scheduler_address)
        while not (busy.is_symlink() or run.done()):
            time.sleep(0.05)
        victim = int(os.readlink(busy))
        assert victim in client.run(os.getpid).values()
        os.kill(victim, signal.SIGKILL)
        assert run.result(timeout=120) == []
    assert [store.read(unit)["t"]["k"].item() for unit in units] == list(range(6))
