import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
import vl_convert

from shapehappens import book, discover, make_task, plan, record, shapes
from shapehappens.cli import main
from shapehappens.experiments import activations, store_for
from shapehappens.manifolds.planted import plant
from shapehappens.profiles import PROFILES, with_models

HOSTILE = '</script><img src=x onerror="alert(1)">'


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["shapehappens", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out.splitlines()[-1]

    return run


def chart_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


STEPS = np.tile(np.arange(12), 4)


@pytest.mark.parametrize(
    ("labels", "shape", "best"),
    [
        (
            pd.date_range("2023-01-15", periods=12, freq="30D")[STEPS].strftime("%d/%m/%Y"),
            "circular",
            "circular",
        ),
        (
            pd.date_range("2023-01-01", periods=12, freq="MS")[STEPS].strftime("%b"),
            "circular",
            "circular",
        ),
        ([f"{2 * step}:30" for step in STEPS], "circular", "circular"),
        ([f"{2.0**step}".replace(".", ",") for step in STEPS], "linear", "log_linear"),
        ([f"{HOSTILE} {'abcdefghijkl'[step]}" for step in STEPS], "cluster", "cluster"),
    ],
    ids=["dates", "months", "times", "numbers", "categories"],
)
def test_saved_activations_give_a_verdict_and_a_report(labels, shape, best, run, rng, tmp_path):
    pd.DataFrame({"prompt": HOSTILE, "label": labels}).to_csv("in.csv", sep=";", index=False)
    np.save("x.npy", plant(shape, STEPS, 20, 0.05, rng))
    verdict = run("discover in.csv --activations x.npy --text prompt --label label --out out")
    assert verdict.startswith(f"The shape is {best}")
    assert best in set(pd.read_csv("out/scores.csv")["shape"])
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    assert not re.search(r"<(script|link)[^>]* (src|href)=", page)
    assert any(
        row.get("prompt") == HOSTILE for rows in chart_of(page)["datasets"].values() for row in rows
    )
    assert vl_convert.vegalite_to_svg(chart_of(page)).count("<path") > len(STEPS)


def test_latitude_and_longitude(run, rng):
    places = pd.DataFrame({"lat": rng.uniform(-80, 80, 60), "lon": rng.uniform(-180, 180, 60)})
    places.to_csv("in.csv")
    np.save("x.npy", plant(shapes.Sphere(), places, 10, 0.05, rng))
    assert "is sphere" in run(
        "discover in.csv --activations x.npy --label lat --label lon --out out"
    )


@pytest.mark.parametrize(("option", "site"), [("--site group", "TE"), ("", "LP")])
def test_a_model_is_read_at_the_named_words_or_the_last_token(
    option, site, run, make_model, tokenizer
):
    model, prompts = make_model(), make_task("next_month", 40)
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    prompts.to_csv("in.csv")
    verdict = run(
        f"discover in.csv --model tiny --text text --label label "
        f"--groups group --period 365 --out o {option}"
    )
    states = record(model, prompts, tokenizer=tokenizer)[site]
    expected = discover(states, prompts["label"], groups=prompts["group"], period=365)
    assert verdict == expected.verdict
    assert pd.read_csv("o/scores.csv")["alignment"].to_numpy() == pytest.approx(
        expected.table["alignment"], abs=1e-3
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label month --model absent --text text", "label in row 3 is 'Febuary'"),
        ("--label same --model absent --text text", "constant"),
        ("--label n --model absent --text text --site month", "missing in rows 2, 3, 4, 5"),
        ("--label n --model ./absent/folder --text text", "Cannot load model"),
        ("--label n --activations x.npy", r"4 rows, but the activations have shape \[3, 3\]"),
        ("--label n", "either --model"),
        ("--label n --model absent", "needs --text"),
    ],
)
def test_bad_requests_stop_with_one_message(options, message, run, tmp_path):
    columns = {"text": "Hello", "month": ["Jan", "Febuary", "Mar", "Apr"], "same": 1, "n": range(4)}
    pd.DataFrame(columns).to_csv("in.csv")
    np.save("x.npy", np.eye(3))
    assert re.match(f"Error: .*{message}", run(f"discover in.csv --out out {options}"))
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run nonsense", "Unknown chapter 'nonsense'"),
        ("run --profile huge", "Unknown profile 'huge'"),
        ("run datasets -p colour red", "no chosen chapter has a parameter 'colour'"),
        ("build _runs/absent", "is not a run"),
        ("run cities --model gpt2", "would both be called gpt2"),
        ("run -p n", "a name and a value"),
    ],
)
def test_bad_runs_stop_with_one_message(command, message, run):
    assert message.lower() in run(command).lower()


def test_a_dry_run_lists_what_is_done_and_what_a_model_of_ones_own_adds(
    run, make_model, monkeypatch, checkout
):
    make_model().save_pretrained("mine")
    monkeypatch.setattr(plan, "_download", lambda name, revision: "at hand")
    lines = list(book.dry_run(["cities"], with_models("book", "mine"), {}, False))
    to_do = [line for line in lines if line.startswith("to do")]
    assert [line.split()[2].rpartition("-")[0] for line in to_do] == [
        "cities/mine",
        "composition/mine",
    ]
    assert "10 units: 8 done, 2 to do." in lines
    assert store_for(with_models("book", "mine")).root.is_relative_to(checkout / "_runs")
    assert run("run cities --dry-run").endswith("at hand")


def test_a_dry_run_of_the_paper_profile_needs_no_access_to_its_models(run, monkeypatch):
    def gated(name):
        return OSError(f"Model '{name}' is gated.")

    monkeypatch.setattr(activations, "_newest", gated)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: [])
    lines = "\n".join(book.dry_run(["interventions", "pretraining"], "paper", {}, False))
    assert "to do  temporal/Llama-3.1-70B-Instruct-date-" in lines
    assert "google/gemma-2-2b-it: cannot be reached" in lines
    assert "stuck  pretraining: Name a corpus" in lines
    with pytest.raises(OSError, match="gated"):
        activations.load_afresh(PROFILES["paper"].families[0])
