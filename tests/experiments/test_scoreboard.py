"""The scoreboard's rules, and that a claim's figure stands wherever the book links to."""

import re

import nbformat
import numpy as np
import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from shapehappens.experiments import results
from shapehappens.experiments.claim import Finding
from shapehappens.experiments.runner.chapters import find_chapters
from shapehappens.experiments.runner.plan import experiments_of
from shapehappens.experiments.scoreboard import PARTS, scoreboard
from shapehappens.experiments.solver import claims
from shapehappens.profiles import PROFILES

BOOK = PROFILES["book"]


@pytest.fixture(scope="module")
def tables():
    return {name: results(name) for name in experiments_of(*find_chapters(["scoreboard"]))}


@pytest.fixture(scope="module")
def board(tables):
    return scoreboard(tables, BOOK)


def changed(tables, experiment, name, change):
    return tables | {experiment: tables[experiment] | {name: change(tables[experiment][name])}}


def said_by_section(path):
    """Return what a notebook's cells said, under the anchor of the heading before them."""
    sections, anchor = {}, ""
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "markdown" and (titles := re.findall(r"(?m)^#+ (.*)", cell.source)):
            anchor = default_slugify(titles[-1])
        said = (
            output.get("data", {}).get("text/markdown", "") for output in cell.get("outputs", ())
        )
        sections[anchor] = sections.get(anchor, "") + "".join(said)
    return sections


@pytest.mark.parametrize(
    ("passed", "cases", "control", "verdict"),
    [
        (9, 10, "", "holds"),
        (8, 10, "", "holds in part"),
        (1, 4, "A planted one is found", "not supported"),
        (1, 4, "", "not tested"),
        (0, 0, "A planted one is found", "not tested"),
    ],
)
def test_cases_become_a_verdict(passed, cases, control, verdict):
    assert Finding("", [], np.arange(cases) < passed, control).verdict == verdict


def test_the_scoreboard_covers_every_figure_and_table():
    def numbers(kind, *parts):
        sources = " ".join(claim.source for part in parts for claim in PARTS[part])
        lists = re.findall(rf"{kind} ([\d, ]+)", sources)
        return {int(number) for number in re.findall(r"\d+", " ".join(lists))}

    assert numbers(r"Fig\.", "Shapes", "Interventions") == set(range(1, 17))
    assert numbers("Tables?", "Shapes") == set(range(1, 8))
    assert numbers(r"Fig\.", "The poster") == {2, 3, 4}


def test_each_figure_stands_on_the_scoreboard_and_in_the_section_that_it_links_to(board, checkout):
    pages = {path.stem: said_by_section(path) for path in checkout.glob("notebooks/*.ipynb")}
    shown, front = ("".join(pages[name].values()) for name in ("14_scoreboard", "00_front"))
    figures = {}
    for prefix, rows in (("", board), ("solver_", board[board["solver_verdict"] != ""])):
        columns = [prefix + name for name in ("chapter", "section", "measured", "rule")]
        for chapter, section, measured, rule in rows[columns].to_numpy():
            link = f"{chapter}.ipynb#{section}"
            figures.setdefault(link, []).append(measured)
            assert rule and measured in pages[chapter][section]
            assert measured in shown and f"({link})" in shown
    assert (board["solver_verdict"] != "").sum() == len(claims.CLAIMS)
    headlines = re.findall(r"(?m)^\| \[.*?\]\((.*?)\) \| (.*)", front)
    assert len(headlines) > 5
    for link, answer in headlines:
        assert any(measured in answer for measured in figures[link])


@pytest.mark.parametrize("prefix", ["", "solver_"])
def test_a_null_result_has_its_smallest_effect_and_a_refutation_its_control(board, prefix):
    rows = board[board[prefix + "count"] != ""]
    nulls = rows[rows[prefix + "passed"] <= rows[prefix + "cases"] / 4]
    assert (nulls[prefix + "detectable"] != "").all()
    is_refuted = rows[prefix + "verdict"] == "not supported"
    assert is_refuted.equals(rows[prefix + "control"] != "")
    assert not rows[prefix + "measured"].str.contains(r"\bnan\b").any()


def test_a_rule_that_the_untrained_network_passes_is_no_test(tables, board):
    def flatter(rows):
        return rows.assign(km=rows["km"].where(rows["model"] != BOOK.control.label, 0))

    again = scoreboard(changed(tables, "cities", "errors", flatter), BOOK)
    assert [b.loc["world", "verdict"] for b in (board, again)] == ["holds", "not tested"]


def test_a_refutation_falls_with_its_positive_control(tables, board):
    blind = changed(tables, "sensitivity", "verdicts", lambda rows: rows.assign(verdict="none"))
    verdicts = [b.loc["hours", "verdict"] for b in (board, scoreboard(blind, BOOK))]
    assert verdicts == ["not supported", "not tested"]


def test_solvers_that_only_guess_give_no_evidence(tables):
    for experiment in ("teaching", "periods", "durations", "hours"):
        tables = changed(tables, experiment, "exam", lambda rows: rows.assign(low=0.3))
    assert set(scoreboard(tables, BOOK)["solver_verdict"]) == {"", "not tested"}


def test_a_weak_seed_counts_like_the_others(tables, board):
    def marks(rows):
        return rows.assign(low=np.where(rows["solver"] == "seed 0", 0.3, rows["low"]))

    weak = scoreboard(changed(tables, "teaching", "exam", marks), BOOK)
    assert weak.equals(board) and board.loc["closes", "solver_models"] == "seed 0, seed 1, seed 2"


def test_a_claim_whose_tables_are_not_given_leaves_the_others_as_they_are(tables, board):
    names = """calibration temporal scale cues cities composition interventions fullness subspaces
    finetuning pretraining""".split()
    fewer = scoreboard({name: tables[name] for name in names}, BOOK)
    assert fewer.index.equals(board.index) and fewer.loc["world"].equals(board.loc["world"])
    assert "`windows`" in fewer.loc["windowed_circle", "measured"]
