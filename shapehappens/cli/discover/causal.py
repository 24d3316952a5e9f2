"""``shapehappens discover --causal``: whether the model uses the shape that was found."""

import numpy as np
import pandas as pd

from shapehappens.causal.run import causal_test
from shapehappens.causal.verdict import CausalResult
from shapehappens.inference.discover import Discovery
from shapehappens.plots.report import Section

from .options import Options

MOST_PROMPTS = 400  # enough for each value's mean state
_TERMS = {
    "layer": "The layer whose activations were edited.",
    "control": "What was moved to the farthest value: the shape's part of the activations, the "
    "same under shuffled orders, or all that tells the values apart.",
    "gain": "What that value's answer gained on the prompt's own, in log-probability.",
    "gain_low": "The start of the gain's 95% interval.",
    "gain_high": "The end of the gain's 95% interval.",
    "accuracy": "How often that value's answer came first.",
}


def causal_sections(found: Discovery, prompts: pd.DataFrame, options: Options) -> list[Section]:
    """Run the test, print its verdict after the shape's, and return its part of the report."""
    used = _test(found, prompts, options)
    print(f"{found.verdict} Causal test: {used}", flush=True)
    return [
        Section(
            "Does the model use the shape?",
            str(used),
            chart=None if np.isnan(used.accuracy) else used.plot(),
            table=None if used.table.empty else used.table.reindex(columns=list(_TERMS)),
            terms=_TERMS,
        )
    ]


def _test(found: Discovery, prompts: pd.DataFrame, options: Options) -> CausalResult:
    shape = found.shapes.get(found.nearest or "")
    if shape is None or found.best in (None, "cluster"):
        return CausalResult("not tested", "No ordered shape was found.", np.nan, np.nan)
    some = prompts.sample(min(len(prompts), MOST_PROMPTS), random_state=0)
    site = "site" if options.site else "LP"
    try:
        return causal_test(options.model, some, shape, site=site, device=options.device)
    except (ValueError, FloatingPointError) as error:  # the rest of the report still stands
        return CausalResult("not tested", str(error), np.nan, np.nan)
