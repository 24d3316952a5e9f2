"""Send products on a CPU to oneDNN, which is up to twice as fast as torch's default on AMD."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from .hooks import setting

MANY_ROWS = 128  # oneDNN rearranges the kernel, so with fewer rows the weights are the image
# On Intel the default, MKL, is about a tenth faster. An older torch does not say what it runs on.
IS_INTEL = "Intel" in str(getattr(torch.cpu, "get_capabilities", dict)())


def linear_as_convolution(layer: torch.nn.Linear, x: torch.Tensor) -> torch.Tensor:
    """A linear layer is a 1 × 1 convolution, and those are what torch gives to oneDNN."""
    rows = x.reshape(-1, x.shape[-1])
    if len(rows) >= MANY_ROWS:
        product = _convolved(rows, layer.weight)
    elif len(rows):
        product = _convolved(layer.weight, rows).T.contiguous()
    else:  # an expert that no token went to
        return functional.linear(x, layer.weight)
    return (product if layer.bias is None else product.add_(layer.bias)).view(*x.shape[:-1], -1)


def _convolved(image: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    """Return ``image @ kernel.T``."""
    # Called by name, since `conv2d` passes oneDNN over when there is one thread.
    pixels, weights = image[None, None].permute(0, 3, 1, 2), kernel[:, :, None, None]
    product = torch.mkldnn_convolution(pixels, weights, None, (0, 0), (1, 1), (1, 1), 1)
    return product.permute(0, 2, 3, 1)[0, 0]


@contextmanager
def faster_products(model: Any) -> Iterator[None]:
    """Run the model in this context. Without oneDNN it does nothing."""
    is_plain = model.device.type == "cpu" and model.dtype == torch.float32
    has_onednn = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    with ExitStack() as changes:
        for layer in model.modules() if is_plain and has_onednn and not IS_INTEL else ():
            # A layer that is quantised has another type, and one that is offloaded its own forward.
            if type(layer) is torch.nn.Linear and "forward" not in vars(layer):
                faster = partial(linear_as_convolution, layer)
                changes.enter_context(setting(layer, "forward", faster))
        yield
