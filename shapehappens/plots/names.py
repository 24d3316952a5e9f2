"""Labels that can be read: short ones that stay distinct, and names that never overlap."""

import re
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any

import altair as alt

LINE = 1.15  # the height that a name takes, in font sizes
LETTER = 0.62  # and a letter's width

# For a legend or an axis: the whole label, in lines of 24 characters.
WRAPPED = r"split(trim(replace(datum.label, /(.{1,24})(?:\s+|$)|(.{24})/g, '$1$2\n')), '\n')"


def shortened(labels: Iterable[str], most: int) -> dict[str, str]:
    """Return each label in at most `most` characters, keeping the part that tells it apart."""
    names = list(dict.fromkeys(labels))

    def cut(name: str) -> str:
        starts = (commonprefix([name, each]) for each in names if each != name)  # noqa: RUF071
        shared = max(map(len, starts), default=0)
        if len(name) > most and shared > most - 4:
            word = re.search(r"[^\W_]*$", name[:shared])
            name = "…" + name[max(word.start() if word else 0, shared - (most - 4)) :]
        return name if len(name) <= most else f"{name[: most - 1].rstrip()}…"

    short = {name: cut(name) for name in names}
    counts = Counter(short.values())
    return {
        name: text if counts[text] == 1 else f"{text[: most - 4]} {number}"
        for number, (name, text) in enumerate(short.items(), 1)
    }


def widening(names: Iterable[str], font: int, size: int) -> float:
    """Return how much further the axes of a chart must reach, for `written` to have room."""
    longest = font * (1 + LETTER * max(map(len, names), default=0))
    return 1 / max(0.3, 1 - 1.6 * longest / size)  # not 2, as few points lie at the very edge


def written(places: Any, field: str, pixel: float, font: int, away: float = 0.0) -> Any:
    """Write each row's `field` beside its place, ``x`` and ``y``, and join the two by a stroke.

    Half of the names run to the left and half to the right, so the halves cannot meet. In each,
    names move up or down until they are a line apart. Vega does the work, so that each facet has
    its own. `pixel` is the size of one in the axes' unit, and `away` the radius to keep clear.
    """
    line, away = round(LINE * font * pixel, 6), round(away + font * pixel, 6)
    side = ["is_left"]
    upward = [alt.SortField("wanted"), alt.SortField(field)]
    distance = "max(hypot(datum.x - datum.mean_x, datum.y - datum.mean_y), 1e-9)"
    placed = (
        places.transform_window(
            nth="row_number()",
            names="count()",
            mean_x="mean(x)",
            mean_y="mean(y)",
            sort=[alt.SortField("x")],
            frame=[None, None],
            groupby=[],  # a facet adds its field here, and fails without it
        )
        .transform_calculate(distance=distance, is_left="2 * datum.nth <= datum.names")
        .transform_calculate(
            name_x=f"datum.x + (datum.is_left ? -1 : 1) * {away}",
            wanted=f"datum.y + {away} * (datum.y - datum.mean_y) / datum.distance",
        )
        .transform_window(row="row_number()", sort=upward, groupby=side)
        # Names are a line apart if `slack` never falls. Both running extremes see to that.
        .transform_calculate(slack=f"datum.wanted - datum.row * {line}")
        .transform_window(raised="max(slack)", sort=upward, groupby=side, frame=[None, 0])
        .transform_window(lowered="min(slack)", sort=upward, groupby=side, frame=[0, None])
        .transform_calculate(name_y=f"(datum.raised + datum.lowered) / 2 + datum.row * {line}")
    )
    strokes = placed.mark_rule(color="#777777", strokeWidth=0.6, aria=False)
    words = placed.encode(x="name_x:Q", y="name_y:Q", text=f"{field}:N")
    align = alt.ExprRef("datum.is_left ? 'right' : 'left'")
    style: dict[str, Any] = {"align": align, "fontSize": font}
    return (
        strokes.encode(x="x:Q", y="y:Q", x2="name_x:Q", y2="name_y:Q")
        + words.mark_text(stroke="white", strokeWidth=3, strokeJoin="round", aria=False, **style)
        + words.mark_text(**style)
    )
