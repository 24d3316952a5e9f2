"""Look into a model, or change it, for the length of a ``with`` block."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

from .anatomy import is_capped


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Run a model as it was trained, without dropout or gradients, and leave it as it was.

    Compiled code is passed over, since it would not see our hooks.
    """
    training = [module for module in model.modules() if module.training]
    if training:
        model.eval()
    config: Any = getattr(model, "config", None)
    loses_cap = config and is_capped(config) and config._attn_implementation == "sdpa"
    if loses_cap:
        config._attn_implementation = "eager"
    try:
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            yield
    finally:
        if loses_cap:
            config._attn_implementation = "sdpa"
        for module in training:
            module.training = True


@contextmanager
def tapping(
    blocks: torch.nn.ModuleList, tap: Callable[[int, torch.Tensor], torch.Tensor]
) -> Iterator[None]:
    """Show `tap` each layer's number and states as the model runs, and go on with what it returns.

    Reading and editing share this one definition of a layer, so a map is always applied to the
    tensor that it was fitted on.
    """

    def at_input(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if args:
            return (tap(0, args[0]), *args[1:]), kwargs
        return args, {**kwargs, "hidden_states": tap(0, kwargs["hidden_states"])}

    def at_output(layer: int, _: Any, __: Any, output: Any) -> Any:
        if isinstance(output, tuple | list):
            return type(output)([tap(layer, output[0]), *output[1:]])
        return tap(layer, output)

    with ExitStack() as hooks:
        hooks.enter_context(blocks[0].register_forward_pre_hook(at_input, with_kwargs=True))
        for layer, block in enumerate(blocks, 1):
            hooks.enter_context(block.register_forward_hook(partial(at_output, layer)))
        yield


@contextmanager
def setting(module: torch.nn.Module, name: str, value: Any) -> Iterator[None]:
    """Give one module an attribute, and afterwards the one that it had, if any."""
    own = vars(module)
    before = {name: own[name]} if name in own else {}
    own[name] = value
    try:
        yield
    finally:
        del own[name]
        own.update(before)
