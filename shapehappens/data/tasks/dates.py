"""Tasks on the days of a year with no 29th of February."""

from datetime import date, timedelta
from functools import cache
from random import Random

from .prompt import Phrase, Question, Site, mark

MONTHS = tuple(
    "January February March April May June July August September October November December".split()
)
SEASONS = ("spring", "summer", "autumn", "winter")
TEMPERATURES = ("cold", "warm")
DAYS = range(1, 366)
WINDOW_DAYS = 30

# Model-written, and possible in any month, so that the action says nothing of the date.
ACTIONS = (
    "took a bus", "bought a book", "baked a cake", "painted a wall", "visited a museum",
    "wrote a letter", "saw a doctor", "moved house", "adopted a cat", "lost a key",
    "sold a car", "gave a speech", "signed a contract", "joined a club", "fixed a lamp",
    "rented a van", "won a prize", "called a lawyer", "opened a shop", "took a train",
    "cooked a stew", "found a coin", "watched a play", "sent a parcel",
)  # fmt: skip


@cache
def _calendar(day: int) -> date:
    return date(2023, 1, 1) + timedelta(days=day - 1)


def month_of(day: int) -> str:
    """Name the month of a day of the year."""
    return MONTHS[_calendar(day).month - 1]


@cache
def season_index(day: int) -> int:
    """Index `SEASONS` by a day of the year, in the northern hemisphere."""
    when = _calendar(day)
    starts = [(3, 21), (6, 21), (9, 23), (12, 21)]
    return (sum((when.month, when.day) >= start for start in starts) - 1) % 4


@cache
def temperature_index(day: int) -> int:
    """Index `TEMPERATURES` by a day of the year: May to October is warm."""
    return int(5 <= _calendar(day).month <= 10)


@cache
def days_after(month: str, day: int) -> int:
    """Count the days from the start of a month to a day, going on into the next year."""
    return (day - date(2023, MONTHS.index(month) + 1, 1).timetuple().tm_yday) % len(DAYS)


def _ordinal(day: int) -> str:
    number = _calendar(day).day
    suffix = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def spell_date(day: int) -> str:
    """Write a day of the year as in "9th of May"."""
    return f"{_ordinal(day)} of {month_of(day)}"


def _statements(action: str, days: list[int]) -> list[Phrase]:
    return [[f"{action} on the ", mark("TE", spell_date(day), day == days[0])] for day in days]


def _columns(day: int, label: int) -> dict[str, int | str]:
    return {"label": label, "group": month_of(day), "day": day}


def _extreme_days(rng: Random, reach: int) -> list[int]:
    """Draw a day, then two more on one side of it, at most `reach` days away.

    The second day is independent of the first and decides the side. Each of the two is
    therefore independent of the label, which always asking for the earliest would rule out.
    """
    while True:
        day = rng.choice(DAYS)
        near = [other for other in DAYS if 0 < abs(other - day) <= reach]
        second = rng.choice(near)
        side = [other for other in near if other != second and (other > day) == (second > day)]
        if side:
            return [day, second, rng.choice(side)]


def _shared_days(rng: Random) -> list[int]:
    """Draw a day that is at once first or last, alone in its season, and alone warm or cold."""
    day = rng.choice(DAYS)
    unlike = [
        other
        for other in DAYS
        if season_index(other) != season_index(day)
        and temperature_index(other) != temperature_index(day)
    ]
    while True:
        second, third = rng.sample(unlike, 2)
        if (second > day) == (third > day):
            return [day, second, third]


def _days_at_one_end(rng: Random, end: str, reach: int) -> list[int]:
    """Draw any day that can be first, or last, and two more on its other side."""
    step = 1 if end == "first" else -1
    day = rng.choice(DAYS[::step][:-2])
    return [day, *rng.sample([other for other in DAYS if 0 < step * (other - day) <= reach], 2)]


