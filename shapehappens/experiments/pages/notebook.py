"""Show figures, tables and computed sentences in a chapter."""

import base64
from html import escape
from typing import Any

import pandas as pd
import vl_convert
from IPython.display import HTML, Markdown, display

from shapehappens.plots.embed import MIME, specification


def figure(chart: Any, caption: str, alt: str, title: str = "") -> None:
    """Show a chart, with a picture of it for viewers that run no JavaScript, and its caption.

    The `title` states the point that it makes.
    """
    if title:
        display(HTML(f'<p class="output-title"><strong>{escape(title)}</strong></p>'))
    spec = specification(chart, alt)
    picture = base64.b64encode(vl_convert.vegalite_to_png(spec)).decode()
    display({MIME: spec, "image/png": picture, "text/plain": alt}, raw=True)
    _caption(caption)


def table(frame: pd.DataFrame, caption: str, digits: int = 2) -> None:
    """Show a table in full, with its caption."""
    named = frame.rename(columns={"isoscore": "IsoScore", "linear_id": "Linear-ID"})
    with pd.option_context("display.max_colwidth", None):
        display(HTML(named.to_html(float_format=f"{{:z.{digits}f}}".format, na_rep="", border=0)))
    _caption(caption)


def say(text: str) -> None:
    """Show prose that holds computed numbers."""
    display(Markdown(text))


def _caption(text: str) -> None:
    display(HTML(f'<p class="output-caption"><em>{escape(text)}</em></p>'))
