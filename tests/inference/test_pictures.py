import io

import numpy as np
import pandas as pd
import pytest
import vl_convert
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

from shapehappens import decompose, discover, plant, shapes
from shapehappens.plots.embed import specification
from shapehappens.plots.names import shortened
from shapehappens.plots.views import discovery_views

WEEK = np.array("Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split())
DAYS = np.arange(63) % 7


def quick(X, y, **options):
    return discover(X, y, n_permutations=99, **options)


def test_random_vectors_make_no_ring_in_either_view(rng):
    months = np.arange(120) % 12
    found = quick(rng.normal(size=(12, 60))[months], months, shapes=["circular"])
    assert found.best is None
    for view in discovery_views(found):
        points = view.points[["x", "y"]].to_numpy()
        assert np.linalg.norm(points, axis=1).std() > 0.25 * np.linalg.norm(points, axis=1).mean()


def test_21_clusters_each_have_a_place_and_a_mark(rng):
    codes = np.arange(210) % 21
    X = rng.normal(size=(21, 60))[codes] + 0.3 * rng.normal(size=(210, 60))
    found = quick(X, [f"class {code}" for code in codes])
    points = found.projection[["x", "y"]].to_numpy()
    middles = np.array([points[codes == code].mean(axis=0) for code in range(21)])
    assert (np.linalg.norm(points[:, None] - middles, axis=2).argmin(axis=1) == codes).all()
    drawn = found.plot().to_dict()["vconcat"][0]["hconcat"][1]
    encoding = drawn.get("layer", [drawn])[-1]["encoding"]
    marks = zip(*(encoding[key]["scale"]["range"] for key in ("color", "shape")), strict=True)
    assert len(set(marks)) == 21


def test_weekdays_are_named_in_the_legend_and_beside_their_points(rng):
    found = quick(plant("circular", DAYS, 20, 0.08, rng), WEEK[DAYS])
    view = discovery_views(found)[1]
    assert list(view.legend) == list(WEEK) and set(view.names()["name"]) == set(WEEK)
    *_, words, dots = found.plot().to_dict()["vconcat"][0]["hconcat"][1]["layer"]
    assert words["mark"]["type"] == "text" and "tooltip" in dots["encoding"]


def test_a_line_is_a_strip_that_does_not_plot_the_label(rng):
    y = np.arange(200.0) % 10
    view = discovery_views(quick(plant("linear", y, 20, 0.1, rng), y))[1]
    assert view.is_strip and abs(view.points["y"].corr(view.points["value"])) < 0.2
    assert list(view.legend) == [str(number) for number in range(10)]


def results(rng):
    y, places = np.arange(100), np.c_[rng.uniform(-80, 80, 100), rng.uniform(-180, 180, 100)]
    helix = plant("linear", y, 20, 0.05, rng) + plant(shapes.Circular(10), y, 20, 0, rng)
    noise, dates = rng.normal(size=(100, 2, 5)), pd.date_range("2024-01-01", periods=100, freq="4D")
    yield quick(plant("sphere", places, 20, 0.1, rng), places), True
    yield quick(helix, y, baseline=noise[:, 0]), True
    yield decompose(helix, y), True
    yield decompose(noise, dates), False
    yield quick(noise, dates), False
    yield quick(np.ones((100, 1)), np.array([r"$\bad$", "_b"])[y % 2]), False


def test_both_libraries_draw_every_kind_of_result(rng):
    for found, is_solid in results(rng):
        figure = found.plot(backend="matplotlib")
        assert isinstance(figure, Figure)
        assert any(axes.name == "3d" for axes in figure.axes) == is_solid
        figure.savefig(io.BytesIO(), format="svg")
        assert "without their labels" in vl_convert.vegalite_to_svg(specification(found.plot(), ""))
    with pytest.raises(ValueError, match="'altair' or 'matplotlib'"):
        found.plot(backend="ggplot")


@pytest.mark.parametrize(
    ("labels", "short"),
    [
        (["Monday", "Wednesday"], ["Monday", "Wednesday"]),
        (["Department of Law", "Department of Lace"], ["…Law", "…Lace"]),
        (["photosynthetic", "photosynthesis"], ["…synthetic", "…synthesis"]),
        (["Room of Ann North", "Room of Bob North", "Room of Bob South"], None),
        (["Room of Ann North", "Room of Ann South", "Hall of Ann North", "Hall of Ann East"], None),
    ],
)
def test_shortened_labels_stay_distinct(labels, short):
    found = list(shortened(labels, 10).values())
    assert len(set(found)) == len(labels) and max(map(len, found)) <= 10
    assert short in (None, found)


def test_long_labels_are_whole_in_the_legend_and_distinct_beside_their_points(rng):
    names = np.char.add("Department of the History of ", WEEK)
    found = quick(rng.normal(size=(7, 30))[DAYS] + 0.1 * rng.normal(size=(63, 30)), names[DAYS])
    svg = BeautifulSoup(vl_convert.vegalite_to_svg(specification(found.plot(), "")), "html.parser")
    assert {label.get_text(" ") for label in svg.select(".role-legend-label")} == set(names)
    assert {text.text for text in svg.select(".role-mark text")} == {f"…{day}" for day in WEEK}


def test_a_tooltip_names_its_number_as_the_axis_does(rng):
    found = quick(plant("circular", DAYS, 20, 0.08, rng), DAYS)
    encoding = found.plot().to_dict()["vconcat"][1]["hconcat"][0]["encoding"]
    assert encoding["tooltip"][-1]["title"] == encoding["x"]["title"] == "alignment between values"
