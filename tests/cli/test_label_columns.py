from pathlib import Path

import pandas as pd
import pytest

from shapehappens.cli.discover.columns import label_columns
from shapehappens.cli.discover.options import Options
from shapehappens.cli.outputs import Facts


@pytest.mark.parametrize(
    ("cells", "format"), [(["45322", "45323"], "serial"), (["20240131", "20240201"], "%Y%m%d")]
)
def test_numbers_under_a_heading_of_dates_need_a_word(cells, format):
    def read(heading, **given):
        options = Options(Path("in.csv"), [heading], Path(), activations=Path("x.npy"), **given)
        return label_columns(pd.DataFrame({heading: cells}), options, Facts())

    with pytest.raises(ValueError, match=f"may be dates. Pass --label-format {format}"):
        read("Start_date")
    assert "= 31 Jan 2024" in read("Start_date", label_format=[format]).as_read()
    assert read("Start_date", decimal=".").kind == "number"
    assert format != "serial" or read("updates").kind == "number"
