"""Run a BERT-like encoder on a training batch without paying for padding.

A batch's sentences are fixed by the curriculum, so they cannot be sorted by length, and padding
would double the work. Several share a row instead, each attending to itself alone.
"""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import torch

BERT_LIKE = ("bert", "roberta", "xlm-roberta", "distilbert")  # each is tested against a plain pass
TOKENS_PER_ROW = 128


def sent(values: torch.Tensor, encoder: Any) -> torch.Tensor:
    """Copy to the encoder's device, without waiting for a GPU to finish what it was given."""
    return values.to(encoder.device, non_blocking=encoder.device.type == "cuda")


def unpadded(
    model: Any,
    sentences: Sequence[torch.Tensor],
    embed: Callable[[torch.Tensor], torch.Tensor] | None = None,
    at: torch.Tensor | slice = slice(None),
) -> torch.Tensor:
    """Return a row for each token of the sentences, laid end to end, or only `at` some places.

    A bare encoder gives its last layer, and one with a head its logits.
    """
    encoder = model.base_model.base_model  # from under a head, or an adapter
    lengths = [len(sentence) for sentence in sentences]
    filled = [0] * min(len(lengths), ceil(sum(lengths) / TOKENS_PER_ROW))
    places = {}
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        row = filled.index(min(filled))
        places[index] = (row, filled[row])
        filled[row] += lengths[index]
    owner = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths))
    position = torch.cat([torch.arange(length) for length in lengths])
    rows, starts = torch.tensor([places[index] for index in range(len(lengths))])[owner].T
    columns = starts + position

    def laid(values: torch.Tensor, blank: int) -> torch.Tensor:
        grid = torch.full((len(filled), max(filled)), blank)
        return sent(grid.index_put((rows, columns), values), encoder)

    def keep_wanted(_: Any, __: Any, output: Any) -> None:
        wanted = sent(rows[at], encoder), sent(columns[at], encoder)
        output.last_hidden_state = output.last_hidden_state[wanted]

    owners = laid(owner, -1)
    apart = owners[:, None, :, None] != owners[:, None, None, :]
    first_position = getattr(encoder.embeddings, "padding_idx", -1) + 1  # 2 in RoBERTa
    embed = embed or encoder.get_input_embeddings()
    with encoder.register_forward_hook(keep_wanted):
        output = model(
            inputs_embeds=embed(laid(torch.cat([*sentences]), 0)),
            position_ids=laid(position, 0) + first_position,
            token_type_ids=torch.zeros_like(owners),
            attention_mask=apart.to(encoder.dtype) * torch.finfo(encoder.dtype).min,
        )
    found: torch.Tensor = output[0]
    return found
