import pytest

CHAPTER = """# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% tags=["parameters"]
profile = "book"
n = 4

# %% tags=["study"]
import pandas as pd

from shapehappens.experiments import results, study

START = 0


def numbers(n):
    return range(START, n)


@study
def powers(power, n):
    return {"sums": pd.DataFrame({"total": [sum(k**power for k in numbers(n))]})}


powers.over(power=[2, 3], n=n)

# %%
print("live", powers(1, 3)["sums"]["total"].item())

# %%
print("stored", *results("powers", profile, n=n)["sums"]["total"])
"""


@pytest.fixture
def study_book(tmp_path, monkeypatch):
    """The source of a book's only chapter, which sums the squares and the cubes below n."""
    for folder in ("notebooks", "shapehappens"):
        (tmp_path / folder).mkdir()
    (tmp_path / "_toc.yml").touch()
    (tmp_path / "notebooks/01_sums.py").write_text(CHAPTER)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "notebooks/01_sums.py"
