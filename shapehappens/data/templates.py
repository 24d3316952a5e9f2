"""Write a prompt for every template and every combination of values."""

from collections.abc import Iterable, Mapping
from itertools import islice, product
from math import prod
from string import Formatter
from typing import Any

import pandas as pd

# Columns and sites that mean something else to `record`.
_RESERVED = ("text", "template", "answer", "choices", "LP", "A")
MOST_PROMPTS = 1_000_000


def from_templates(templates: str | Iterable[str], **values: Iterable[Any]) -> pd.DataFrame:
    """Fill each template with every combination of values, and make each slot a site.

    Parameters
    ----------
    templates : str or list of str
        Texts with slots as `str.format` has them, such as ``{day}`` or ``{hour:02}``. Each must
        have every slot. If a slot comes twice, its site is the later one.
    **values : list
        The values of each slot. With the templates they may make up to a million prompts.

    Returns
    -------
    DataFrame
        ``text``, ``template``, and for each slot a column of its values and a span, such as
        ``day``, ``day_start`` and ``day_end``. The last slot varies fastest.

    Examples
    --------
    >>> import shapehappens as sh
    >>> prompts = sh.from_templates(["It is {day} at {hour}."], day=["Monday"], hour=[9, 10])
    >>> prompts[["text", "hour", "hour_start", "hour_end"]]
                      text  hour  hour_start  hour_end
    0   It is Monday at 9.     9          16        17
    1  It is Monday at 10.    10          16        18
    """
    texts = [templates] if isinstance(templates, str) else list(templates)
    if not texts or not values:
        raise ValueError('Give templates and values, as in from_templates(["On {day}"], day=days).')
    taken = {*_RESERVED, *(f"{slot}_{edge}" for slot in values for edge in ("start", "end"))}
    lists = {}
    for slot, given in values.items():
        if slot in taken:
            raise ValueError(f"A slot cannot be called {slot!r}: that name has another use.")
        if isinstance(given, Mapping):
            raise ValueError(
                f"{slot} is a dict. Pass list({slot}) for its keys, and add its values as a "
                f"column: prompts[{slot!r}].map({slot})."
            )
        lists[slot] = (
            list(islice(given, MOST_PROMPTS + 1)) if pd.api.types.is_list_like(given) else []
        )
        if not lists[slot]:
            raise ValueError(f"{slot} must be a list of one value or more, not {given!r}.")
    if (count := len(texts) * prod(map(len, lists.values()))) > MOST_PROMPTS:
        raise ValueError(
            f"These templates and values make at least {count:,} prompts, and the limit is "
            f"{MOST_PROMPTS:,}. Give fewer values."
        )
    crossed = [dict(zip(lists, each, strict=True)) for each in product(*lists.values())]
    return pd.DataFrame([_fill(template, each) for template in texts for each in crossed])


def _fill(template: str, values: Mapping[str, Any]) -> dict[str, Any]:
    formatter, text, spans = Formatter(), "", {}
    try:
        for literal, slot, spec, conversion in formatter.parse(template):
            text += literal
            if slot is None:
                continue
            if slot not in values:
                raise ValueError(f"there are no values for {{{slot}}}")
            words = format(formatter.convert_field(values[slot], conversion), spec or "")
            if not words.strip() or pd.isna(values[slot]) is True:
                raise ValueError(f"{slot} has the empty value {values[slot]!r}")
            spans[f"{slot}_start"] = len(text) + len(words) - len(words.lstrip())
            spans[f"{slot}_end"] = len(text) + len(words.rstrip())
            text += words
        if missing := [slot for slot in values if f"{slot}_end" not in spans]:
            raise ValueError(f"it has no slot {{{missing[0]}}}")
    except (ValueError, TypeError) as error:
        raise ValueError(f"Cannot fill the template {template!r}: {error}.") from error
    return {"text": text, "template": template, **values, **spans}