def calendar_date(
    rng: Random,
    *,
    windowed: bool | int = False,
    shared_context: bool = False,
    ask_class: bool = False,
    end: str | None = None,
) -> Question:
    """Who did it first, or last?"""
    if windowed and shared_context:
        raise ValueError("Dates in one window cannot differ in season: choose one of the options.")
    if end not in (None, "first", "last") or (end and shared_context):
        raise ValueError(f"end is 'first' or 'last', without a shared context, not {end!r}.")
    reach = WINDOW_DAYS if windowed is True else windowed or len(DAYS)
    if reach < 2:
        raise ValueError(f"Three dates need a window of 2 days or more, not {windowed!r}.")
    action = rng.choice(ACTIONS)
    if shared_context:
        days = _shared_days(rng)
    else:
        days = _days_at_one_end(rng, end, reach) if end else _extreme_days(rng, reach)
    statements, columns = _statements(action, days), _columns(days[0], days[0])
    if ask_class:
        cue = f"The month in which {{0}} {action} is"
        return Question(statements, cue, columns, MONTHS, month_of(days[0]))
    end = "first" if days[0] < days[1] else "last"
    return Question(statements, f"The {end} person that {action} was", columns)


def date_next(rng: Random) -> Question:
    """Whose date comes next after a month, going round the year if need be?

    The month is drawn without regard to the answer's date, so the cue does not give that away.
    """
    action, day = rng.choice(ACTIONS), rng.choice(DAYS)
    later: list[int] = []
    while len(later) < 2:
        month = rng.choice([month for month in MONTHS if month != month_of(day)])
        later = [other for other in DAYS if days_after(month, other) > days_after(month, day)]
    statements = _statements(action, [day, *rng.sample(later, 2)])
    cue = f"The next person that {action} after {month} was"
    return Question(statements, cue, {**_columns(day, day), "after": month})


def date_season(rng: Random, *, shared_context: bool = False, ask_class: bool = False) -> Question:
    """Who did it in a given season?"""
    action = rng.choice(ACTIONS)
    if shared_context:
        days = _shared_days(rng)
    else:
        day = rng.choice(DAYS)
        days = [day, *rng.sample([d for d in DAYS if season_index(d) != season_index(day)], 2)]
    season = season_index(days[0])
    statements, columns = _statements(action, days), _columns(days[0], season)
    if ask_class:
        cue = f"The season in which {{0}} {action} is"
        return Question(statements, cue, columns, SEASONS, SEASONS[season])
    return Question(statements, f"The only person that {action} in {SEASONS[season]} is", columns)


def date_temperature(
    rng: Random, *, shared_context: bool = False, ask_class: bool = False
) -> Question:
    """Who did it in a warm month, or in a cold one?"""
    action = rng.choice(ACTIONS)
    if shared_context:
        days = _shared_days(rng)
    else:
        day = rng.choice(DAYS)
        unlike = [other for other in DAYS if temperature_index(other) != temperature_index(day)]
        days = [day, *rng.sample(unlike, 2)]
    warmth = temperature_index(days[0])
    statements, columns = _statements(action, days), _columns(days[0], warmth)
    if ask_class:
        cue = f"On the day that {{0}} {action}, the weather was"
        return Question(statements, cue, columns, TEMPERATURES, TEMPERATURES[warmth])
    cue = f"The only person that {action} in a {TEMPERATURES[warmth]} month is"
    return Question(statements, cue, columns)


def _birth(day: int) -> list[Phrase]:
    return [["was born on the ", Site("TE", [spell_date(day)])]]


def next_month(rng: Random) -> Question:
    """Which month follows a date?"""
    day = rng.choice([day for day in DAYS if _calendar(day).day <= 28])  # every month has these
    cue = f"One month later, it was the {_ordinal(day)} of"
    return Question(_birth(day), cue, _columns(day, day), MONTHS, MONTHS[_calendar(day).month % 12])


def season_of(rng: Random, *, hemisphere: str | None = None) -> Question:
    """In which season does a date fall?"""
    if hemisphere not in (None, "northern", "southern"):
        raise ValueError(f"hemisphere is 'northern', 'southern' or None, not {hemisphere!r}.")
    day = rng.choice(DAYS)
    season = (season_index(day) + 2 * (hemisphere == "southern")) % 4
    opening = f"In the {hemisphere} hemisphere, the" if hemisphere else "The"
    cue = f"{opening} season in which {{0}} was born is"
    return Question(_birth(day), cue, _columns(day, season), SEASONS, SEASONS[season])
