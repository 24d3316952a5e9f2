"""Every claim of the paper and the poster, judged from the stored tables by a stated rule."""

from collections.abc import Mapping

import pandas as pd

from ...profiles import Profile
from ...store import Tables
from ..effects import NotAboveChance
from . import editing, poster, shapes
from .claim import VERDICTS, Evidence, Finding

__all__ = ["VERDICTS", "scoreboard"]

PARTS = {"Shapes": shapes.CLAIMS, "Interventions": editing.CLAIMS, "The poster": poster.CLAIMS}


def scoreboard(tables: Mapping[str, Tables], profile: Profile) -> pd.DataFrame:
    """Return a row per claim, indexed by its name, from each experiment's tables."""
    evidence, rows = Evidence(tables, profile), {}
    for part, claims in PARTS.items():
        for claim in claims:
            try:
                found = claim.judge(evidence)
            except NotAboveChance as refusal:
                found = Finding(str(refusal), [], [])
            rows[claim.judge.__name__] = {
                "part": part,
                "source": claim.source,
                "published": claim.published,
                "chapter": claim.chapter,
                "rule": " ".join((claim.judge.__doc__ or "").split()),
                "measured": found.measured,
                "models": ", ".join(dict.fromkeys(found.models)),
                "passed": sum(map(bool, found.cases)),
                "cases": len(found.cases),
                "verdict": found.verdict,
            }
    return pd.DataFrame.from_dict(rows, orient="index")
