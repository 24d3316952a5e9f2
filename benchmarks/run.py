"""Time the package beside its peers, and write the table into book/speed.md.

Run `make bench` on an otherwise idle machine. Given names of groups below, it prints only those
rows, and leaves the page alone.
"""

import json
import os
import re
import subprocess
import sys
import timeit
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HERE = Path(__file__).resolve().parent
PEER = HERE.parent / ".venv-smds/bin/python"
CORES = os.cpu_count()
LAYERS = 28
ONE_CORE = {"threads": 1, "clock": "process_time"}


def measure(name, threads=CORES, python=sys.executable, **options):
    limits = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads)
    )
    command = [python, HERE / "workloads.py", name, *(f"{k}={v}" for k, v in options.items())]
    printed = subprocess.check_output(command, env={**os.environ, **limits}, text=True)
    outcome = SimpleNamespace(**json.loads(printed.splitlines()[-1]))
    print(f"{name} {options}, {threads} threads: {outcome.seconds:.2f} s", file=sys.stderr)
    return outcome


def at_its_best(name, **options):
    """Time a peer on one thread and on all, and return the faster run."""
    runs = (measure(name, threads, **options) for threads in sorted({1, CORES}))
    return min(runs, key=lambda run: run.seconds)


def compared(work, ours, peer, target, scale=1, rtol=1e-6):
    np.testing.assert_allclose(ours.result, peer.result, rtol=rtol, err_msg="Not the same work")
    ratio = scale * peer.seconds / ours.seconds
    times = f"{ours.seconds:.2f} s against {scale * peer.seconds:,.2f} s"
    wanted = "Faster" if target == 1 else f"{target}× faster"
    return work, wanted, f"{ratio:,.1f}×: {times}", ratio >= target


def under(work, target, value, unit, digits=0):
    return work, f"Under {target:,} {unit}", f"{value:z,.{digits}f} {unit}", value < target


def _sweeps(d, target):
    ours = measure("sweep", n=500, layers=LAYERS, d=d, repeats=5)
    peer = at_its_best("peer_sweep", python=PEER, n=500, layers=1, d=d)
    return compared(f"`sweep`, n = 500, d = {d}, against `smds`", ours, peer, target, LAYERS)


def narrow():
    yield _sweeps(576, 60)


def wide():
    yield _sweeps(3072, 700)


def grams():
    size = {"n": 500, "layers": LAYERS, "d": 3072, "repeats": 3}
    ours, alone = measure("sweep", **size), at_its_best("gram", **size)
    work = f"`sweep`, d = 3072 ({ours.seconds:.2f} s), against its Gram matrices alone"
    yield under(work, 2.5, ours.seconds / alone.seconds, "times as long", 1)


def fitting():
    ours = measure("fit", n=5000, d=768, repeats=5)
    peer = at_its_best("peer_fit", python=PEER, n=5000, d=768)
    yield compared("One fit, n = 5,000, d = 768, against `smds`", ours, peer, 100)
    yield under(f"Its memory (`smds`: {peer.megabytes:,.0f} MB)", 400, ours.megabytes, "MB")


def growth():
    size = {"layers": LAYERS, "d": 576, "search": "sweep"}
    runs = {n: measure("default_search", n=n, **size) for n in (500, 5000)}
    times = ", ".join(f"{run.seconds:.1f} s at n = {n:,}" for n, run in runs.items())
    yield under(f"Memory of `sweep` at n = 5,000 ({times})", 2000, runs[5000].megabytes, "MB")


def verdicts():
    few, layers = 3, 31
    ours = measure("calendar_search", repeats=3, **ONE_CORE)
    peer = measure("peer_calendar_search", layers=few, **ONE_CORE)
    ours.result, peer.result = (float(run.result == "circular") for run in (ours, peer))
    whole = measure("calendar_search", read="table", repeats=3, **ONE_CORE)
    work = (
        f"`discover`'s verdict on the README's example ({whole.seconds:.2f} s with its table), "
        "against `rsatoolbox`"
    )
    yield compared(work, ours, peer, 20, layers / few)
    saved = measure("saved_verdict", repeats=3, **ONE_CORE)
    yield under("The same verdict from its saved geometry", 1, saved.seconds, "s", 2)


def all_rows():
    size = {"layers": LAYERS, "d": 576, "search": "discover", **ONE_CORE}
    few, many = (measure("default_search", n=n, **size) for n in (2000, 20_000))
    work = f"`discover` on 20,000 rows ({many.seconds:.0f} s), against 2,000 ({few.seconds:.0f} s)"
    yield under(work, 10, many.seconds / few.seconds, "times as long", 1)
    given = 20_000 * LAYERS * 576 * 4 / 1e6
    work = f"Its memory ({many.megabytes:,.0f} MB), against its input ({given:,.0f} MB)"
    yield under(work, 2, many.megabytes / given, "times as much", 1)


