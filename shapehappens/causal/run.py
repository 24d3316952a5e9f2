"""`causal_test`: check that the model can do the task, choose the layers, and judge."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..manifolds.ridge import Alpha
from ..manifolds.shapes import ShapeLike
from ..models.recording import Recording
from . import trials
from .editor import FEW_PROMPTS, Editor
from .scoring import Estimate, baseline, choice_scores
from .split import SplitPrompts
from .trials import Moves
from .values import Values
from .verdict import LEVEL, CausalResult, decide

if TYPE_CHECKING:
    from ..models.intervene import Replay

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
    batch_size: int = 32,
) -> CausalResult:
    """Test whether a model's answers rest on a shape at one site.

    The shape is fitted on half of the prompts, and the rest are edited. The verdict asks whether
    the shape can stand in for a value that the fit never saw: better than shuffled orders can,
    and well enough for the model to give that value's answer.

    Parameters
    ----------
    model, tokenizer, chat, device, batch_size
        As in `record`.
    prompts : DataFrame
        ``text``, ``answer``, ``label`` and the site's span. ``choices`` defaults to all the
        answers. ``group`` joins labels into one value, as days into a month.
    shape : str or Shape
        Such as ``"circular"``.
    site : str
        A site of the prompts, or ``LP``.
    layers : list of int, optional
        By default the first and the last of seven depths at which the site's value reaches the
        answer, found on the fitting prompts. The p-value pays for all that are tested.
    random_state : int or Generator, default=0
        The seed of the split of the prompts, the shuffled orders and the noise.
    alpha : float or "auto"
        The penalty of the subspace that noise and ablation use, as for `SMDS`.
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

    if not isinstance(n_orders, Integral) or n_orders < 1:
        raise ValueError(f"n_orders must be a whole number, 1 or more, not {n_orders!r}.")
    rng = np.random.default_rng(random_state)
    study = SplitPrompts.of(prompts, shape, site, rng)
    model, tokenizer = resolve_model(model, tokenizer, device)
    depths = np.linspace(0, check_layers(model, None)[-1], DEPTHS).round().astype(int).tolist()
    candidates = sorted(set(depths if layers is None else check_layers(model, layers)))
    options: dict[str, Any] = {"tokenizer": tokenizer, "chat": chat, "batch_size": batch_size}

    def replay(rows: np.ndarray, at: Sequence[int]) -> Replay:
        return Replay(model, study.prompts.iloc[rows], site=site, layers=at, **options)

    screen = replay(study.fit[:FEW_PROMPTS], candidates)  # first, as it refuses a wrong site
    if screen.clean.answers is None:
        raise ValueError("This model scores no answers. It must be a causal language model.")
    rest, edited = study.fit[FEW_PROMPTS:], replay(study.test, candidates)
    parts = [screen.clean, *([replay(rest, [0]).clean] if len(rest) else []), edited.clean]
    back = np.argsort([*study.fit, *study.test])
    clean = Recording(
        {site: np.concatenate([part[site][:, candidates] for part in parts])[back]},
        pd.concat([part.answers for part in parts]).iloc[back],
    )
    (task,) = baseline(study.prompts, clean).itertuples()
    result = partial(CausalResult, accuracy=task.share, chance=task.chance)
    if not task.above_chance:
        return result(
            "not tested",
            f"The model is not clearly able to do the task. Its accuracy is "
            f"{Estimate(task.share, task.low, task.high)}, and guessing gives {task.chance:.2f}.",
        )
    study = study.with_choices(choice_scores(clean))
    states = dict(zip(candidates, np.asarray(clean[site]).swapaxes(0, 1), strict=True))
    if layers is None:
        states = {layer: states[layer] for layer in _carrying(study, screen, states, rng)}
    orders = [study.values, *study.values.shuffled(n_orders * study.shape.ordered, rng)]
    few = replay(study.test[:FEW_PROMPTS], list(states))
    editor = Editor(study, edited, few, states, orders, rng)
    table, (standings, ceilings) = editor.table(alpha), editor.standings()
    if obstacle := _obstacle(study, orders):
        return result("not tested", obstacle, table=table, orders=editor.by_order(standings))
    replicates = study.values.replicates()[editor.few_targets]
    carried = {layer: editor.carried(layer) for layer in states}
    verdict, reason, p, layer = decide(standings, ceilings, replicates, carried)
    tables = {"table": table, "orders": editor.by_order(standings), "path": editor.path(layer)}
    return result(verdict, reason, p=p, layer=layer, carried=carried[layer].share.mean, **tables)


def _obstacle(study: SplitPrompts, orders: Sequence[Values]) -> str | None:
    """Say why no model could get a verdict from these values, if none could."""
    values, count = study.values, len(study.values.counts)
    if not study.shape.ordered:
        return f"The {study.shape} shape has no order, so there is none to shuffle."
    if 1 / len(orders) > LEVEL:
        return (
            f"There are {len(orders) - 1} other orders of these {count} values, and telling the "
            f"true one from luck takes {round(1 / LEVEL) - 1}."
        )
    some = np.arange(count)[:: max(1, count // FEW_PROMPTS)]
    placed = [values.mixture(value, held_out=True) @ values.points for value in some]
    if not np.allclose(placed, values.points[some], atol=1e-6 * np.abs(values.points).max()):
        return "With the values of one answer held out, too few are left to fit the shape."
    return None


def _carrying(
    study: SplitPrompts, screen: "Replay", states: dict[int, np.ndarray], rng: np.random.Generator
) -> list[int]:
    """Return the first and last layer at which another value does half of its greatest harm.

    No order of the values plays a part, so the choice cannot favour the true one.
    """
    starts = study.codes[study.fit[:FEW_PROMPTS]]
    others, harms = trials.other_values(study.values, starts, rng), {}
    for layer, X in states.items():
        swapped = screen.run(Moves(study.means(X), starts, others).whole(), layer)
        assert swapped.answers is not None and screen.clean.answers is not None
        changes = swapped.answers["probability"] - screen.clean.answers["probability"]
        harms[layer] = abs(changes.mean())
    carrying = [layer for layer, harm in harms.items() if harm >= max(harms.values()) / 2]
    return sorted({carrying[0], carrying[-1]})
