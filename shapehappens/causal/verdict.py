"""The rule that turns the standings of held-out values into a verdict, and the result."""

from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..plots import Backend, draw
from .scoring import Estimate

LEVEL = 0.025
CLEARLY_NOT = 0.1  # a p-value above which the true order is one among many
NEGLIGIBLE = 0.05  # of standing

Verdict = Literal["used", "not used", "not tested"]


class Carried(NamedTuple):
    """What the shape alone does to the answers given, for held-out values.

    `share` is of the whole value's effect. Similar states give similar outputs, so even a model
    that only copies has some. But it gives the held-out answer about as often as a guesser.
    """

    share: Estimate
    beats_guessing: bool


@dataclass(frozen=True, repr=False)
class CausalResult:
    """What `causal_test` found.

    Attributes
    ----------
    verdict : {"used", "not used", "not tested"}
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
        A row per ``layer``, ``edit`` and ``control``: the intended answer's ``accuracy`` and
        ``log_probability``, each with its ``_change`` from the unedited run, and the ``gap`` in
        log-probability between the shape's edit and the control. ``_low`` and ``_high`` bound
        95% intervals. It is empty if the model cannot do the task.
    orders : DataFrame
        Per ``layer`` and ``order``, the ``standing`` of a held-out value's answer: the share of
        the other choices that it beats. Order 0 is the true one.
    path : DataFrame
        At one ``layer``, the ``probability`` of each ``answer`` at each ``stop`` between two
        values. One ``path`` follows the shape, and the other goes straight across.
    carried : float
        The share of the whole value's effect on the answers that the shape alone has, for
        held-out values. NaN if the whole value has no clear effect.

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
        """Draw the orders, the edits beside their controls, and the paths.

        Returns an Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        return draw("causal", self, backend)

    def __repr__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.reason}"

    def _repr_html_(self) -> str:
        return f"<p><b>{self.verdict.capitalize()}.</b> {escape(self.reason)}</p>"


def decide(
    standings: np.ndarray,
    ceilings: np.ndarray,
    replicates: np.ndarray,
    carried: dict[int, Carried],
) -> tuple[Verdict, str, float, int]:
    """Return the verdict, its reason, the p-value and the layer where the true order leads most.

    Parameters
    ----------
    standings : ndarray of shape (layers, orders, prompts)
        Of the intended answer, after steering to a held-out value. The first order is the true.
    ceilings : ndarray of shape (layers, prompts)
        The same with the target's own mean state: the positive control.
    replicates : ndarray of shape (prompts,)
        Prompts with the same number count once in an interval.
    carried
        By layer, what the shape does to the answers that the model gives.
    """

    def over_values(gaps: np.ndarray) -> Estimate:
        return Estimate.of(pd.Series(gaps).groupby(replicates).mean())

    means, others = standings.mean(axis=2), standings.shape[1] - 1
    # Every order takes its best layer, which pays for the choice among layers.
    margins = means - means.mean(axis=1, keepdims=True)
    p, best = (
        float(np.mean(margins.max(axis=0) >= margins[:, 0].max() - 1e-9)),
        margins[:, 0].argmax(),
    )
    usual = standings[:, 1:].mean(axis=1)
    leads, rooms = (list(map(over_values, each - usual)) for each in (standings[:, 0], ceilings))
    layer, (share, beats_guessing) = list(carried.items())[best]
    measured = (
        f"With a value held out of the fit and put in at layer {layer} by the shape alone, "
        f"its answer beats {means[best, 0]:.0%} of the other choices, against "
        f"{usual[best].mean():.0%} under {others} shuffled orders (p = {p:.3f}) and "
        f"{ceilings[best].mean():.0%} with the value's own state."
    )
    if not np.isnan(share.mean):
        measured += (
            f" The shape carries {share.mean:z.0%} ({share.low:z.0%} to {share.high:z.0%}) of that "
            "state's effect on the answers given."
        )
    is_ordered = p <= LEVEL and leads[best].low > 0
    is_unread = [room.high < NEGLIGIBLE and room.low > -NEGLIGIBLE for room in rooms]
    is_small = [r.low > 0 and lead.high < r.mean / 2 for lead, r in zip(leads, rooms, strict=True)]
    verdict: Verdict
    if is_ordered and share.low > 0 and beats_guessing:
        verdict, why = "used", "The answer follows the order that the shape gives to the values."
    elif all(is_unread):
        verdict, why = "not used", "At these layers even the site's whole value moves no answer."
    elif is_ordered:
        verdict = "not tested"
        why = "The order raises the answer's rank, as mere copying does, but seldom puts it first."
    elif p > CLEARLY_NOT and all(np.logical_or(is_small, is_unread)):
        verdict, why = "not used", "The model reads the value here, but not through this order."
    else:
        verdict = "not tested"
        why = f"The true order leads by {leads[best]}, which these prompts leave undecided."
    return verdict, f"{why} {measured}", p, layer
