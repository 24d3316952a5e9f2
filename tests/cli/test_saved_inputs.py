"""Tables, lists and activations as other programs save them."""

import datetime as dt
from pathlib import Path

import ml_dtypes
import numpy as np
import openpyxl
import pandas as pd
import pytest
from safetensors.numpy import save_file

import shapehappens as sh
from shapehappens.data.table import read_table
from shapehappens.data.words import read_words

MONTHS = np.arange(48) // 4
TABLE = pd.DataFrame({"prompt": [f"Row {row}" for row in range(48)], "y": MONTHS})


@pytest.fixture
def states(rng):
    return sh.plant("circular", MONTHS, 20, 0.05, rng).astype(np.float32)


@pytest.mark.parametrize("text", ["", "--text prompt"])
def test_a_table_that_was_sorted_after_its_recording_is_refused(text, run, states):
    prompts = TABLE.rename(columns={"prompt": "text"})
    sh.Recording({"LP": states[:, None]}, prompts=prompts).save("x.safetensors")
    command = f"discover in.csv --activations x.safetensors --label y {text} --out out"
    TABLE.to_csv("in.csv")
    assert run(command).startswith("The shape is circular")
    TABLE.sort_values("prompt").to_csv("in.csv")
    assert "does not match the rows that x.safetensors was recorded from" in run(command)


@pytest.mark.parametrize("file", ["x.npy", "x.safetensors"])
def test_a_type_that_cannot_be_read_is_named(file, run, states):
    TABLE.to_csv("in.csv")
    np.save("x.npy", states.astype(ml_dtypes.bfloat16))
    save_file({"x": states.astype(ml_dtypes.float8_e4m3fn)}, "x.safetensors")
    assert "Save it in float32" in run(f"discover in.csv --activations {file} --label y --out out")


def test_days_in_eight_figures_are_not_taken_for_numbers(run, states):
    days = pd.date_range("2023-12-01", periods=48).strftime("%Y%m%d")
    np.save("x.npy", states)
    pd.DataFrame({"when": days, "id": MONTHS + 20231225}).to_csv("in.csv")
    command = "discover in.csv --activations x.npy --out out --label"
    assert "--label-format %Y%m%d" in run(f"{command} when")
    assert "may be dates" not in run(f"{command} id")


@pytest.mark.parametrize(
    ("value", "format", "read"),
    [
        ("One line,_x000D_\nand another", "General", "One line,\nand another"),
        (2 / 24, "[h]:mm", "2"),
        (47.5 / 24, "[h]:mm:ss", "47.5"),
        (dt.time(2, 30), "h:mm", "02:30:00"),
        (dt.date(2024, 5, 9), "[$-409]dddd;@", "Thursday"),
        (dt.date(2024, 5, 9), "mmm", "May"),
        (dt.date(2024, 5, 9), "dddd, mmmm d, yyyy", "2024-05-09 00:00:00"),
    ],
)
def test_a_cell_means_what_excel_shows(value, format, read, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "y", value
    book.active["A2"].number_format = format
    book.save(tmp_path / "in.xlsx")
    assert read_table(tmp_path / "in.xlsx", ["y"])["y"].item() == read


@pytest.mark.parametrize("text", ["| word |\n| :--- |\n| May |", "```csv\nword\nMay\n```"])
@pytest.mark.parametrize("column", [None, "word"])
def test_a_markdown_table_is_named(text, column, run):
    Path("in.md").write_text(text)
    with pytest.raises(ValueError, match="Markdown"):
        read_words(Path("in.md"), column)


@pytest.mark.parametrize("text", ["- May\n- June", "1. May\n2. June", "# Months\nMay"])
def test_a_markdown_list_is_named(text, run):
    Path("in.txt").write_text(text)
    with pytest.raises(ValueError, match=r"Line 1 .* Markdown"):
        read_words(Path("in.txt"))
    Path("in.txt").write_text("-1\n1.5\n#1\n*")
    assert read_words(Path("in.txt")) == ["-1", "1.5", "#1", "*"]
