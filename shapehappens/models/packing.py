"""Let sequences that begin alike share the forward pass over their common tokens.

In a causal model a token's state depends only on the tokens before it. Prompts with one context
and different cues therefore form a tree, as do a prompt's answers. A tree fits in one row of a
batch: each token keeps its own position and attends to its ancestors alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from .anatomy import is_causal, text_network
from .tokens import common_start

MOST_TOKENS_PER_TREE = 256
_PLAIN_LAYERS = {"full_attention", "sliding_attention"}


class Request(NamedTuple):
    """What is wanted of a forward pass over one sequence of tokens.

    Attributes
    ----------
    ids
        The tokens.
    positions
        The tokens whose states are kept.
    predicts
        The token whose prediction is wanted, if any.
    scored
        The next tokens whose log-probabilities are kept there. With none, all the logits are.
    edit
        The row of the edits that this sequence is to get, and the tokens that get it.
    """

    ids: list[int]
    positions: Sequence[int] = ()
    predicts: int | None = None
    scored: Sequence[int] = ()
    edit: tuple[int, tuple[int, ...]] | None = None


@dataclass
class Tree:
    """Tokens, and for each request (by its number) the path that it takes through them.

    The first `past` tokens come before all that is read or edited, and are run only once.
    """

    ids: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)
    past: int = 0

    @property
    def cost(self) -> int:
        """Its share of a batch, in tokens. A past is not run again, but it does take memory."""
        return max(len(self.ids) - self.past, len(self.ids) // 4)


def has_plain_attention(model: Any, longest: int) -> bool:
    """Tell whether a model takes positions and a mask of ours, which knows of no sliding window.

    With LongRoPE a token's state depends on how many follow it, so no past can be run ahead.
    """
    network, config = text_network(model), model.config.get_text_config()
    return bool(
        is_causal(model.config)
        and getattr(network, "_supports_attention_backend", False)
        and not any(isinstance(part, torch.nn.Conv1d) for part in network.modules())  # as in Mamba
        and set(getattr(config, "layer_types", None) or ()) <= _PLAIN_LAYERS
        and config._attn_implementation in ("sdpa", "eager")
        and longest <= (getattr(config, "sliding_window", None) or longest)
        and "longrope" not in str(getattr(config, "rope_parameters", ""))
    )


def pack(requests: Sequence[Request], nests: bool, branches: bool) -> list[Tree]:
    """Arrange the requests in trees, largest first. Equal ones always meet.

    With `nests` a request joins one that it is the beginning of, and with `branches` one that
    begins as it does.
    """
    trees: list[Tree] = []
    path: list[int] = []
    before = Request([])
    # In this order a sequence comes straight after one that it is the beginning of.
    keys = [(request.edit or (), request.ids) for request in requests]
    for number in sorted(range(len(requests)), key=keys.__getitem__, reverse=True):
        request = requests[number]
        ids, common = request.ids, common_start(request.ids, before.ids)
        # A long common start, such as a few examples, is worth a larger tree.
        most = max(MOST_TOKENS_PER_TREE, len(ids) * 5 // 4, min(6 * common, 1024))
        room = most - (len(ids) - common)
        joins = request.edit == before.edit and (
            ids == before.ids
            or (nests and common == len(ids))
            or (branches and 2 * common >= len(ids) and len(trees[-1].ids) <= room)
        )
        if not joins:
            trees.append(Tree())
            common = 0
        tree, before = trees[-1], request
        path = [*path[:common], *range(len(tree.ids), len(tree.ids) + len(ids) - common)]
        tree.ids += ids[common:]
        tree.paths[number] = path
        if branches and request.edit:
            tree.past = min(tree.past if joins else len(ids), *request.edit[1], *request.positions)
    return sorted(trees, key=lambda tree: (-tree.cost, min(tree.paths)))


def padded(rows: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
    """Pad on the right whatever the tokenizer prefers, so that no token changes position."""
    lengths = np.array([len(row) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(real.shape, dtype=np.int64)
    ids[real] = [token for row in rows for token in row]
    return {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(real).long()}


def batch_inputs(trees: Sequence[Tree], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    """Return a model's arguments for the tokens that follow each tree's past."""
    inputs = padded([tree.ids[tree.past :] for tree in trees])
    past, width = max(tree.past for tree in trees), inputs["input_ids"].shape[1]
    if not past and all(p[-1] == len(p) - 1 for tree in trees for p in tree.paths.values()):
        return inputs
    depth = np.zeros((len(trees), width), dtype=np.int64)
    related = np.tile(np.eye(width, past + width, past, dtype=bool), (len(trees), 1, 1))
    for row, tree in enumerate(trees):
        related[row, :, : tree.past] = True
        for path in tree.paths.values():
            own = np.array(path[tree.past :]) - tree.past
            depth[row, own] = np.arange(tree.past, len(path))
            related[row, own[:, None], past + own] = True
    hidden = ~torch.from_numpy(related).tril(past)
    mask = torch.zeros(hidden.shape, dtype=dtype).masked_fill(hidden, torch.finfo(dtype).min)
    return {**inputs, "position_ids": torch.from_numpy(depth), "attention_mask": mask[:, None]}
