"""`causal_test`: check that the model can do the task, choose the layers, and judge."""

from collections.abc import Collection, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ..manifolds.ridge import Alpha
from ..manifolds.shapes import ShapeLike
from .moves import Moves, table_rows
from .scoring import Estimate, baseline
from .values import MOST_EDITED, Values
from .verdict import LEVEL, CausalResult, decide, p_value

DEPTHS = 7


def causal_test(
    model: Any,
    prompts: pd.DataFrame,
    shape: ShapeLike,
    *,
    site: str,
    tokenizer: Any = None,
    layers: Collection[int] | None = None,
    random_state: int | np.random.Generator | None = 0,
    alpha: Alpha = "auto",
    n_orders: int = 39,
    chat: bool | Mapping[str, Any] = False,
    device: str | None = None,
    batch_size: int | None = None,
) -> CausalResult:
    """Test whether a model's answers rest on a shape at one site.

    It moves only the shape's part of each state, to the farthest value, and measures how far the
    answer follows. The control is the same move, of the same length, under shuffled orders.

    Parameters
    ----------
    model, tokenizer, chat, device, batch_size
        As in `record`.
    prompts : DataFrame
        ``text``, ``answer``, ``label`` and the site's span. ``choices`` defaults to all the
        answers. Prompts that share an answer are one value.
    shape : str or Shape
        Such as ``"circular"``.
    site : str
        A site of the prompts, or ``LP``.
    layers : list of int, optional
        By default the first and the last of seven depths at which the site's value reaches the
        answer, found on the fitting prompts. The p-value pays for all that are tested.
    random_state : int or Generator, default=0
        The seed of the choice of prompts to edit, and of the shuffled orders.
    alpha : float or "auto"
        The penalty of the regression of the states on the shape, which shortens the moves. With
        ``"auto"`` there is none.
    n_orders : int
        Shuffled orders of the values. A verdict takes 39 or more.

    Returns
    -------
    CausalResult

    Examples
    --------
    >>> import shapehappens as sh
    >>> model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    >>> too_hard = sh.make_task("date", n=12)
    >>> sh.causal_test(model, too_hard, sh.shapes.Circular(365), site="TE").verdict
    'not tested'
    """
    from ..models.anatomy import check_layers
    from ..models.intervene import Replay
    from ..models.load import resolve_model
    from ..models.record import record

    if not isinstance(n_orders, Integral) or n_orders < 1:
        raise ValueError(f"n_orders must be a whole number, 1 or more, not {n_orders!r}.")
    rng, values = np.random.default_rng(random_state), Values.of(prompts, shape)
    model, tokenizer = resolve_model(model, tokenizer, device)
    depths = np.linspace(0, check_layers(model, None)[-1], DEPTHS).round().astype(int).tolist()
    tried = sorted(set(depths if layers is None else check_layers(model, layers)))
    options: dict[str, Any] = {"tokenizer": tokenizer, "chat": chat, "batch_size": batch_size}
    clean = record(model, values.prompts, sites=[site], layers=tried, progress=False, **options)
    if clean.answers is None:
        raise ValueError("This model scores no answers. It must be a causal language model.")

    (task,) = baseline(values.prompts, clean).itertuples()
    result = partial(CausalResult, accuracy=task.share, chance=task.chance)
    if not task.above_chance:
        return result(
            "not tested",
            f"The model is not clearly able to do the task. Its accuracy is "
            f"{Estimate(task.share, task.low, task.high)}, and guessing gives {task.chance:.2f}.",
        )
    if obstacle := values.obstacle(site):
        return result("not tested", obstacle)
    orders = values.orders(n_orders, rng)
    if 1 / len(orders) > LEVEL:
        return result(
            "not tested",
            f"There are {len(orders) - 1} other orders of these {len(values.answers)} answers, and "
            f"telling the true one from luck takes {round(1 / LEVEL) - 1}.",
        )

    true, (fitted, edited) = orders[0], values.split(rng)
    means = {layer: values.means(clean[site][:, at], fitted) for at, layer in enumerate(tried)}

    def moves_of(rows: np.ndarray, at: list[int]) -> list[Moves]:
        asked = values.prompts.iloc[rows].assign(choices=[values.answers] * len(rows))
        replay = Replay(model, asked, site=site, layers=at, **options)
        return [Moves(replay, values.codes[rows], means[layer], layer, alpha) for layer in at]

    if layers is None:
        tried = _carrying(moves_of(fitted[:MOST_EDITED], tried), true)
    by_layer, gains = moves_of(edited, tried), []
    rows: list[dict[str, Any]] = []
    for moves in tqdm(by_layer, "Moving", unit="layer"):
        outcomes = moves.by_order(orders)
        rows += table_rows(moves.layer, outcomes, moves.whole(true))
        gains.append(outcomes["gain"].mean(axis=1))
    p, best = p_value(np.array(gains))
    table, (path, carried) = pd.DataFrame(rows), by_layer[best].path(true)
    sizes = [np.linalg.norm(by_layer[best].part(points)) for points in orders]
    is_held = p_value(np.array([sizes]))[0] <= LEVEL
    verdict, reason = decide(table, tried[best], p, is_held, carried)
    each = pd.DataFrame(gains, tried).stack().rename_axis(["layer", "order"])
    tables = {"table": table, "orders": each.reset_index(name="gain"), "path": path}
    return result(verdict, reason, p=p, layer=tried[best], carried=carried, **tables)


def _carrying(by_layer: list[Moves], true: np.ndarray) -> list[int]:
    """Return the first and last layer at which the whole value has half of its greatest effect."""
    gains = {each.layer: each.whole(true)["gain"].mean() for each in by_layer}
    half = max(map(abs, gains.values())) / 2
    carrying = [layer for layer, gain in gains.items() if abs(gain) >= half]
    return sorted({carrying[0], carrying[-1]})
