"""Score a model's choice among the possible answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .tokens import Encoded


def forced_choices(
    encoded: Sequence[Encoded], scores: Sequence[np.ndarray], index: pd.Index
) -> pd.DataFrame:
    """Return the table of answers, from the log-probability of each row's choices."""
    return pd.DataFrame(list(map(_forced_choice, encoded, scores)), index)


def _forced_choice(prompt: Encoded, scores: np.ndarray) -> dict[str, Any]:
    choices, replies = list(prompt.replies), list(prompt.replies.values())
    shares = np.exp(scores - scores.max())
    # "1" is written on the way to "12", so what goes on to the longer choice is not its own.
    longest_first = sorted(range(len(replies)), key=lambda at: -len(replies[at]))
    if len(replies[longest_first[0]]) > 1:
        for rank, at in enumerate(longest_first):
            size = len(replies[at])
            longer = [
                other for other in longest_first[:rank] if replies[other][:size] == replies[at]
            ]
            shares[at] = max(shares[at] - shares[longer].sum(), 0)
    best, right = shares.argmax(), choices.index(prompt.right)
    return {
        "predicted": choices[best],
        "correct": float(best == right),
        "probability": shares[right] / shares.sum(),
        "coverage": shares.sum() * np.exp(scores.max()),
        "chance": 1 / len(choices),
        "log_probability": scores[right],
        "log_probabilities": dict(zip(map(str, choices), scores.tolist(), strict=True)),
    }
