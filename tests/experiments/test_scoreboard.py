"""Each rule gives each of its three answers, on stored tables that are altered to deserve it."""

import re
from dataclasses import replace

import pytest

from shapehappens.experiments import results
from shapehappens.experiments.catalogue import OLMO
from shapehappens.experiments.published import OPEN_CLASSES, REPORTED
from shapehappens.experiments.scoreboard import CLAIMS, scoreboard
from shapehappens.profiles import PROFILES

BOOK = PROFILES["book"]
YES, NO, UNSURE = "Yes", "No", "Cannot tell"

ALL = "index == index"
TWIN, ADDED = "model.str.contains('untrained')", "model.str.endswith('circle')"
COUNTS = "model == 'word counts'"
OWN = f"not ({TWIN} or {ADDED} or {COUNTS})"
PAPERS_SHAPE = (
    "(" + " or ".join(f"task == '{t}' and shape == '{s}'" for t, s in REPORTED.items()) + ")"
)
PAPERS_NOISE, IN_THE_PLANE = "kind == 'SMDS'", "kind.str.endswith('own plane')"
ONE_BAD_SEED = "seed == 0 and order.str.match('length|gulpease')"
CONTENT = f"group in {OPEN_CLASSES}"


def put(table, rows, **values):
    return table, rows, values


def circle(own, twin="cluster", added="circular"):
    said = {OWN: own, TWIN: twin, ADDED: added}
    return [put("verdicts", rows, verdict=verdict) for rows, verdict in said.items()]


def scores(*pairs, column="score"):
    """Set a column to 1 in every row, and then to a value in some."""
    level = put("scores", ALL, score=1, shuffled=1, score_std=0.1)
    return [level, *(put("scores", rows, **{column: value}) for rows, value in pairs)]


def costs(rows="kind == ''"):
    return [put("runs", ALL, correct=1), put("runs", rows, correct=0)]


def reached(*edits):
    """Have every prompt follow these edits, and no other."""
    never = put("runs", ALL, intended=0, **{"the model": 1})
    return [never, put("runs", f"edit in {edits}", **{"the model": 0})]


def bent(*readings):
    flat = put("bends", ALL, bend=0.0, p=0.5)
    return [flat, *(put("bends", rows, bend=0.2, p=0.001) for rows in readings)]


def evenness(content):
    columns = {"full": "isoscore", "equal": "value"}
    return [
        put(table, rows, **{column: value})
        for table, column in columns.items()
        for rows, value in {ALL: 0.1, CONTENT: content}.items()
    ]


def left(true, shuffled):
    runs = {"task == 'gaze'": true, "task == 'shuffled gaze'": shuffled}
    return [put("layers", rows, linear_id=value) for rows, value in runs.items()]


def sorted_runs(isoscore, narrow=0.05, uniform=0.12):
    controls = {"random": 0.12, "narrow ending": narrow, "batches of one length": uniform}
    orders = {ALL: isoscore} | {f"order == '{name}'": value for name, value in controls.items()}
    return [put("checkpoints", rows, isoscore=value) for rows, value in orders.items()]


def unseen(own):
    return [put("layers", ALL, held_out=2), put("layers", OWN, held_out=own)]


