"""The self-contained page that a command writes beside its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from jinja2 import Template

from .embed import asset, chart_html, specification


@dataclass(frozen=True, eq=False)
class Section:
    """A part of the report. Everything in it is shown as text, never as markup.

    Attributes
    ----------
    heading, text : str
    chart : Altair chart, optional
    table : DataFrame, optional
        Shown without its index.
    terms : mapping
        Definitions. With a table, only those of its columns are shown.
    """

    heading: str
    text: str = ""
    chart: Any = None
    table: pd.DataFrame | None = None
    terms: Mapping[str, str] = field(default_factory=dict)


def report_html(
    verdict: str, facts: Mapping[str, object], sections: Sequence[Section], vega: str | None
) -> str:
    """Return the page. `facts` says what was analysed. Without `vega`, it has no charts."""

    def chart(section: Section) -> str:
        return chart_html(specification(section.chart, f"{section.heading}. {section.text}"))

    def table(frame: pd.DataFrame) -> str:
        with pd.option_context("display.max_colwidth", 1000):
            return str(frame.to_html(index=False, float_format=_number, na_rep="", border=0))

    template: Template = Template(asset("report.html"), autoescape=True)
    return template.render(
        verdict=verdict,
        facts=facts,
        sections=sections,
        vega=vega,
        chart=chart,
        table=table,
        asset=asset,
    )


def _number(value: float) -> str:
    return f"{value:z.0f}" if value.is_integer() else f"{value:z.3f}"
