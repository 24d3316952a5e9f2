"""The columns of the user's table, as the library takes them."""

import re
import warnings
from dataclasses import replace

import pandas as pd

from shapehappens.data.sites import locate
from shapehappens.data.table import name_rows
from shapehappens.labels.columns import LabelError, Labels, LabelWarning, join, read_labels
from shapehappens.labels.spelling import Spelling

from ..outputs import Facts
from .options import Options

_SERIAL_DAYS = (10_000, 80_000)  # a spreadsheet's numbers for the years 1927 to 2119
_YEAR_MONTH_DAY = re.compile(r"[12]\d{3}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


def label_columns(table: pd.DataFrame, options: Options, facts: Facts) -> Labels:
    """Read each ``--label``, and say how. What the library would warn of stops the command."""
    parts, formats = [], options.label_format or ["auto"] * len(options.label)
    for name, written in zip(options.label, formats, strict=True):
        spelling = replace(_spelling(table, options), format=None if written == "auto" else written)
        try:
            with warnings.catch_warnings(action="error", category=LabelWarning):
                part = read_labels(table[name], spelling)
        except LabelError as error:
            raise _named(error, table[name], "label", error.fix) from error
        if part.kind == "number" and not options.decimal:
            _refuse_dates_as_numbers(name, part)
        facts.tell(f"Label {name}", f"read as {part.kind}: {part.as_read()}")
        if len(part.distinct()[0]) == 1:
            raise ValueError(f"The labels in column {name!r} are constant, so they form no shape.")
        parts.append(part)
    return join(tuple(parts))


def _refuse_dates_as_numbers(name: str, labels: Labels) -> None:
    """20231231 shows that it is a day. Of 45055, whose cell lost its format, only a heading can."""
    is_called_date = re.search(r"(?<![a-z])dates?(?![a-z])", name.lower())
    may_be = {
        "%Y%m%d": all(_YEAR_MONTH_DAY.fullmatch(f"{number:.12g}") for number in labels.values),
        "serial": is_called_date and pd.Series(labels.values).between(*_SERIAL_DAYS).all(),
    }
    if format := next(filter(may_be.get, may_be), None):
        raise ValueError(
            f"Column {name!r} holds numbers such as {labels.given[0]}, which may be dates. "
            f"Pass --label-format {format} for dates, or --decimal . for numbers."
        )


def covariate_columns(table: pd.DataFrame, options: Options, facts: Facts) -> pd.DataFrame:
    """Read each ``--covariate`` as numbers or as categories, and say which."""
    covariates = pd.DataFrame(index=table.index)
    for name in options.covariate:
        try:
            with warnings.catch_warnings(action="ignore", category=LabelWarning):
                read = read_labels(table[name], _spelling(table, options))
        except LabelError as error:
            fix = "" if "--label-format" in error.fix else error.fix
            raise _named(error, table[name], "covariate", fix) from error
        facts.tell(f"Covariate {name}", f"read as {read.kind}: {read.as_read(2)}")
        is_amount = read.kind in ("number", "date", "time")
        covariates[name] = read.values if is_amount else pd.Categorical(read.values)
    return covariates


def sets_of(table: pd.DataFrame, name: str | None) -> pd.Series | None:
    """Return the names of the rows' groups, blocks or answers."""
    return _text(table[name]).str.strip() if name else None


def prompt_columns(table: pd.DataFrame, options: Options) -> pd.DataFrame | None:
    """Return the prompts, with the span of ``site`` if there is one."""
    if not options.text:
        return None
    prompts = pd.DataFrame({"text": _text(table[options.text])})
    if options.site:
        return prompts.join(locate(prompts["text"], _text(table[options.site])).add_prefix("site_"))
    return prompts


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str)


def _spelling(table: pd.DataFrame, options: Options) -> Spelling:
    # Where commas part the cells, 1.234 is not over a thousand.
    may_group = table.attrs.get("delimiter", ",") != ","
    return Spelling(options.decimal, options.day_first, point_may_group=may_group)


def _named(error: LabelError, column: pd.Series, noun: str, fix: str) -> ValueError:
    where = name_rows(column.index[error.rows])
    message = f"In column {column.name!r}, the {noun} in {where} {error.problem}. {fix}"
    return ValueError(message.strip())
