"""The activations of the table's rows, recorded or read from a file."""

from pathlib import Path

import numpy as np
import pandas as pd

from shapehappens.data.saved import is_recording, read_activations
from shapehappens.data.sheets import clean
from shapehappens.data.table import name_rows
from shapehappens.models.recording import Recording

from ..outputs import Facts
from .options import Options

UNTRAINED = "untrained"


def states_of(
    options: Options,
    table: pd.DataFrame,
    rows: np.ndarray,
    prompts: pd.DataFrame | None,
    facts: Facts,
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the activations of some `rows` of the table, and those of the baseline, if any."""
    read_at = f"at the last token of {options.site or 'each prompt'}"
    saved = options.activations
    facts.tell("Activations", saved.name if saved else f"{options.model}, {read_at}")
    if options.baseline:
        facts.tell("Baseline", Path(options.baseline).name)

    def read(path: Path) -> np.ndarray:
        states = _saved(path, options, table)
        return states if len(rows) == len(table) else states[rows]

    def recorded(name: str | None, untrained: bool = False) -> np.ndarray:
        from shapehappens.models.load import load_model
        from shapehappens.models.record import record

        assert name and prompts is not None
        model, tokenizer = load_model(name, device=options.device, untrained=untrained)
        site = "site" if options.site else "LP"
        named = prompts.iloc[rows].rename(index="in row {}".format)  # as errors will say
        return record(model, named, tokenizer=tokenizer, sites=[site])[site]

    # The baseline first, since a mistake in it should not cost the main recording.
    baseline = None
    if options.baseline_file:
        baseline = read(options.baseline_file)
    elif options.baseline:
        is_twin = options.baseline == UNTRAINED
        baseline = recorded(options.model if is_twin else options.baseline, is_twin)
    return read(saved) if saved else recorded(options.model), baseline


def _saved(path: Path, options: Options, table: pd.DataFrame) -> np.ndarray:
    tensor, index = options.tensor, table.index
    if is_recording(path):
        sites = Recording.load(path)
        name = tensor or (next(iter(sites)) if len(sites) == 1 else "")
        if name not in sites:
            raise ValueError(f"Choose a site of {path.name} with --tensor: {', '.join(sites)}.")
        states = sites[name]
        if sites.prompts is not None and len(states) == len(table):
            _check_order(path, sites.prompts, table, options)
    else:
        states = read_activations(path, tensor)
    if states.ndim not in (2, 3) or len(states) != len(index):
        raise ValueError(
            f"The table has {len(index)} rows, but the activations have shape "
            f"{list(states.shape)} in {path.name}. They must be [rows, d] or [rows, layers, d]."
        )
    if not np.can_cast(states.dtype, float, "same_kind"):
        raise ValueError(
            f"{path.name} holds {states.dtype}, not real numbers. Save it in float32: a .npy file "
            "cannot name a type such as bfloat16."
        )
    if wrong := [row for row, x in zip(index, states, strict=True) if not np.isfinite(x).all()]:
        raise ValueError(f"{path.name} holds NaN or infinity in {name_rows(wrong)} of the table.")
    return states


def _check_order(path: Path, recorded: pd.DataFrame, table: pd.DataFrame, options: Options) -> None:
    """Require the table's prompts, or else its labels, to be the recording's, row by row."""
    known = [clean(map(str, column)) for _, column in recorded.items()]
    for name in [options.text] if options.text else options.label:
        if clean(map(str, table[name])) not in known:
            raise ValueError(
                f"Column {name!r} does not match the rows that {path.name} was recorded from. "
                "Keep the table in that order, and name its column of prompts with --text."
            )
