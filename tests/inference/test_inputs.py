import pickle

import numpy as np
import pytest
import torch

from shapehappens import SMDS, discover, shapes, sweep
from shapehappens._support.arrays import Activations
from shapehappens.inference import scores
from shapehappens.inference.permutation import Alignment
from shapehappens.manifolds.planted import plant

DAYS = np.arange(70) % 7


@pytest.fixture
def states(rng):
    X = rng.normal(size=(70, 2, 12)).astype(np.float32)
    X[:, 1] = plant(shapes.Circular(7), DAYS, 12, 0.1, rng)
    return X


def test_tensors_and_hidden_states_give_what_their_float32_copy_gives(states):
    tensor = torch.tensor(states, requires_grad=True).bfloat16()
    copy = tensor.detach().float().numpy()
    for X in (tensor, tuple(tensor.unbind(1))):
        assert sweep(X, DAYS).equals(sweep(copy, DAYS))
        assert discover(X, DAYS).table.equals(discover(copy, DAYS).table)
    ours, plain = (SMDS("circular").fit_transform(X[:, 1], DAYS) for X in (tensor, copy))
    assert (ours == plain).all()


@pytest.mark.parametrize("most_copied", [0, np.inf])
def test_a_table_that_is_read_late_ignores_what_changed_since(states, most_copied, monkeypatch):
    expected = discover(states, DAYS, random_state=np.random.default_rng(1)).table
    monkeypatch.setattr(scores, "MOST_COPIED", most_copied)
    days, rng = DAYS.astype(float), np.random.default_rng(1)
    found = discover(states, days, random_state=rng)
    states[:], days[:] = rng.normal(size=states.shape), 0
    assert pickle.loads(pickle.dumps(found)).table.equals(expected)
    assert found.table.equals(expected)


def test_an_order_waits_for_neither_the_scores_nor_the_shuffles_of_rows(rng, monkeypatch):
    states = plant(shapes.Circular(7), DAYS, 12, 0.1, rng)
    sizes, count = [], Alignment.p_values

    def counted(self, orders, widen):
        sizes.append(orders.shape[1])
        return count(self, orders, widen)

    monkeypatch.setattr(Alignment, "p_values", counted)
    monkeypatch.delattr(scores, "run_trials")
    found = discover(states, DAYS)
    assert "circular" in found.verdict and sizes == [7]
    assert found.p_structure == found.by_layer["p_structure"].min() == 0.001 and sizes == [7, 70]


def test_a_result_lets_go_of_the_rows_once_its_table_is_read(rng):
    states = plant(shapes.Circular(7), DAYS, 2000, 0.01, rng)
    found = discover(states, DAYS)
    assert "score" in found.table and len(pickle.dumps(found)) < states.nbytes / 10


def test_layers_keep_the_models_numbers(states):
    X = Activations.of(states, [3, 17])
    found = discover(X, DAYS)
    assert found.layer == 17 and "layer 17" in found.verdict and len(found.summary())
    assert set(found.table["layer"]) == set(sweep(X, DAYS)["layer"]) == {3, 17}


def test_a_single_table_of_rows_is_not_called_layer_0(states):
    found = discover(states[:, 1], DAYS)
    assert found.layer == 0
    assert "layer" not in found._repr_html_() and "layer 0" not in found.plot().to_json()


def test_a_reader_sees_periods_and_a_table_keeps_its_names(states):
    found = discover(states, DAYS, [shapes.Circular(20), shapes.Circular(7)])
    assert (found.best, list(found.summary().index)) == ("circular_2", ["circular", "circular_2"])
    for shown in (found.verdict, found.summary_html(), found.plot().to_json()):
        assert "circular(7)" in shown and "circular_2" not in shown


def test_rounding_that_follows_the_label_is_no_shape(rng):
    X = rng.normal(size=40) * (1 + 1e-7 * plant("circular", DAYS, 40, 0.1, rng))
    found = discover(X, DAYS)
    assert (found.best, found.n_rows) == (None, 1)
