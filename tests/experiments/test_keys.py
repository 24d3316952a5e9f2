"""A unit's key follows all that can move a number, and nothing else."""

from pathlib import Path

import pytest

from shapehappens.experiments.studies import Cells, study_in
from shapehappens.store import Store

CELL = '''
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import shapehappens as sh
from shapehappens.experiments import study
from shapehappens.experiments.catalogue import GPT2, SMALL

LIMIT, UNUSED, FLOOR = 5, 6, 0
SHAPES = {"ring": sh.shapes.Circular(12)}
WEIGHTS = np.array([1.5, 2.5])


@dataclass
class Scale:
    factor: int = 2

    def of(self, x):
        return self.factor * x


def countdown(n, step=1):
    """Count down."""
    return [] if n < 0 else [f"{n:>{LIMIT}}!", *countdown(n - step)]  # a comment


rounded = partial(round, ndigits=3)


@study
def example(model, n, seed=0):
    rows = [{"text": text, "x": rounded(Scale().of(WEIGHTS.sum()))} for text in countdown(n)]
    return {"t": pd.DataFrame(rows).query("x > @FLOOR").assign(shapes=len(SHAPES))}


example.over(model=[SMALL], n=3)
'''


def folder(cell):
    (unit,) = study_in(Cells((), (cell,), "{}"), "example").units(Store(Path("absent")))
    return unit.path.as_posix()


def test_the_key_is_the_same_on_every_python():
    """This is what 3.11, 3.12 and 3.13 give. If it moves, every stored unit is orphaned."""
    assert folder(CELL) == "example/SmolLM2-135M-Instruct-a27e5d1b1791"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("n=3", "n=4"),
        ("seed=0", "seed=1"),
        ("[SMALL]", "[type(SMALL)(SMALL.name, GPT2.revision)]"),
        ("WEIGHTS.sum()", "WEIGHTS.max()"),
        ("n < 0", "n <= 0"),
        ("step=1", "step=2"),
        ("}}!", "}}?"),
        ("5, 6, 0", "4, 6, 0"),
        ("5, 6, 0", "5, 6, 1"),
        ("Circular(12)", "Circular(7)"),
        ("2.5]", "2.6]"),
        ("int = 2", "int = 3"),
        ("factor * x", "factor + x"),
        ("ndigits=3", "ndigits=2"),
    ],
)
def test_an_edit_that_could_move_a_number_changes_the_key(old, new):
    assert old in CELL and folder(CELL.replace(old, new)) != folder(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# a comment", "# another"),
        ('"""Count down."""', ""),
        ("\n\n@study", "\n\n\n\ndef unused():\n    pass\n@study"),
        ("5, 6, 0", "5, 7, 0"),
        ('{"t": pd', "{\n        't':  pd"),
        ("n=3)", "n=3, seed=0)"),
    ],
)
def test_any_other_edit_keeps_it(old, new):
    assert old in CELL and folder(CELL.replace(old, new)) == folder(CELL)


def test_what_has_no_lasting_description_is_refused():
    with pytest.raises(ValueError, match="Make it inside the study"):
        folder(CELL.replace("5, 6, 0", "object(), 6, 0"))
