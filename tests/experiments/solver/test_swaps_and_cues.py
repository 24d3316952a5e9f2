"""The solvers' measures, on states whose answer is known."""

import numpy as np
import pandas as pd
import pytest

import shapehappens as sh
from shapehappens.data.tasks.dates import season_index, temperature_index
from shapehappens.experiments.measures import DATE_SHAPES, geometry_table
from shapehappens.experiments.solver.cue_geometry import MIDDLES, alignments
from shapehappens.experiments.solver.date_swaps import OWN_WAY, SHUFFLED, SMDS, STRETCHED, swaps


def test_each_control_is_as_long_as_its_swap_and_spares_the_third_person(rng):
    kinds = [OWN_WAY, OWN_WAY + SHUFFLED, SMDS, SMDS + SHUFFLED]
    parts = {kind: 3**k * rng.normal(size=(5, 3, 8)) for k, kind in enumerate(kinds)}
    edits = swaps(parts, np.tile([2, 1, 0], (5, 1)))
    np.testing.assert_allclose(parts[OWN_WAY] + edits[OWN_WAY], parts[OWN_WAY][:, ::-1])
    lengths = {kind: np.linalg.norm(edit, axis=2) for kind, edit in edits.items()}
    for control, swap in {kinds[1]: OWN_WAY, kinds[3]: SMDS, SMDS + STRETCHED: OWN_WAY}.items():
        np.testing.assert_allclose(lengths[control], lengths[swap])
        assert not lengths[control][:, 1].any()


@pytest.mark.parametrize("planted", ["dates", "seasons", "warm or cold"])
def test_the_geometry_that_was_planted_aligns_best(planted, rng):
    days = pd.Series(rng.integers(1, 366, 300))
    points = {
        "dates": sh.shapes.Circular(365).coordinates(days),
        "seasons": np.eye(4)[days.map(season_index)],
        "warm or cold": np.eye(2)[days.map(temperature_index)],
    }[planted]
    states = points @ rng.normal(size=(points.shape[1], 40)) + rng.normal(size=(300, 40))
    found = sh.discover(states, days.map(MIDDLES), DATE_SHAPES, blocks=np.arange(300))
    aligned = alignments(geometry_table(found)).set_index("hypothesis")["alignment"]
    assert found.n_values == 16 and aligned.idxmax() == planted and aligned.max() > 0.9
