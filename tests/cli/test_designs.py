"""Several labels, blocks, covariates and baselines, on planted data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import shapehappens as sh
from shapehappens.cli.discover.terms import used_in
from shapehappens.manifolds.shapes import CITY_SHAPES, PAPER_SHAPES

COMMAND = "discover in.csv --activations x.npy --out out"
WEEK = np.array("Mon Tue Wed Thu Fri Sat Sun".split())


def save(X, **columns):
    pd.DataFrame(columns).to_csv("in.csv", sep=";", decimal=",", index=False)
    np.save("x.npy", X)


def report():
    return Path("out/report.html").read_text(encoding="utf-8").split("</head>")[-1]


@pytest.mark.parametrize("days", [WEEK, np.arange(7)], ids=["names", "numbers"])
def test_two_labels_give_the_part_of_each_and_what_the_baseline_shares(days, run, rng):
    day, hour = np.divmod(np.arange(168), 24)
    week = sh.plant(sh.shapes.Circular(7), day, 30, 0.2, rng)
    clock = sh.plant(sh.shapes.Circular(24), hour, 30, 0.2, rng)
    save(week + clock, day=days[day], hour=hour)
    np.save("base.npy", clock)
    verdict = run(f"{COMMAND} --label day --label hour --baseline base.npy")
    assert verdict.startswith("2 parts: ") and "day: circular(7)" in verdict
    assert verdict.endswith("Found in the baseline too: hour: circular(24).")
    parts = pd.read_csv("out/scores.csv").set_index("label").loc[["day", "hour"]]
    assert parts["period"].tolist() == pytest.approx([7, 24], rel=0.03)
    assert parts["baseline_share"].isna().tolist() == [True, False]
    assert "<td>day: circular(7)</td>" in report() and "not found" in report()


@pytest.mark.parametrize("names", [("a", "b"), ("Longitude", "Latitude")])
def test_a_place_stays_a_place_whatever_its_columns_are_called(names, run, rng):
    places = np.column_stack([rng.uniform(-80, 80, 60), rng.uniform(-180, 180, 60)])
    columns = places.T if names[0] == "a" else places.T[::-1]
    save(sh.plant("sphere", places, 10, 0.05, rng), **dict(zip(names, columns, strict=True)))
    assert "is sphere" in run(f"{COMMAND} --label {names[0]} --label {names[1]}")


def test_decompose_finds_a_period_of_one_label_and_nothing_in_noise(run, rng):
    n = np.arange(100)
    save(sh.plant(sh.shapes.Circular(10), n, 20, 0.1, rng), n=n, kind=n % 3)
    assert run(f"{COMMAND} --label n --decompose").startswith("1 part: n: circular")
    assert pd.read_csv("out/scores.csv")["period"].item() == pytest.approx(10, rel=0.03)
    np.save("x.npy", rng.normal(size=(100, 20)))
    formats = "--label-format auto --label-format category"
    assert run(f"{COMMAND} --label n --label kind {formats}").startswith("No part")
    assert "Label kind: read as category" in run.printed.out
    assert pd.read_csv("out/scores.csv").empty and "chart-spec" in report()


def test_a_covariate_explains_a_shape_away(run, rng):
    y = np.arange(120) % 12
    length = (y + rng.normal(0, 1.5, 120)).round(2)
    save(sh.plant("linear", length, 20, 0.3, rng), y=y, length=length, frame=["a", "b", "c"] * 40)
    assert run(f"{COMMAND} --label y").startswith("The shape is")
    assert run(f"{COMMAND} --label y --covariate length --covariate frame").startswith("No shape")
    assert "Covariate length</dt><dd>read as number" in report()


def test_blocks_keep_items_from_passing_for_classes(run, rng):
    item = np.arange(120) // 5
    X = rng.normal(size=(24, 20))[item] + rng.normal(0, 0.7, (120, 20))
    save(X, y=np.array(["a", "b"])[item % 2], item=item)
    assert re.search("undecided.* as blocks", run(f"{COMMAND} --label y"))
    assert "No shape" in (verdict := run(f"{COMMAND} --label y --blocks item"))
    assert "24 blocks" in verdict


def test_a_baseline_file_is_sampled_with_the_activations(run, rng):
    y = rng.integers(12, size=200)
    save(X := sh.plant("linear", y, 20, 0.1, rng), y=y)
    np.save("same.npy", X)
    np.save("noise.npy", rng.normal(size=X.shape))
    assert "It does not exceed" in run(f"{COMMAND} --label y --baseline same.npy --max-rows 90")
    assert "Sample: 90 of 200 rows" in run.printed.out
    assert "It exceeds the baseline" in run(f"{COMMAND} --label y --baseline noise.npy")
    assert "<th>baseline</th>" in report()


def test_the_untrained_twin_and_a_saved_recording(run, make_model, tokenizer):
    make_model().save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    months = pd.date_range("2023-01-01", periods=12, freq="MS").month_name()
    table = pd.DataFrame(
        [(f"{start} {month}", month) for month in months for start in ("in", "of", "on the")],
        columns=["text", "y"],
    )
    table.to_csv("in.csv")
    twin, _ = sh.load_model("tiny", untrained=True)
    states, base = (sh.record(m, table, tokenizer=tokenizer)["LP"] for m in (make_model(), twin))
    verdict = run("discover in.csv --model tiny --text text --label y --baseline untrained --out o")
    assert "baseline" in verdict and verdict == sh.discover(states, table.y, baseline=base).verdict

    sh.record("tiny", table, layers=[2]).save("x.safetensors")
    run("discover in.csv --activations x.safetensors --label y --out o")
    assert set(pd.read_csv("o/scores.csv")["layer"]) == {2}


def test_the_words_and_the_frames_around_them_need_no_option(run, make_model, tokenizer, rng):
    make_model().save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    words = [f"{a}{b}{a}" for a in "bcdfgh" for b in "aeio"]
    prompts = sh.from_templates([f"{start} {{word}} ." for start in "ABCDE"], word=words)
    prompts["coin"] = np.tile(rng.permutation(["heads", "tails"] * 12), 5)
    prompts[["text", "word", "coin"]].to_csv("in.csv")
    verdict = run("discover in.csv --model tiny --text text --label coin --site word --out out")
    assert verdict.startswith("No shape") and "24 words taken as independent" in verdict
    states = sh.record(make_model(), prompts.drop(columns="template"), tokenizer=tokenizer)["word"]
    assert states.design["around"].value_counts().tolist() == [24] * 5


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (WEEK, "--baseline x.npy", {"circular", "gap", "baseline", "aligns", "independent", "p"}),
        (WEEK, "--decompose", {"circular", "variance"}),
        (np.array(list("abcdefg")), "", {"cluster", "p"}),
    ],
)
def test_the_report_defines_its_words_and_every_column(labels, options, words, run, rng):
    days = np.arange(63) % 7
    save(sh.plant("circular", days, 20, 0.05, rng), day=labels[days])
    run(f"{COMMAND} --label day {options}")
    page = BeautifulSoup(report(), "html.parser")
    assert words <= {term.text for term in page.select("h2 ~ dl dt")}
    for table in page.select("table"):
        terms = table.find_next("dl").select("dt")
        assert [term.text for term in terms] == [title.text for title in table.select("th")]
    assert not [
        dd.text for dd in page.select("dd") if dd.text.startswith(("Likewise", "The same for"))
    ]


def test_the_report_can_define_every_shape_and_a_tie():
    names = [shape.name for shape in (*PAPER_SHAPES, *CITY_SHAPES)]
    assert set(used_in(" ".join(names))) == set(names)
    assert "cannot be told apart" in used_in("It cannot be told apart from linear.")
