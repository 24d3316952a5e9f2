"""The rule that turns the outcomes of the moves into a verdict, and the result."""

from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..plots import Backend, draw
from .moves import SHAPE, SHUFFLED, WHOLE

LEVEL = 0.025
CLEARLY_NOT = 0.1  # a p-value above which the true order is one among many
NEGLIGIBLE = 0.01  # a gain in log-probability that rounding could give
ALONE = 0.75  # of the whole value's effect: the rest of the value then adds little

Verdict = Literal["used", "not used", "undecided", "not tested"]


@dataclass(frozen=True, repr=False)
class CausalResult:
    """What `causal_test` found.

    Attributes
    ----------
    verdict : {"used", "not used", "undecided", "not tested"}
        Whether the model's answers follow the order that the shape gives to the values.
    reason : str
        Why, with the numbers behind it.
    accuracy : float
        The share of prompts that the model answers correctly with no edit.
    chance : float
        The accuracy of guessing.
    p : float
        For the true order against shuffled ones. It pays for every layer that was tested, and is
        NaN if no orders were compared.
    layer : int or None
        Where the true order leads most.
    table : DataFrame
        A row per ``layer`` and ``control``, for the move to the farthest value. ``gain`` is what
        that value's answer gains on the prompt's own, in log-probability. It also has that
        answer's ``accuracy`` and ``log_probability``, each with its ``_change``, and the ``gap``
        in log-probability between the shape and the control. ``_low`` and ``_high`` bound 95%
        intervals. It is empty if nothing was tested.
    orders : DataFrame
        The ``gain`` per ``layer`` and ``order``. Order 0 is the true one.
    path : DataFrame
        At one ``layer``, the shape or the whole value (``path``) is moved on by ``stop`` values.
        ``probability`` is the share of prompts whose answer moves on by ``answer`` values.
    carried : float
        The shape's gain in intended answers over all those moves, as a share of the whole
        value's. NaN if the whole value has no clear effect.

    Examples
    --------
    >>> import shapehappens as sh
    >>> model, too_hard = "HuggingFaceTB/SmolLM2-135M-Instruct", sh.make_task("date", n=12)
    >>> used = sh.causal_test(model, too_hard, sh.shapes.Circular(365), site="TE")
    >>> used.verdict, round(used.chance, 2), used.table.empty
    ('not tested', 0.33, True)
    """

    verdict: Verdict
    reason: str
    accuracy: float
    chance: float
    p: float = np.nan
    layer: int | None = None
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    orders: pd.DataFrame = field(default_factory=pd.DataFrame)
    path: pd.DataFrame = field(default_factory=pd.DataFrame)
    carried: float = np.nan

    def plot(self, backend: Backend = "altair") -> Any:
        """Draw the true order among the shuffled ones, and the answers after each move.

        Returns an Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        return draw("causal", self, backend)

    def __repr__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"

    def _repr_html_(self) -> str:
        return f"<p><b>{self.verdict.capitalize()}.</b> {escape(self.reason)}</p>"


def p_value(scores: np.ndarray) -> tuple[float, int]:
    """Return the first order's p-value in ``[layers, orders]``, and the row where it leads most.

    Every order takes its best layer, which pays for the choice among layers.
    """
    spread = scores.std(axis=1, keepdims=True).clip(1e-9)
    leads = (scores - scores.mean(axis=1, keepdims=True)) / spread
    return float(np.mean(leads.max(axis=0) >= leads[:, 0].max() - 1e-6)), int(leads[:, 0].argmax())


def decide(
    table: pd.DataFrame, layer: int, p: float, is_held: bool, carried: float
) -> tuple[Verdict, str]:
    """Return the verdict and its reason. `is_held` says that the states follow the true order."""
    rows = table[table["layer"] == layer].set_index("control")
    gains = rows["gain"]
    measured = (
        f"Moving the shape at layer {layer} to the farthest value raises that value's answer by "
        f"{gains[SHAPE]:z.1f} in log-probability, against {gains[SHUFFLED]:z.1f} under shuffled "
        f"orders (p = {p:.3f}) and {gains[WHOLE]:z.1f} for the whole value."
    )
    follows = p <= LEVEL and rows["gain_low"][SHAPE] > NEGLIGIBLE
    is_read = (table["gain_low"][table["control"] == WHOLE] > NEGLIGIBLE).any()
    verdict: Verdict = "undecided"
    if follows and is_held:
        verdict, why = "used", f"The answer follows the shape.{_how_it_is_read(carried)}"
    elif follows:
        why = (
            "The answer follows this order, but the states hold it no more than a shuffled one, so "
            "the order may lie in what reads them. Ask `discover` whether the shape is there."
        )
    elif not is_read:
        why = "Even the whole value moves no answer here. Try other layers, or another site."
    elif p > CLEARLY_NOT:
        verdict, why = "not used", "The model reads the value here, but not through this order."
    else:
        why = "The true order may lead, or be lucky. More orders would tell: pass n_orders=199."
    return verdict, f"{why} {measured}"


def _how_it_is_read(carried: float) -> str:
    if np.isnan(carried):
        return ""
    how = "alone" if carried >= ALONE else "along with the rest of the value"
    return (
        f" The model reads it {how}: by itself it has {carried:z.0%} of the whole value's effect."
    )
