"""Small steps that several studies share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..causal.scoring import baseline as accuracy
from ..causal.scoring import share_with_interval
from ..inference.discover import Discovery
from ..models.recording import Recording
from ..store import Tables

__all__ = ["accuracy", "read", "share_with_interval", "stack", "verdict_table"]

FEWEST_CORRECT = 20


def read(subject: Any, prompts: pd.DataFrame, n: int, **options: Any) -> tuple[Recording, Tables]:
    """Record `n` of the prompts, and return that with the tables of the subject's answers.

    If there are more prompts than `n`, the paper's filter keeps the first that it gets right.
    """
    if len(prompts) <= n or not subject.can_answer:
        recording = subject.record(prompts[:n], **options)
        has_answers = recording.answers is not None
        return recording, {"accuracy": accuracy(prompts[:n], recording)} if has_answers else {}
    asked = subject.record(prompts, generate=True, sites=["LP"], layers=[0])
    passes, table = _filter(prompts, asked.answers["generated"])
    kept = prompts[passes][:n]
    if len(kept) < FEWEST_CORRECT:
        raise ValueError(
            f"{subject.label} answers only {len(kept)} of {len(prompts)} prompts correctly, and "
            f"the analysis needs {FEWEST_CORRECT}."
        )
    tables = {"accuracy": accuracy(prompts, asked), "filter": table.assign(kept=len(kept))}
    return subject.record(kept, **options), tables


def _filter(prompts: pd.DataFrame, written: pd.Series) -> tuple[list[bool], pd.DataFrame]:
    """As in the authors' code, the answer counts wherever it stands in what the model writes.

    A guess would then pass as often as the model names any one of the choices.
    """
    rows = list(zip(written, prompts["answer"], prompts["choices"], strict=True))
    passes = [answer in text for text, answer, _ in rows]
    named = [sum(choice in text for choice in choices) / len(choices) for text, _, choices in rows]
    row = share_with_interval(sum(passes), len(passes))
    chance = sum(named) / len(named)
    verdict = "above chance" if row["low"] > chance else "at chance"
    return passes, pd.DataFrame([row | {"chance": chance, "verdict": verdict}])


def verdict_table(found: Discovery) -> pd.DataFrame:
    """Return a verdict as a table of one row."""
    row = {
        "verdict": found.best or "none",
        "nearest": found.nearest or "none",
        "ties": " ".join(found.ties),
        "layer": found.layer,
        **dict(zip(("gap", "gap_low", "gap_high"), found.gap, strict=True)),
        "p_structure": found.p_structure,
        "p_order": found.p_order,
        "too_few_values": found.too_few_values,
    }
    return pd.DataFrame([row])


def stack(parts: Mapping[Any, Tables], column: str) -> Tables:
    """Stack the tables of several parts by name, with a column that says which part."""
    names = dict.fromkeys(name for tables in parts.values() for name in tables)
    return {
        name: pd.concat({part: t[name] for part, t in parts.items() if name in t}, names=[column])
        .reset_index(column)
        .reset_index(drop=True)
        for name in names
    }
