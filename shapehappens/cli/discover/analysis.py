"""From the user's table to a verdict."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from shapehappens.data.table import read_table
from shapehappens.inference.decompose import Decomposition, decompose
from shapehappens.inference.discover import Discovery, discover
from shapehappens.labels.columns import Labels

from ..outputs import Facts, Findings
from .causal import causal_sections
from .columns import covariate_columns, label_columns, prompt_columns, sets_of
from .options import Options
from .sections import decomposition_sections, discovery_sections
from .states import states_of

MOST_RECORDED = 20_000  # every layer of every row is held in memory
_SAME_PERIOD = 0.03


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows to analyse. `prompts` has their ``text``, and their span if there is a site."""

    states: np.ndarray
    baseline: np.ndarray | None
    labels: Labels
    prompts: pd.DataFrame | None
    groups: pd.Series | None
    blocks: pd.Series | None
    covariates: pd.DataFrame | None
    answers: pd.Series | None


def analyse(options: Options) -> Findings:
    """Find the shape of one label or of a place, or else the parts that the labels account for."""
    facts = Facts()
    data = prepare(options, facts)
    texts = None if data.prompts is None else data.prompts["text"]
    if _wants_one_shape(data.labels, options):
        found = _discover(data, options.period)
        # Any two numbers in the range of degrees may be a place. The activations say if they are.
        is_place = data.labels.is_place or found.reading == "place"
        if not data.labels.parts or is_place or options.groups or options.causal:
            _tell_rows(facts, found)
            facts.tell("Values", f"{found.n_values:,} {found.geometry.noun}")
            sections = [partial(discovery_sections, found, texts, facts)]
            if options.causal:  # it takes minutes, so it runs once the scores are safe
                sections.append(partial(causal_sections, found, _with_answers(data), options))
            return Findings(found.verdict, _all_numbers(found), facts, sections)
    split = _decompose(data, data.states)
    _tell_rows(facts, split)
    verdict, parts = split.verdict, split.parts
    if data.baseline is not None and len(parts):
        shares = _shares_in(_decompose(data, data.baseline), parts)
        parts = parts.assign(baseline_share=shares)
        shared = [name for name, x in zip(split.titles, shares, strict=True) if not np.isnan(x)]
        verdict += f" Found in the baseline too: {'; '.join(shared) or 'none of them'}."
    draw = partial(decomposition_sections, split, parts, texts, facts)
    return Findings(verdict, parts, facts, [draw])


def prepare(options: Options, facts: Facts) -> Dataset:
    """Read and check the table, and only then record or read its activations."""
    table = read_table(options.file, options.columns, options.encoding)
    sheet = table.attrs.get("sheet")
    facts.tell("Table", options.file.name + (f", sheet {sheet!r}" if sheet else ""))
    labels, covariates = (
        label_columns(table, options, facts),
        covariate_columns(table, options, facts),
    )
    if (options.groups or options.period is not None) and not _wants_one_shape(labels, options):
        raise ValueError(
            "--groups and --period are for the shape of one label. With several labels or "
            "--decompose, periods are searched for, and rows that belong together are --blocks."
        )
    if options.causal and not _wants_one_shape(labels, options):
        raise ValueError("--causal tests the shape of one label, without --decompose.")
    groups, blocks = sets_of(table, options.groups), sets_of(table, options.blocks)
    if blocks is not None:
        facts.tell("Blocks", f"{blocks.nunique():,} in column {options.blocks}")
    prompts, answers = prompt_columns(table, options), sets_of(table, options.answer)

    rows = np.arange(len(table))
    most = options.max_rows or (MOST_RECORDED if options.model else len(table))
    if len(table) > most:
        facts.tell("Sample", f"{most:,} of {len(table):,} rows. --max-rows sets how many")
        texts = [] if prompts is None else [prompts["text"].to_numpy()]
        fixed = np.lexsort((labels.distinct()[1], *texts))  # the same sample in any order of rows
        rows = np.sort(fixed[np.random.default_rng(0).choice(len(table), most, replace=False)])
    return Dataset(
        *states_of(options, table, rows, prompts, facts),
        labels=labels.take(rows),
        prompts=None if prompts is None else prompts.iloc[rows],
        groups=None if groups is None else groups.iloc[rows].str.casefold(),
        blocks=None if blocks is None else blocks.iloc[rows],
        covariates=covariates.iloc[rows] if options.covariate else None,
        answers=None if answers is None else answers.iloc[rows],
    )


def _wants_one_shape(labels: Labels, options: Options) -> bool:
    kinds = [part.kind for part in labels.parts]
    may_be_place = kinds == ["number"] * 2 and (np.abs(labels.values) <= (90, 360)).all()
    return not options.decompose and bool(not labels.parts or labels.is_place or may_be_place)


def _discover(data: Dataset, period: float | None) -> Discovery:
    return discover(
        data.states,
        data.labels,
        groups=data.groups,
        period=period,
        covariates=data.covariates,
        blocks=data.blocks,
        baseline=data.baseline,
    )


def _all_numbers(found: Discovery) -> pd.DataFrame:
    """Return the table of layers and shapes, with each layer's verdict beside it."""
    layers = found.by_layer.drop(columns=["p_order", "p_structure"])
    layers.loc[layers["layer"] == found.layer, ["fit", "share"]] = found.fit, found.share
    return found.table.merge(layers, on="layer")


def _with_answers(data: Dataset) -> pd.DataFrame:
    """Return the table that `causal_test` takes. The shape that was found knows its period."""
    assert data.prompts is not None
    names = ["latitude", "longitude"] if data.labels.parts else ["label"]
    labels = dict(zip(names, data.labels.values.reshape(-1, len(names)).T, strict=True))
    return data.prompts.assign(answer=data.answers, **labels).rename(index="in row {}".format)


def _decompose(data: Dataset, states: np.ndarray) -> Decomposition:
    return decompose(states, data.labels, covariates=data.covariates, blocks=data.blocks)


def _tell_rows(facts: Facts, found: Discovery | Decomposition) -> None:
    facts.tell("Rows", f"{found.n_rows} of {found.n_given} tested, with repeats counted once")


def _shares_in(other: Decomposition, parts: pd.DataFrame) -> list[float]:
    """Return the share that each part has in another decomposition, or NaN if it is not there."""
    theirs, shares = other.parts, []
    for part in parts.itertuples():
        same = (theirs["label"] == part.label) & (theirs["shape"] == part.shape)
        same &= np.isclose(theirs["period"], part.period, _SAME_PERIOD, equal_nan=True)
        shares.append(float(theirs["share"][same].max()))
    return shares
