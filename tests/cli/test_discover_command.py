import json
import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

from shapehappens import discover, make_task, record, shapes
from shapehappens.manifolds.planted import plant

HOSTILE = '</script><img src=x onerror="alert(1)">'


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
    assert verdict.startswith("No order" if best == "cluster" else f"The shape is {best}")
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
        ("--label n --covariate N --activations x.npy", "'n' is named twice"),
        ("--label n --covariate month --activations x.npy", "covariate in row 3 is 'Febuary'"),
        ("--label n --activations x.npy --baseline untrained", "must be a .npy"),
        ("--label n --model absent --text text --baseline x.npy", r"shape \[3, 3\] in x.npy"),
        ("--label n --decompose --period 7 --activations x.npy", "--period are for"),
        ("--label n --label text --label-format serial --activations x.npy", "once for each"),
        ("--label n --model absent", "needs --text"),
    ],
)
def test_bad_requests_stop_with_one_message(options, message, run, tmp_path):
    columns = {"text": "Hello", "month": ["Jan", "Febuary", "Mar", "Apr"], "same": 1, "n": range(4)}
    pd.DataFrame(columns).to_csv("in.csv")
    np.save("x.npy", np.eye(3))
    assert re.match(f"Error: .*{message}", run(f"discover in.csv --out out {options}"))
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("name", ["in.csv", "in.xlsx", "in.jsonl", "in.parquet"])
def test_the_command_and_the_library_read_labels_alike(name, run, rng):
    days = pd.date_range("2023-05-09", periods=12, freq="30D")[STEPS].strftime("%d %B %Y")
    table, X = pd.DataFrame({"y": days}), plant("circular", STEPS, 20, 0.05, rng)
    table.to_csv("in.csv", index=False)
    table.to_excel("in.xlsx")
    table.to_json("in.jsonl", orient="records", lines=True)
    table.to_parquet("in.parquet")
    np.save("x.npy", X)
    found = discover(X, list(days))
    assert found.best == "circular"
    assert run(f"discover {name} --activations x.npy --label y --out out") == found.verdict
    assert "'09 May 2023' = 9 May 2023, '08 June 2023' = 8 Jun 2023" in run.printed.out


@pytest.mark.parametrize(
    ("labels", "message", "option", "shown"),
    [
        ("Jan-24 Feb-24 Dec-24 Jan-25", "row 2 .* day or in a year", "%b-%y", "= 1 Jan 2025"),
        ("Noun noun Verb verb", "rows 3, 5, .*'Noun' and 'noun'; 'Verb' and", "category", "'verb'"),
    ],
)
def test_label_format_settles_what_was_refused(labels, message, option, shown, run, rng):
    pd.DataFrame({"y": labels.split() * 3}).to_csv("in.csv")
    np.save("x.npy", rng.normal(size=(12, 5)))
    command = "discover in.csv --activations x.npy --label y --out out"
    assert re.match(f"Error: .*{message}.*--label-format", run(command))
    assert run(f"{command} --label-format {option}").startswith("No shape")
    assert shown in run.printed.out


def test_errors_from_the_library_name_the_spreadsheets_row(run, make_model, tokenizer, tmp_path):
    make_model(max_position_embeddings=16).save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    rows = [f"{'long ' * 40 * (y == 2)}text,{y}" for y in range(8)]
    (tmp_path / "in.csv").write_text("\n".join(["A title", "", "text,y", *rows]))
    np.save("x.npy", np.where(np.arange(8)[:, None] == 2, np.nan, np.eye(8)))
    for source in ("--model tiny --text text", "--activations x.npy"):
        assert re.match("Error: .* in row 6 ", run(f"discover in.csv --label y --out o {source}"))
