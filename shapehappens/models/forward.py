"""One batched forward pass that keeps only the tokens that were asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

from .load import find_blocks
from .matmul import faster_products
from .packing import Tree
from .tokens import Encoded


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Switch off dropout and gradients, and leave the model as it was."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes.items():
            module.training = training


@contextmanager
def tapping(model: Any, tap: Callable[[int, torch.Tensor], torch.Tensor | None]) -> Iterator[None]:
    """Show `tap` each layer's number and states ``[batch, tokens, d]`` as the model runs.

    What it returns, if anything, flows on in their place. Reading and editing share this one
    definition of a layer, so a map is always applied to the tensor that it was fitted on.
    """

    def at_input(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (new := tap(0, args[0] if args else kwargs["hidden_states"])) is None:
            return None
        return ((new, *args[1:]), kwargs) if args else (args, {**kwargs, "hidden_states": new})

    def at_output(layer: int, _: Any, __: Any, output: Any) -> Any:
        if not isinstance(output, tuple | list):
            return tap(layer, output)
        new = tap(layer, output[0])
        return None if new is None else type(output)([new, *output[1:]])

    blocks = find_blocks(model)
    with ExitStack() as hooks:
        hooks.enter_context(blocks[0].register_forward_pre_hook(at_input, with_kwargs=True))
        for layer, block in enumerate(blocks, 1):
            hooks.enter_context(block.register_forward_hook(partial(at_output, layer)))
        yield


def check_finite(states: torch.Tensor) -> None:
    """Refuse activations that have overflowed."""
    if not states.isfinite().all():
        raise FloatingPointError(
            "The model gave NaN or infinite activations. Half precision overflows in some models: "
            "load this one in float32 or bfloat16. If you made an edit, make it smaller."
        )


def batch_inputs(trees: Sequence[Tree], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    """Pad on the right whatever the tokenizer prefers, so that no token changes position."""
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(t.ids) for t in trees], batch_first=True)
    if all(len(tree.paths) == 1 for tree in trees):
        real = torch.arange(ids.shape[1]) < torch.tensor([len(t.ids) for t in trees])[:, None]
        return {"input_ids": ids, "attention_mask": real.long()}
    depth = torch.zeros_like(ids)
    related = torch.eye(ids.shape[1], dtype=torch.bool).repeat(len(trees), 1, 1)
    for index, tree in enumerate(trees):
        for path in map(torch.tensor, tree.paths.values()):
            depth[index, path] = torch.arange(len(path))
            related[index, path[:, None], path] = True
    mask = torch.zeros(related.shape, dtype=dtype).masked_fill(
        ~related.tril(), torch.finfo(dtype).min
    )
    return {"input_ids": ids, "position_ids": depth, "attention_mask": mask[:, None]}


def run_batch(
    model: Any, trees: Sequence[Tree], encoded: Sequence[Encoded], sites: Sequence[str]
) -> tuple[torch.Tensor, torch.Tensor | None]:
    """Return the states ``[prompts, sites, layers + 1, d]`` and the logits at LP, if needed.

    The prompts come in the order in which the trees hold them.
    """
    prompts = [
        (i, encoded[row], path) for i, t in enumerate(trees) for row, path in t.paths.items()
    ]
    rows = torch.tensor([[index] for index, _, _ in prompts])
    positions = torch.tensor(
        [[path[p.positions[site]] for site in sites] for _, p, path in prompts]
    )
    last = torch.tensor([[path[p.positions["LP"]]] for _, p, path in prompts])
    layers: list[torch.Tensor] = []

    def only_last_token(_: Any, args: tuple[Any, ...]) -> torch.Tensor:
        selected: torch.Tensor = args[0][rows, last]
        return selected

    head = model.get_output_embeddings() if encoded[0].choices else None
    with ExitStack() as hooks:
        hooks.enter_context(tapping(model, lambda _, x: layers.append(x[rows, positions])))
        hooks.enter_context(faster_products(model))
        if head is not None:
            hooks.enter_context(head.register_forward_pre_hook(only_last_token))
        inputs = {name: x.to(model.device) for name, x in batch_inputs(trees, model.dtype).items()}
        output = (model.base_model if head is None else model)(**inputs, use_cache=False)
    states = torch.stack([layer.float().cpu() for layer in layers], dim=2)
    return states, None if head is None else output.logits[:, 0].float().cpu()
