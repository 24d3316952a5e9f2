"""Every claim that we test, each held to a stated rule. A rule's docstring states it."""

from collections.abc import Mapping

import pandas as pd

from ..profiles import Profile
from ..store import Tables
from .claim import Evidence, Finding
from .paper.claims import editing, larger, own_prompts, shapes
from .poster import claims as poster
from .solver import claims as solver

PARTS = {
    "shapes": shapes.CLAIMS,
    "own prompts": own_prompts.CLAIMS,
    "edits": editing.CLAIMS,
    "solvers": solver.CLAIMS,
    "larger": larger.CLAIMS,
    "poster": poster.CLAIMS,
}


def every_claim(tables: Mapping[str, Tables], profile: Profile) -> pd.DataFrame:
    """Return a row per claim, indexed by its part and its name, from each experiment's tables.

    ``found`` holds its `Finding`, and ``twin`` that of the untrained network, if it has one.
    """
    trained, untrained = Evidence(tables, profile), Evidence(tables, profile, of_twin=True)
    rows = {}
    for part, claims in PARTS.items():
        for claim in claims:
            found, twin = (claim.judged(evidence, _no_cases) for evidence in (trained, untrained))
            has_twin = len(twin.cases) and {m.endswith("-untrained") for m in twin.models} == {True}
            rows[part, claim.rule.__name__] = claim._asdict() | {
                "rule": " ".join((claim.rule.__doc__ or "").split()),
                "found": found,
                "twin": twin if has_twin else None,
            }
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows)))


def _no_cases(reason: str) -> Finding:
    return Finding(reason, [], [])
