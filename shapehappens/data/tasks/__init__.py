"""The prompt tasks. A task is one function from a random generator to a `Question`."""

from collections.abc import Callable, Sequence
from inspect import signature
from numbers import Integral
from random import Random
from typing import Any

import pandas as pd

from .cities import cities
from .clock import recall_hour, time_of_day, time_of_day_phase
from .dates import calendar_date, date_next, date_season, date_temperature, next_month, season_of
from .intervals import duration, periodic
from .names import NAMES, single_token_names
from .notable import notable
from .prompt import Question, write

TASKS: dict[str, Callable[..., Question]] = {
    "date": calendar_date,
    "date_season": date_season,
    "date_temperature": date_temperature,
    "date_next": date_next,
    "duration": duration,
    "notable": notable,
    "periodic": periodic,
    "time_of_day": time_of_day,
    "time_of_day_phase": time_of_day_phase,
    "cities": cities,
    "next_month": next_month,
    "season_of": season_of,
    "recall_hour": recall_hour,
}

# Every run of six rows uses each order once, so that no position favours the answer.
_ORDERS = [(0, 1, 2), (1, 0, 2), (2, 1, 0), (0, 2, 1), (2, 0, 1), (1, 2, 0)]


def make_task(
    name: str,
    n: int = 500,
    seed: int = 0,
    *,
    tokenizer: Any = None,
    names: Sequence[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Generate the prompts of a task.

    Parameters
    ----------
    name : str
        ``date``, ``date_season``, ``date_temperature``, ``date_next``, ``duration``, ``notable``,
        ``periodic``, ``time_of_day``, ``time_of_day_phase``, ``cities``, ``next_month``,
        ``season_of`` or ``recall_hour``.
    n : int
        The number of prompts. A smaller `n` gives the first rows of a larger one.
    seed : int
        The same seed gives the same prompts.
    tokenizer : optional
        Use only the names that this tokenizer keeps as one token.
    names : list of str, optional
        The people, three or more. By default, 91 common first names.
    **options
        ``shared_context=True`` gives the three date tasks, or the two time tasks, the same
        statements and the same answer under one seed. ``ask_class=True`` asks for a person's
        month, season, weather or phase, so that the cue does not name it. ``windowed=True``
        keeps the dates of ``date`` within 30 days of one another, and a number within that many.
        ``end="first"`` or ``"last"`` fixes its cue. ``hemisphere="southern"`` or ``"northern"``
        places ``season_of``.

    Returns
    -------
    DataFrame
        ``text``, ``answer``, ``choices``, ``label``, ``group``, ``cue``, and a character span per
        site, such as ``TE_start`` and ``TE_end``. ``cities`` has ``latitude`` and ``longitude``
        in place of ``label``.

    Examples
    --------
    >>> import shapehappens as sh
    >>> first = sh.make_task("next_month", n=3).iloc[0]
    >>> first.text[first.TE_start : first.TE_end].endswith(first.group)
    True
    """
    if name not in TASKS:
        raise ValueError(f"Unknown task {name!r}. The tasks are: {', '.join(TASKS)}.")
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a whole number of prompts, 1 or more, not {n!r}.")
    known = list(signature(TASKS[name]).parameters)[1:]
    if unknown := sorted(set(options) - set(known)):
        raise ValueError(
            f"Task {name!r} has no option {unknown[0]!r}. It takes: {', '.join(known) or 'none'}."
        )
    names = NAMES if names is None else names
    if isinstance(names, str) or len(names := list(dict.fromkeys(names))) < 3:
        raise ValueError(f"names must be a list of three different names or more, not {names!r}.")
    names = names if tokenizer is None else single_token_names(tokenizer, names)
    rows = []
    for row in range(n):
        # A generator per row, so that what one cue draws cannot disturb the next context.
        rng = Random(f"{seed}/{row}")
        block, place = divmod(row, len(_ORDERS))
        order = Random(f"{seed}/orders/{block}").sample(_ORDERS, len(_ORDERS))[place]
        people = rng.sample(names, 3)
        rows.append(write(TASKS[name](rng, **options), people, order))
    return pd.DataFrame(rows)
