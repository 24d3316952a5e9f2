"""Tasks on lengths of time: how long something lasts, and how often it recurs."""

from random import Random

from .dates import DAYS, spell_date
from .prompt import Question, mark

UNIT_DAYS = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}


def _lengths(**counts: list[int]) -> dict[str, float]:
    return {
        f"{count} {unit}{'s' * (count > 1)}": count * UNIT_DAYS[unit]
        for unit in counts
        for count in counts[unit]
    }


DURATIONS = _lengths(
    day=[1, 2, 3, 4, 5, 6, 9, 10, 12, 16, 18, 25],
    week=[1, 2, 3, 5, 6, 7, 10],
    month=[1, 2, 3, 4, 5, 6, 8, 9, 10, 15, 18, 30, 42],
    year=[1, 2, 3, 4],
)
# Real months and years differ from their means; ends this far apart keep their order anyway.
MARGIN_DAYS = 7
# Model-written, and able to last a day or four years.
UNDERTAKINGS = (
    "project", "contract", "job", "course", "study", "lease", "trial", "tour", "campaign",
    "mission", "survey", "placement",
)  # fmt: skip

PERIODS = {
    f"every {words.removeprefix('1 ')}": days
    for words, days in _lengths(
        day=[1, 2, 3, 4, 5, 10],
        week=[1, 2, 3, 6],
        month=[1, 2, 3, 4, 6, 9, 18],
        year=[*range(1, 7)],
    ).items()
}
# Model-written: each habit with the shortest and longest period, in days, that suits it.
HABITS = {
    "waters the plants": (1, 31), "takes a bath": (1, 14), "goes running": (1, 62),
    "buys groceries": (1, 31), "calls home": (1, 183), "goes swimming": (1, 366),
    "bakes bread": (1, 366), "plays chess": (1, 731), "writes a poem": (1, 2192),
    "goes fishing": (2, 1096), "visits a museum": (7, 2192), "takes a flight": (3, 2192),
    "washes the car": (3, 366), "gets a haircut": (14, 366), "sees a doctor": (7, 2192),
    "travels abroad": (14, 2192), "buys new shoes": (30, 1461), "runs a marathon": (60, 2192),
    "paints the fence": (180, 2192), "changes jobs": (90, 2192),
}  # fmt: skip


def duration(rng: Random) -> Question:
    """Whose undertaking ends first? All three start in the same year."""
    thing = rng.choice(UNDERTAKINGS)
    length = rng.choice(list(DURATIONS))
    plans = None
    while plans is None:
        plans = _plans_that_end_later(rng, rng.choice(DAYS), length)
    statements = [
        [f"starts a {thing} on the {spell_date(start)} lasting ", mark("TE", words, person == 0)]
        for person, (start, words) in enumerate(plans)
    ]
    day, length = plans[0]
    columns = {"label": DURATIONS[length], "group": length, "day": day}
    return Question(statements, f"The person whose {thing} ends first is", columns)


def _plans_that_end_later(rng: Random, start: int, length: str) -> list[tuple[int, str]] | None:
    """Add two rivals to a plan, so that neither "earliest start" nor "shortest" solves the task."""
    days = DURATIONS[length]
    earlier, shorter, neither = [], [], []
    for other_start in DAYS:
        for words, other_days in DURATIONS.items():
            ends_later = other_start + other_days >= start + days + MARGIN_DAYS
            if not ends_later or other_start == start or words == length:
                continue
            if other_start < start:
                earlier.append((other_start, words))
            elif other_days < days:
                shorter.append((other_start, words))
            else:
                neither.append((other_start, words))
    patterns = [(earlier, shorter), (earlier, earlier + neither), (shorter, shorter + neither)]
    possible = [pattern for pattern in patterns if all(pattern)]
    if not possible:
        return None
    second, third = (rng.choice(pool) for pool in rng.choice(possible))
    return [(start, length), second, third] if second[0] != third[0] else None


def periodic(rng: Random) -> Question:
    """Who does it most often? All three periods suit the habit."""
    ranked = sorted(PERIODS, key=PERIODS.__getitem__)
    period = rng.choice(ranked[:-2])

    def rarer(habit: str) -> list[str]:
        return [words for words in ranked if PERIODS[period] < PERIODS[words] <= HABITS[habit][1]]

    habit = rng.choice(
        [h for h, (least, _) in HABITS.items() if least <= PERIODS[period] and len(rarer(h)) >= 2]
    )
    periods = [period, *rng.sample(rarer(habit), 2)]
    statements = [[f"{habit} ", mark("TE", words, words == period)] for words in periods]
    columns = {"label": PERIODS[period], "group": period}
    return Question(statements, f"The person who {habit} most often is", columns)
