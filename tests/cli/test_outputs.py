import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapehappens.cli import outputs
from shapehappens.cli.discover import analysis
from shapehappens.manifolds.planted import plant
from shapehappens.plots.report import Section, report_html

COMMAND = "discover in.csv --activations x.npy --label y --out out"


@pytest.fixture(autouse=True)
def inputs(run, rng):
    steps = np.tile(np.arange(12), 5)
    pd.DataFrame({"y": steps}).to_csv("in.csv")
    np.save("x.npy", plant("linear", steps, 20, 0.05, rng))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_limit_on_virtual_memory_loses_nothing_but_the_charts():
    limited = f'ulimit -c 0 -v 16000000 && "$0" -m shapehappens {COMMAND}'
    done = subprocess.run(["bash", "-c", limited, sys.executable], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.splitlines()[-1].startswith("The shape is linear")
    assert "linear" in set(pd.read_csv("out/scores.csv")["shape"])
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "p_order" in page
    assert ("could not be drawn" in done.stderr) == ("could not be drawn" in page)


def test_a_kill_while_drawing_leaves_new_scores_and_no_old_report(run, monkeypatch):
    outputs.deliver(
        outputs.Findings("An old verdict", pd.DataFrame({"old": [1]}), {}, []), Path("out")
    )
    monkeypatch.setattr(outputs, "report_html", lambda *_: sys.exit(0))
    assert run(COMMAND).startswith("The shape is linear")
    assert "Replaced the earlier scores.csv and report.html" in run.printed.out
    assert [path.name for path in Path("out").glob("[!.]*")] == ["scores.csv"]
    assert "p_order" in pd.read_csv("out/scores.csv")


@pytest.mark.parametrize("moment", ["drawing", "writing"])
def test_two_runs_into_one_folder_never_mix(moment, tmp_path, monkeypatch, capsys):
    def deliver(name, *sections):
        scores = pd.DataFrame({"run": [name]})
        outputs.deliver(outputs.Findings(f"The {name} verdict", scores, {}, sections), tmp_path)

    def overtake():
        monkeypatch.setattr(Path, "write_text", write_text)
        deliver("quick")
        return []

    def write_late(*given, **options):
        overtake()
        write_text(*given, **options)

    write_text = Path.write_text
    if moment == "drawing":
        deliver("slow", overtake)
        assert "The quick verdict" in (tmp_path / "report.html").read_text(encoding="utf-8")
    else:
        monkeypatch.setattr(Path, "write_text", write_late)
        deliver("slow")
    assert (tmp_path / "scores.csv").read_text() == "run\nquick\n"
    assert not any(b"The slow verdict" in page.read_bytes() for page in tmp_path.glob("*.html"))
    assert "Another run has since replaced" in capsys.readouterr().err


def test_a_failure_to_draw_is_a_message(run, monkeypatch):
    monkeypatch.setattr(outputs, "report_html", lambda *_: 1 / 0)
    assert run(COMMAND).startswith("The shape is linear")
    assert "report could not be written: ZeroDivisionError" in run.printed.err
    assert "Replaced" not in run.printed.out


@pytest.mark.parametrize(
    ("out", "message"), [("in.csv/out", "Cannot write to --out"), ("taken", "is a folder")]
)
def test_a_bad_folder_is_refused_before_any_work(out, message, run, monkeypatch):
    Path("taken/report.html").mkdir(parents=True)
    monkeypatch.setattr(analysis, "analyse", pytest.fail)
    assert message in run(f"{COMMAND} --out {out}")


@pytest.mark.parametrize("name", ["scores.csv", "report.html"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_that_the_command_did_not_write_is_never_replaced(name, after_a_run, run):
    if after_a_run:
        outputs.deliver(outputs.Findings("", pd.DataFrame({"old": [1]}), {}, []), Path())
    Path(name).write_text("my own")
    assert "so it is left alone" in run(f"{COMMAND} --out .")
    assert Path(name).read_text() == "my own"


def test_the_users_words_stay_text_in_the_scores_and_the_report(tmp_path):
    table = pd.DataFrame({"label": ["=1+1", "<b>"], "share": [-0.5, 1.0]})
    outputs.deliver(outputs.Findings("", table, {}, []), tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "label,share\n'=1+1,-0.5\n<b>,1.0\n"
    page = report_html("<b>", {"<b>": "<b>"}, [Section("<b>", "<b>", table=table)], None)
    assert "<b>" not in page and page.count("&lt;b&gt;") == 7
