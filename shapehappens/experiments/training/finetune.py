"""Fine-tune a BERT-like encoder under a linear head, on words or on sentences."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from shapehappens.models.hooks import evaluating
from shapehappens.models.vectors import tokens_of

from .loop import seeded, train
from .schedule import Schedule
from .unpadded import BERT_LIKE, sent, unpadded


class _Examples:
    """Each sentence's tokens, which of them the head reads, and the targets of those."""

    def __init__(self, tokenizer: Any, table: pd.DataFrame) -> None:
        tokens = tokenizer(list(table["text"]), return_offsets_mapping=True)
        self.ids = [torch.tensor(ids) for ids in tokens["input_ids"]]
        self.read: list[np.ndarray] = [np.array([0])] * len(table)  # a sentence is read at <s>
        self.targets = [np.array(targets) for targets in table["targets"]]
        for row, spans in enumerate(table.get("spans", ())):
            inside = tokens_of(tokens["offset_mapping"][row], spans)
            self.read[row] = inside.argmax(axis=1)[inside.any(axis=1)]
            self.targets[row] = self.targets[row][inside.any(axis=1)]
        self.rivals = None
        if "rival" in table:
            self.rivals = _Examples(tokenizer, table[["targets"]].assign(text=table["rival"]))

    def tokens(self) -> torch.Tensor:
        return torch.cat([*self.ids, *(self.rivals.ids if self.rivals else ())])


class _WithHead(torch.nn.Module):
    """An encoder and its head, with only those word embeddings open that the text uses.

    The others would get no gradient, and in XLM-R they are two thirds of the optimiser's work.
    """

    def __init__(self, encoder: Any, used: torch.Tensor, outputs: int) -> None:
        super().__init__()
        encoder.requires_grad_(True)  # an adapter's base comes frozen
        table = encoder.get_input_embeddings().requires_grad_(False)
        self.encoder, self.used = encoder, used.to(encoder.device)
        self.words = torch.nn.Parameter(table.weight[self.used])
        self.head = torch.nn.Linear(encoder.config.hidden_size, outputs)
        torch.nn.init.normal_(self.head.weight, std=encoder.config.initializer_range)
        torch.nn.init.zeros_(self.head.bias)
        self.head.to(encoder.device)
        self.dropout = torch.nn.Dropout(encoder.embeddings.dropout.p)

    def forward(self, examples: _Examples, rows: np.ndarray) -> Any:
        if examples.rivals:
            vectors = self._means(examples, rows) - self._means(examples.rivals, rows)
        else:
            read = (sent(torch.from_numpy(examples.read[row]), self.encoder) for row in rows)
            pairs = zip(self._states(examples, rows), read, strict=True)
            vectors = torch.cat([states[at] for states, at in pairs])
        return self.head(self.dropout(vectors))

    def _states(self, examples: _Examples, rows: np.ndarray) -> tuple[torch.Tensor, ...]:
        sentences = [examples.ids[row] for row in rows]
        return torch.split(unpadded(self.encoder, sentences, self._embed), [*map(len, sentences)])

    def _means(self, examples: _Examples, rows: np.ndarray) -> torch.Tensor:
        return torch.stack([states.mean(dim=0) for states in self._states(examples, rows)])

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(torch.searchsorted(self.used, ids), self.words)

    def write_back(self) -> None:
        """Give the encoder its trained word embeddings."""
        table = self.encoder.get_input_embeddings().requires_grad_(True)
        table.weight.data[self.used] = self.words.data


def finetune(
    encoder: Any,
    tokenizer: Any,
    seen: pd.DataFrame,
    held_out: pd.DataFrame,
    schedule: Schedule,
) -> tuple[np.ndarray, np.ndarray]:
    """Train the encoder in place, and return the held-out targets and its predictions of them.

    The tables are those of `corpora.labelled`. A word is read at its first token. Targets
    that are names are classes, under cross-entropy; lists of numbers are under squared error.
    A pair is read as the difference of its sentences' mean tokens: at <s> they hardly differ.
    """
    if encoder.config.model_type not in BERT_LIKE:
        raise ValueError(
            f"Cannot fine-tune a {encoder.config.model_type} model. "
            f"Use one of: {', '.join(BERT_LIKE)}."
        )
    training, testing = _Examples(tokenizer, seen), _Examples(tokenizer, held_out)
    targets = np.concatenate(training.targets)
    classes = np.unique(targets) if targets.ndim == 1 else None
    used = torch.cat([training.tokens(), testing.tokens()]).unique()
    with seeded(schedule.seed):
        network = _WithHead(encoder, used, targets.shape[1] if classes is None else len(classes))

    def loss_of(rows: np.ndarray) -> torch.Tensor:
        outputs = network(training, rows).float()
        wanted = np.concatenate([training.targets[row] for row in rows])
        if classes is None:
            return torch.nn.functional.mse_loss(
                outputs, sent(torch.from_numpy(wanted).float(), encoder)
            )
        codes = torch.from_numpy(np.searchsorted(classes, wanted))
        return torch.nn.functional.cross_entropy(outputs, sent(codes, encoder))

    train(network, loss_of, len(seen), schedule, shuffle=True)
    network.write_back()
    batches = np.array_split(np.arange(len(held_out)), schedule.steps_per_epoch(len(held_out)))
    with evaluating(network):
        outputs = torch.cat([network(testing, rows) for rows in batches]).cpu().numpy()
    predicted = outputs if classes is None else classes[outputs.argmax(axis=1)]
    return np.concatenate(testing.targets), predicted
