"""The scoreboard's answers follow its figures, and the full list leaves nothing out."""

import re

import numpy as np
import pytest

from shapehappens.experiments import results
from shapehappens.experiments.every_claim import PARTS, every_claim
from shapehappens.experiments.runner.chapters import find_chapters
from shapehappens.experiments.runner.plan import experiments_of
from shapehappens.experiments.scoreboard import scoreboard
from shapehappens.profiles import PROFILES

BOOK = PROFILES["book"]


@pytest.fixture(scope="module")
def tables():
    return {name: results(name) for name in experiments_of(*find_chapters(["every_claim"]))}


@pytest.fixture(scope="module")
def board(tables):
    return scoreboard(tables, BOOK)


@pytest.fixture(scope="module")
def claims(tables):
    return every_claim(tables, BOOK)


def changed(tables, experiment, name, change):
    return tables | {experiment: tables[experiment] | {name: change(tables[experiment][name])}}


def test_every_answer_is_borne_out_and_short(board):
    answers = [*board["reproduces"], *board["survives"]]
    assert len(board) == 12 and all(answer.is_borne_out for answer in answers)
    assert not [answer for answer in answers if re.search(r"\bnan\b", answer.figures)]
    assert max(len(str(answer)) for answer in answers) < 180


def flattered_twin(rows):
    return rows.assign(held_out=rows["held_out"].where(rows["model"] != BOOK.control.label, 9))


@pytest.mark.parametrize(
    ("claim", "experiment", "table", "change"),
    [
        ("lengths", "temporal", "layers", flattered_twin),
        ("hours", "sensitivity", "verdicts", lambda rows: rows.assign(verdict="none")),
        ("dates", "temporal", "verdicts", lambda rows: rows.replace("cluster", "ordered")),
        ("noise", "larger", "repeat", lambda rows: rows.assign(gap_high=0.1)),
        ("use", "teaching", "exam", lambda rows: rows.assign(low=0.3)),
    ],
    ids=["the twin passes", "a blind test", "an ordered twin", "a wide interval", "guessing"],
)
def test_an_answer_goes_when_its_evidence_does(claim, experiment, table, change, tables):
    again = scoreboard(changed(tables, experiment, table, change), BOOK)
    assert str(again.loc[claim, "survives"]).startswith("**Not judged.**")


def test_the_full_list_covers_every_figure_and_table():
    def numbers(kind, *parts):
        sources = " ".join(claim.source for part in parts for claim in PARTS[part])
        lists = re.findall(rf"{kind} ([\d, ]+)", sources)
        return {int(number) for number in re.findall(r"\d+", " ".join(lists))}

    assert numbers(r"Fig\.", "shapes", "edits") == set(range(1, 17))
    assert numbers("Tables?", "shapes") == set(range(1, 8))
    assert numbers(r"Fig\.", "poster") == {2, 3, 4}


def test_each_claim_has_a_rule_and_a_null_result_its_smallest_effect(claims):
    assert all(claims["rule"]) and len(claims) == sum(map(len, PARTS.values()))
    for found in claims["found"]:
        assert not re.search(r"\bnan\b|not given", found.measured)
        assert found.passed or not len(found.cases) or found.detectable


def test_the_twin_is_held_to_the_same_rule(tables, claims):
    def flatter(rows):
        return rows.assign(km=rows["km"].where(rows["model"] != BOOK.control.label, 0))

    again = every_claim(changed(tables, "cities", "errors", flatter), BOOK)
    assert [each["twin"]["shapes", "world"].passed for each in (claims, again)] == [0, 1]


def test_solvers_that_only_guess_give_no_evidence(tables):
    for experiment in ("teaching", "periods", "durations", "hours"):
        tables = changed(tables, experiment, "exam", lambda rows: rows.assign(low=0.3))
    assert not any(len(found.cases) for found in every_claim(tables, BOOK)["found"]["solvers"])


def test_a_weak_seed_counts_like_the_others(tables, claims):
    def marks(rows):
        return rows.assign(low=np.where(rows["solver"] == "seed 0", 0.3, rows["low"]))

    weak = every_claim(changed(tables, "teaching", "exam", marks), BOOK)["found"]["solvers"]
    assert [f.measured for f in weak] == [f.measured for f in claims["found"]["solvers"]]
    assert list(weak["closes"].models) == ["seed 0", "seed 1", "seed 2"]


def test_a_claim_whose_tables_are_not_given_leaves_the_others_as_they_are(tables, claims):
    fewer = every_claim({name: tables[name] for name in ("cities", "temporal")}, BOOK)["found"]
    assert fewer["shapes", "world"].measured == claims["found"]["shapes", "world"].measured
    assert "`windows`" in fewer["shapes", "windowed_circle"].measured
