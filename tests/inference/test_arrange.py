from itertools import pairwise, permutations

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens._support.arrays import Activations
from shapehappens.inference.orders import WIDTHS, search_orders

QUICK = {"n_rotations": 199}


def as_words(signal, rng, d=512):
    """Give each point a vector of its own, as long as the signal."""
    signal = (signal - signal.mean(0)) / signal.var(0).sum() ** 0.5
    axes = np.linalg.qr(rng.normal(size=(d, signal.shape[1]))).Q
    return signal @ axes.T + rng.normal(size=(len(signal), d)) / d**0.5


def arc(n, turns=1.0):
    angles = 2 * np.pi * turns * np.arange(n) / n
    return np.c_[np.cos(angles), np.sin(angles)]


def links(order, kind="ring"):
    return set(map(frozenset, pairwise([*order, order[0]] if kind == "ring" else order)))


@pytest.mark.parametrize(
    ("kind", "signal"),
    [
        ("ring", arc(12)),
        ("ring", arc(40)),
        ("path", arc(14, 0.5)),
        ("path", arc(14, 0.75)),
        ("path", np.arange(12.0)[:, None]),
    ],
)
def test_a_planted_order_is_found_whatever_the_names_say(kind, signal, rng):
    names = rng.permutation(len(signal)).tolist()
    found = sh.arrange(as_words(signal, rng), names, **QUICK)
    assert found.kind == kind and found.p <= 0.01
    assert links(found.order, kind) == links(names, kind)
    assert repr(found) == found.verdict and "\n" not in found.verdict and kind in found.verdict


def test_the_search_finds_what_trying_every_order_does(rng):
    X = as_words(arc(7), rng, d=30)
    off, ends = ~np.eye(7, dtype=bool), np.eye(7)[:, None] + np.eye(7)

    def left(matrix):
        cells = matrix[off] - ends[off] @ np.linalg.lstsq(ends[off], matrix[off])[0]
        return cells / np.linalg.norm(cells)

    chords = np.linalg.norm(arc(7)[:, None] - arc(7), axis=2) / (2 * np.pi)
    rings = np.array([left(np.exp(-((chords / width) ** 2) / 2)) for width in WIDTHS])
    orders = ([0, *rest] for rest in permutations(range(1, 7)))
    best = max((rings @ left(X[order] @ X[order].T)).max() for order in orders)
    assert sh.arrange(X, range(7), **QUICK).table["alignment"][0] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(12, 4, 50)),
        lambda rng: rng.normal(size=(12, 50)) / np.arange(1, 51),
        lambda rng: as_words(rng.normal(size=(12, 2)), rng),
        lambda rng: as_words(np.eye(3)[np.arange(12) % 3], rng),
        lambda rng: as_words(np.arange(12.0)[:, None] % 2, rng),
    ],
    ids=["layers of noise", "stretched", "flat", "three clusters", "two clusters"],
)
def test_clouds_and_clusters_have_no_order(draw, rng):
    kinds = [sh.arrange(draw(rng), range(12), **QUICK).kind for _ in range(40)]
    assert kinds.count(None) >= 0.95 * 40


def test_the_layer_has_the_models_number(rng):
    X = rng.normal(size=(10, 3, 512))
    X[:, 1] = as_words(arc(10), rng)
    found = sh.arrange(Activations.of(X, [2, 5, 9]), range(10), **QUICK)
    assert (found.kind, found.layer) == ("ring", 5) and list(found.table["layer"]) == [2, 5, 9]


