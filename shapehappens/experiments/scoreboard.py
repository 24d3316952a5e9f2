"""The claims that we test, each judged from the stored tables by a stated rule."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..profiles import Profile
from ..store import Tables
from .claim import HOLDS, NOT_TESTED, VERDICTS, Claim, Evidence, Finding, NoEvidence
from .paper.claims import editing, larger, own_prompts, shapes
from .paper.noise_effects import NotAboveChance
from .poster import claims as poster
from .solver import claims as solver

__all__ = ["VERDICTS", "scoreboard"]

PARTS = {
    "Shapes": shapes.CLAIMS,
    "The authors' own prompts": own_prompts.CLAIMS,
    "Interventions": editing.CLAIMS,
    "A larger model": larger.CLAIMS,
    "The poster": poster.CLAIMS,
}


def scoreboard(tables: Mapping[str, Tables], profile: Profile) -> pd.DataFrame:
    """Return a row per claim, indexed by its name, from each experiment's tables.

    The columns that begin ``twin_`` hold the untrained network's result under the same rule, and
    those that begin ``solver_`` the fine-tuned model's under its own. A claim whose tables are
    not given is not tested.
    """
    evidence, untrained = Evidence(tables, profile), Evidence(tables, profile, of_twin=True)
    on_solvers, rows = {claim.rule.__name__: claim for claim in solver.CLAIMS}, {}
    for part, claims in PARTS.items():
        for claim in claims:
            name, found = claim.rule.__name__, _judged(claim, evidence)
            row = {"part": part, "source": claim.source, **_columns(claim, found)}
            row["published" if claim.source else "question"] = claim.statement
            twin = _judged(claim, untrained)
            if len(twin.cases) and {m.endswith("-untrained") for m in twin.models} == {True}:
                row |= {"twin_measured": twin.measured, "twin_count": _count(twin)}
                if twin.verdict == HOLDS and not found.is_null:
                    row |= {"verdict": NOT_TESTED, "reason": "an untrained network passes too"}
            if own := on_solvers.get(name):
                columns = _columns(own, _judged(own, evidence))
                row |= {f"solver_{column}": value for column, value in columns.items()}
            rows[name] = row
    board = pd.DataFrame.from_dict(rows, orient="index").reindex(list(rows))
    optional = [*board.filter(regex="^(twin|solver)_"), "published", "question"]
    return board.astype(dict.fromkeys(optional, object)).fillna(dict.fromkeys(optional, ""))


def _judged(claim: Claim, evidence: Evidence) -> Finding:
    try:
        return claim.rule(evidence)
    except (NoEvidence, NotAboveChance) as refusal:
        return Finding(str(refusal).removesuffix("."), [], [])


def _count(found: Finding) -> str:
    return f"{found.passed} of {len(found.cases)}" if len(found.cases) else ""


def _columns(claim: Claim, found: Finding) -> dict[str, Any]:
    lacks_control = len(found.cases) and found.verdict == NOT_TESTED
    return {
        "chapter": claim.chapter,
        "section": claim.section,
        "rule": " ".join((claim.rule.__doc__ or "").split()),
        "measured": found.measured,
        "models": ", ".join(dict.fromkeys(found.models)),
        "passed": found.passed,
        "cases": len(found.cases),
        "count": _count(found),
        "verdict": found.verdict,
        "reason": "no positive control" if lacks_control else "",
        "control": found.control if found.is_null else "",
        "detectable": found.detectable if found.is_null else "",
    }
