"""`causal_test` as a user would call it, on the months, on copying them, and on weekdays."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import pandas as pd

from shapehappens.causal.run import causal_test
from shapehappens.causal.verdict import CausalResult
from shapehappens.data.sites import locate
from shapehappens.data.tasks.names import NAMES
from shapehappens.manifolds.shapes import Circular
from shapehappens.profiles import Profile
from shapehappens.store import Tables, Unit

from ..activations import fingerprint, identity, loaded, noted, task_prompts
from ..catalogue import Model

VERSION = 3
FEWEST_PROMPTS = 24  # two for each month
WEEK = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def next_day(n: int) -> pd.DataFrame:
    """Return up to n prompts that name a weekday and ask for the next."""
    prompts = pd.DataFrame(
        {
            "text": f"{name} {verb} on {day}. One day later, it was",
            "label": day,
            "answer": WEEK[(number + 1) % 7],
        }
        for verb in ("arrived", "left")
        for name in NAMES
        for number, day in enumerate(WEEK)
    )[:n]
    spans = locate(prompts["text"], prompts["label"])
    return prompts.assign(TE_start=spans.iloc[:, 0], TE_end=spans.iloc[:, 1])


def same_month(n: int) -> pd.DataFrame:
    """Return the prompts of ``next_month``, changed so that they only ask to repeat the month."""
    prompts = task_prompts("next_month", n)
    text = prompts["text"].str.replace("One month later,", "On that day,")
    return prompts.drop(columns="cue").assign(text=text, answer=prompts["group"])


def units(profile: Profile) -> Iterator[Unit]:
    """Yield a unit per model and task. Copying is the control for the next month."""
    n, orders = max(profile.edits.n, FEWEST_PROMPTS), profile.edits.orders
    tasks = {
        "next_month": (task_prompts("next_month", n), 365),
        "same_month": (same_month(n), 365),
        "next_day": (next_day(n), 7),
    }
    trained = dict.fromkeys([profile.edits.models[0], *profile.edits.copiers])
    pairs = [
        *product(trained, ["next_month", "same_month"]),
        (profile.edits.models[0], "next_day"),
        *product([profile.control], ["next_month", "next_day"]),
    ]
    for model, task in pairs:
        prompts, period = tasks[task]
        key = {"version": VERSION, "model": identity(model), "prompts": fingerprint(prompts)}
        compute = partial(_test, model, prompts, Circular(period), orders)
        yield Unit("usage", {"model": model.label, "task": task}, key | {"orders": orders}, compute)


def _test(model: Model, prompts: pd.DataFrame, shape: Circular, orders: int) -> Tables:
    network, tokenizer = loaded(model)
    with noted(network):
        found = causal_test(
            network, prompts, shape, site="TE", tokenizer=tokenizer, n_orders=orders
        )
    return tables_of(found)


def tables_of(found: CausalResult) -> Tables:
    """Return a result's verdict as a table, with those of its own tables that it has."""
    facts = {
        name: getattr(found, name)
        for name in ("verdict", "accuracy", "chance", "p", "layer", "carried")
    }
    tables = {"edits": found.table, "orders": found.orders, "path": found.path}
    return {"verdicts": pd.DataFrame([facts])} | {n: t for n, t in tables.items() if len(t)}