@pytest.mark.parametrize("sets", [1, 10], ids=["layers", "neighbourhoods"])
def test_the_best_of_ten_clouds_has_a_uniform_p_value(sets, rng):
    def best_p():
        X = rng.normal(size=(sets, 10 // sets, 8, 5))
        return min(each.p_cloud for each in search_orders(X @ X.mT, 49, rng))

    # The kind that fits better need not be the rarer one, which can only raise p.
    assert 0.4 < np.mean([best_p() for _ in range(40)]) < 0.7


def test_the_order_of_the_rows_and_their_scale_change_nothing(rng):
    items = np.repeat(list("qwertyuio"), 3)
    X = np.repeat(as_words(arc(9), rng), 3, axis=0) + rng.normal(size=(27, 512)) / 30
    rows = rng.permutation(27)
    one, other = sh.arrange(X, items, **QUICK), sh.arrange(1e3 * X[rows] + 7, items[rows], **QUICK)
    assert one.verdict == other.verdict and links(one.order) == links("qwertyuio")


def test_frames_that_chain_the_items_make_no_ring(rng):
    frames = np.repeat(np.arange(12), 3)
    items = (frames + np.tile([0, 1, 2], 12)) % 12
    X = 3 * rng.normal(size=(12, 512))[frames] + rng.normal(size=(12, 512))[items]
    assert sh.arrange(X, items, **QUICK).kind == "ring"
    assert sh.arrange(X, items, blocks=frames, **QUICK).kind is None
    design = pd.DataFrame({"word": items.astype(str), "template": frames})
    assert sh.arrange(Activations.of(X, None, design), items, **QUICK).kind is None


def test_the_few_documents_that_hold_two_items_are_left_out(rng):
    pairs = np.repeat(np.arange(12), 2)
    documents = np.r_[pairs, 12 + np.arange(36)]
    items = np.r_[(pairs + np.tile([0, 1], 12)) % 12, np.arange(36) % 12]
    X = rng.normal(size=(48, 2048))[documents]
    assert sh.arrange(X, items, **QUICK).kind == "ring"
    found = sh.arrange(X, items, blocks=documents, **QUICK)
    assert found.kind is None and "24 of 60 rows" in found.verdict
    with pytest.raises(ValueError, match=r"No row of the item 99.*shared a block"):
        sh.arrange(X, [99, *items[1:]], blocks=documents)


def test_shared_tokens_are_no_order_and_the_verdict_names_them(rng):
    tokens = (np.arange(12)[:, None] + np.arange(3)) % 12
    design = pd.DataFrame({"word": [" ".join(map(str, each)) for each in tokens]})
    X = rng.normal(size=(12, 512))[tokens].sum(axis=1)
    assert sh.arrange(X, range(12), **QUICK).kind == "ring"
    found = sh.arrange(Activations.of(X, None, design), range(12), **QUICK)
    assert found.kind is None and "tokens" in found.verdict

    design = pd.DataFrame({"word": [f"{at // 3} {at + 10}" for at in range(12)]})
    found = sh.arrange(Activations.of(as_words(arc(12), rng), None, design), range(12), **QUICK)
    assert found.kind == "ring" and "share tokens" in found.verdict


def test_items_come_back_as_they_were_given(rng):
    X = as_words(arc(8), rng)
    for items in (np.arange(8), [(at, "x") for at in range(8)], pd.date_range("2020", periods=8)):
        assert links(sh.arrange(X, items, **QUICK).order) == links(list(items))


@pytest.mark.parametrize("X", [np.ones((8, 5)), np.eye(8)])
def test_items_that_are_equally_alike_have_no_order(X):
    found = sh.arrange(X, range(8), **QUICK)
    assert found.kind is None and found.p == 1 and "equally alike" in found.verdict
    found.plot().to_dict()


@pytest.mark.parametrize(
    ("X", "items", "message"),
    [
        (np.eye(12), np.arange(12) % 6, "7 different items or more, not 6"),
        (np.eye(65), range(65), "at most 64"),
        (np.eye(8), range(9), "8 rows but there are 9 items"),
        (np.eye(8), [*"abcdefg", None], "index 7 is missing"),
        (np.eye(8), "abcdefgh", "items=.* is no column"),
        (np.full((8, 3), np.nan), range(8), "NaN"),
    ],
)
def test_bad_input_is_refused_by_name(X, items, message):
    with pytest.raises(ValueError, match=message):
        sh.arrange(X, items)


def test_the_picture_names_the_items_at_their_principal_components(rng):
    X, names = as_words(arc(8) * [1.2, 1], rng), [*list("abcdefg"), "$x$"]
    found = sh.arrange(X, names, **QUICK)
    drawn = found.components.set_index("item").loc[names].to_numpy()
    axes = np.linalg.svd(X - X.mean(0))[0][:, :2]
    assert np.abs(np.sum(axes * drawn / np.linalg.norm(drawn, axis=0), 0)) == pytest.approx(1, 1e-3)
    assert all(name in found.plot().to_json() for name in names)
    assert {text.get_text() for text in found.plot("matplotlib").axes[0].texts} == set(names)
    with pytest.raises(ValueError, match="backend"):
        found.plot("gnuplot")
