"""The settings of a training run. Importing this does not import torch."""

from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Schedule:
    """AdamW, with a learning rate that rises in a line and falls in a line to 0.

    Attributes
    ----------
    warmup
        The share of the steps over which the rate rises.
    seed
        Decides new weights, dropout, masks, and the order of the sentences if they are shuffled.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.01
    warmup: float = 0.05
    seed: int = 0

    def steps_per_epoch(self, sentences: int) -> int:
        """Count the batches in one pass."""
        return ceil(sentences / self.batch_size)

    def rate(self, step: int, steps: int) -> float:
        """Return the learning rate at a step, counted from 0."""
        rising = ceil(self.warmup * steps)
        return self.learning_rate * min(
            (step + 1) / max(rising, 1), (steps - step) / max(steps - rising, 1), 1
        )


@dataclass(frozen=True)
class Architecture:
    """The size of a BERT. Heads are 64 wide, and the feed-forward layers four times `width`."""

    layers: int
    width: int
    vocabulary: int
    dropout: float = 0.1
