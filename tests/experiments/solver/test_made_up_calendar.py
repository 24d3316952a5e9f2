"""The comparison of two calendars, on months whose order is known."""

import numpy as np
import pandas as pd
import pytest

from shapehappens.experiments.solver.made_up_calendar import ORDERS, by_layer, in_both_orders


@pytest.mark.parametrize("planted", ORDERS)
def test_only_the_order_that_was_planted_is_found(planted):
    rng, places = np.random.default_rng(0), np.arange(120) % 12
    angles = 2 * np.pi * places / 12
    ring = np.c_[np.cos(angles), np.sin(angles)] @ rng.normal(size=(2, 20))
    states = (ring + rng.normal(size=ring.shape))[:, None]
    months = pd.Series([ORDERS[planted][place] for place in places])
    found = by_layer(in_both_orders(states, months)["geometry"]).set_index("order")
    assert found.index[found["p"] <= 0.01].tolist() == [planted]
    assert found["alignment"].idxmax() == planted
