"""Score a model's choice among the possible answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from .tokens import Encoded


def among_choices(prompt: Encoded, logits: torch.Tensor) -> np.ndarray:
    """Return the probability of each of a prompt's choices, were there no other token."""
    return logits[prompt.choices].softmax(0).numpy()


def forced_choices(
    table: pd.DataFrame, encoded: Sequence[Encoded], probabilities: dict[int, np.ndarray]
) -> pd.DataFrame:
    """Return the table of answers, from each row's probabilities among its choices."""
    rows = []
    for row, (choices, answer) in enumerate(zip(table["choices"], table["answer"], strict=True)):
        predicted = choices[probabilities[row].argmax()]
        # Choices that start with the same token cannot be told apart by it.
        distinct = len(set(encoded[row].choices)) == len(choices)
        rows.append(
            {
                "predicted": predicted if distinct else None,
                "correct": float(predicted == answer) if distinct else np.nan,
                "probability": probabilities[row][list(choices).index(answer)]
                if distinct
                else np.nan,
                "chance": 1 / len(choices),
            }
        )
    return pd.DataFrame(rows)