def recording():
    n, few = 192, 12
    for cues, work in ((1, "`record` on `date`"), (3, "The same, with three cues to a context")):
        ours, peer = measure("record", n=n, cues=cues), at_its_best("peer_record", n=few, cues=cues)
        yield compared(f"{work}, against `generate`", ours, peer, 7, n / few, rtol=1e-4)
        if cues == 1:
            added = ours.megabytes - measure("record", n=n // 4).megabytes
            yield under(
                f"The rise in its peak memory, from {n // 4} prompts to {n}", 200, added, "MB"
            )


def editing():
    few = 100
    ours, peer = measure("causal", n=200), at_its_best("peer_causal", n=few)
    ours.result, passes = ours.result
    yield under("`causal_test` on 200 prompts", 45, ours.seconds, "s")
    yield compared(f"Its {passes:,} edits, against hooks", ours, peer, 5, passes / few, rtol=1e-4)


def _fastest(name, peers, sizes, **options):
    """Time each peer at each size of batch, and return the fastest run."""
    runs = (measure(name, peer=peer, size=size, **options) for peer in peers for size in sizes)
    return min(runs, key=lambda run: run.seconds)


def overhead():
    size = {"model": "no_width", "n": 3000, "repeats": 3}
    ours = measure("engine.record", **size)
    bare = _fastest("engine.peer_record", ["bare"], [64, 256], **size)
    np.testing.assert_allclose(ours.result, bare.result, rtol=1e-4, err_msg="Not the same work")
    work = f"`record` in a network with no width ({ours.seconds:.1f} s), against a bare pass"
    yield under(work, 1.5, ours.seconds / bare.seconds, "times as long", 2)


def nnsight():
    size = {"model": "135M", "n": 192}
    ours = measure("engine.record", **size)
    peer = _fastest("engine.peer_record", ["nnsight"], [16, 64], **size)
    yield compared("`record` on `date`, against `nnsight`", ours, peer, 2, rtol=1e-4)
    size = {"model": "135M", "n": 24}
    ours = measure("engine.edit", k=40, **size)
    peer = _fastest("engine.peer_edit", ["nnsight"], [24], k=10, **size)
    yield compared("40 edits of 24 prompts, against `nnsight`", ours, peer, 4, 4, rtol=1e-4)


def gpu():
    """Without a GPU it runs in miniature, which shows only that it works."""
    import torch

    model, n, few = ("3B", 3000, 500) if torch.cuda.is_available() else ("miniature", 60, 40)
    size, rounding = {"model": model, "n": n}, 0.02 if model == "3B" else 1e-4
    ours, floor = measure("engine.record", **size), measure("engine.arithmetic", **size)
    work = f"{model}: `record` on {n:,} prompts ({ours.seconds:.2f} s), against its products alone"
    yield under(work, 4, ours.seconds / floor.seconds, "times as long", 1)
    peer = _fastest("engine.peer_record", ["nnsight", "hidden_states"], [64, 256], **size)
    yield compared("The same, against the faster of two peers", ours, peer, 2, rtol=rounding)
    size = {"model": model, "n": few}
    ours = measure("engine.edit", k=40, **size)
    peer = _fastest("engine.peer_edit", ["hooks"], [few], k=40, **size)
    yield compared(f"40 edits of {few} prompts, against hooks", ours, peer, 2, rtol=rounding)
    unit = measure("engine.unit", **size)
    times = f"{unit.seconds:.1f} s, of which recording {unit.result:.1f} s"
    yield f"One unit of `temporal`, on {few} prompts", "None", times, True


def scanning():
    ours = measure("scan", **ONE_CORE)
    yield under("`scan` of gpt2's vocabulary", 60, ours.seconds, "s")
    yield under("The memory of that scan", 2000, ours.megabytes, "MB")


def the_rest():
    size = {"n": 50_000, "d": 768, "repeats": 3}
    ours, peer = measure("spectrum", **size), at_its_best("peer_spectrum", **size)
    yield compared("IsoScore and Linear-ID, n = 50,000, d = 768, against `IsoScore`", ours, peer, 1)
    command = [Path(sys.executable).with_name("shapehappens"), "--help"]
    seconds = timeit.repeat(lambda: subprocess.check_output(command), number=1, repeat=5)
    yield under("`shapehappens --help`", 1, np.median(seconds), "s", 2)


if __name__ == "__main__":
    lines = ["| Work | Target | Measured | Met |", "| --- | --- | --- | --- |"]
    groups = (
        narrow,
        wide,
        grams,
        fitting,
        growth,
        verdicts,
        all_rows,
        recording,
        editing,
        overhead,
        nnsight,
        scanning,
        the_rest,
    )
    for group in [globals()[name] for name in sys.argv[1:]] or groups:
        for *cells, is_met in group():
            lines.append(f"| {' | '.join(cells)} | {'yes' if is_met else '**no**'} |")
            print(lines[-1], flush=True)
    if len(sys.argv) == 1:
        page, table = HERE.parent / "book/speed.md", "\n".join(lines) + "\n"
        text = re.sub(r"(?m)^\| Work .*\n(\|.*\n)+", table, page.read_text("utf-8"))
        page.write_text(text, "utf-8")
