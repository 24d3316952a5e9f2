"""``shapehappens discover --causal``: whether the model uses the shape that was found."""

import numpy as np
import pandas as pd

from shapehappens.causal.run import causal_test
from shapehappens.causal.verdict import CausalResult
from shapehappens.inference.discover import Discovery
from shapehappens.plots.report import Section

from .options import Options

MOST_PROMPTS = 400  # half of them are run some thirty times
_TERMS = {
    "layer": "The layer whose activations were edited.",
    "edit": "Noise moves the activations at random within the shape's directions, and ablation "
    "moves them to its centre. Steering puts in what the shape predicts for another value, which "
    "is held out if the shape was fitted without it.",
    "control": "What the edit followed: the shape, or a control. Noise and ablation have one "
    "length under all of them.",
    "accuracy": "How often the intended answer came first: the right one, or under steering that "
    "of the other value.",
    "log_probability": "The logarithm of the intended answer's probability.",
    "gap": "The log-probability under the shape's edit less that under this control.",
    "gap_low": "The start of the gap's 95% interval.",
    "gap_high": "The end of the gap's 95% interval.",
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