LOG, SPHERE, WHOLE = "shape == 'log_linear'", "shape == 'sphere'", "reading == 'whole prompt'"
CASES = [
    *(
        case
        for claim in ("dates", "hours")
        for case in [
            (claim, [*scores((OWN, 3)), *circle("circular")], YES, YES),
            (claim, [*scores((ADDED, 3)), *circle("curve")], NO, NO),
            (claim, [*scores(), *circle("curve", added="ordered")], UNSURE, UNSURE),
            (claim, [*scores((OWN, 3)), *circle("ordered")], YES, UNSURE),
            (claim, [*scores((OWN, 3)), *circle("circular", twin="circular")], YES, NO),
        ]
    ),
    ("lengths", [*scores((LOG, 3)), *unseen(4)], YES, YES),
    ("lengths", [*scores((LOG, 0)), *unseen(1)], NO, NO),
    ("lengths", [*scores(), *unseen(2)], UNSURE, UNSURE),
    ("scores", scores((OWN, 3)), YES, YES),
    ("scores", scores((OWN, 0)), NO, NO),
    ("scores", scores(), UNSURE, UNSURE),
    ("scores", scores((OWN, 3), (COUNTS, 4)), YES, NO),
    (
        "winners",
        scores((f"{PAPERS_SHAPE} and {OWN}", 3), (f"{PAPERS_SHAPE} and {COUNTS}", 0)),
        YES,
        YES,
    ),
    ("winners", scores((PAPERS_SHAPE, 3)), YES, NO),
    ("winners", scores((PAPERS_SHAPE, 0)), NO, UNSURE),
    ("winners", scores((PAPERS_SHAPE, 0.95)), UNSURE, UNSURE),
    ("clusters", scores((WHOLE, 7)), YES, YES),
    ("clusters", scores((WHOLE, 7), ("task == 'date_season'", 7)), YES, NO),
    ("clusters", scores(("task == 'date_season'", 7)), YES, UNSURE),
    ("clusters", scores((ALL, 0)), NO, UNSURE),
    ("clusters", scores(), UNSURE, UNSURE),
    ("questions", bent(f"reading == 'LP' and {OWN}"), YES, YES),
    ("questions", bent("reading == 'LP'"), YES, NO),
    ("questions", bent("reading.str.endswith('planted')"), NO, NO),
    ("questions", bent(), UNSURE, UNSURE),
    ("questions", [*bent(ALL), put("bends", "reading == 'LP'", p=0.05)], UNSURE, UNSURE),
    ("questions", [*bent(OWN), put("accuracy", ALL, above_chance=False)], UNSURE, UNSURE),
    ("noise", costs(PAPERS_NOISE), YES, YES),
    ("noise", costs(f"{PAPERS_NOISE} or kind == 'random, as long' or {IN_THE_PLANE}"), YES, UNSURE),
    ("noise", costs(IN_THE_PLANE), NO, NO),
    ("noise", costs(), UNSURE, UNSURE),
    ("noise", [*costs(PAPERS_NOISE), put("clean", ALL, above_chance=False)], UNSURE, UNSURE),
    ("turning", reached("the ring"), YES, YES),
    ("turning", reached("the ring", "a shuffled calendar"), YES, UNSURE),
    ("turning", reached("the whole month"), NO, NO),
    ("turning", reached("no edit"), UNSURE, UNSURE),
    ("turning", [*reached("the ring"), put("clean", ALL, above_chance=False)], UNSURE, UNSURE),
    ("cities", scores((SPHERE, 2)), YES, YES),
    ("cities", scores((SPHERE, 0)), NO, NO),
    ("cities", scores((SPHERE, 0.95)), UNSURE, UNSURE),
    ("word_classes", evenness(0.2), YES, YES),
    ("word_classes", evenness(0.05), NO, NO),
    ("word_classes", evenness(0.1), UNSURE, UNSURE),
    ("gaze", left(50, 500), YES, YES),
    ("gaze", left(50, 40), YES, NO),
    ("gaze", left(500, 500), NO, UNSURE),
    ("gaze", [*left(500, 500), put("scores", ALL, low=-0.1)], UNSURE, UNSURE),
    ("curricula", sorted_runs(0.04), YES, YES),
    ("curricula", sorted_runs(0.04, narrow=0.02, uniform=0.04), YES, NO),
    ("curricula", sorted_runs(0.2), NO, NO),
    ("curricula", sorted_runs(0.12), NO, NO),
    ("curricula", sorted_runs(0.12, narrow=0.11), UNSURE, UNSURE),
    (
        "curricula",
        [*sorted_runs(0.12), put("checkpoints", ONE_BAD_SEED, isoscore=0.04)],
        UNSURE,
        UNSURE,
    ),
]


@pytest.fixture(scope="module")
def stored():
    return {name: results(claim.study, where=claim.where) for name, claim in CLAIMS.items()}


def words(claim, changes, stored, settings=BOOK):
    tables = {name: table.copy() for name, table in stored[claim].items()}
    for table, rows, values in changes:
        tables[table].loc[tables[table].query(rows).index, list(values)] = list(values.values())
    return [answer.word for answer in CLAIMS[claim].rule(tables, settings)]


@pytest.mark.parametrize(("claim", "changes", "reproduces", "survives"), CASES)
def test_an_answer_follows_its_tables(claim, changes, reproduces, survives, stored):
    assert words(claim, changes, stored) == [reproduces, survives]


def test_those_cases_have_every_answer_to_both_questions_of_every_claim():
    for question in (2, 3):
        tried = {(case[0], case[question]) for case in CASES}
        assert tried == {(claim, word) for claim in CLAIMS for word in (YES, NO, UNSURE)}


def test_with_a_model_of_ones_own_the_answer_is_about_that_model(stored):
    only_olmo = costs(f"{IN_THE_PLANE} or {PAPERS_NOISE} and model == '{OLMO.label}'")
    assert words("noise", only_olmo, stored)[1] == NO
    assert words("noise", only_olmo, stored, replace(BOOK, own=OLMO))[1] == YES


def test_every_answer_has_its_figures_and_is_short():
    figures = [answer.figures for answers in scoreboard().values() for answer in answers]
    assert not [text for text in figures if re.search(r"\bnan\b|Not run", text)]
    assert max(map(len, figures)) < 200


def test_a_claim_that_was_not_run_leaves_the_others_as_they_are(tmp_path):
    (tmp_path / "corpus.txt").write_text("A corpus that no run has seen.")
    board, usual = scoreboard(corpus=str(tmp_path / "corpus.txt")), scoreboard()
    assert [name for name in CLAIMS if board[name] != usual[name]] == ["curricula"]
    assert "shapehappens run pretraining" in board["curricula"][1].figures
