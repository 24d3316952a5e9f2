"""Find the parts of a loaded model: its blocks, its limit on length and its residual stream."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import torch
from transformers import PreTrainedModel
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
)

_PAD_ON_THE_RIGHT = ("longformer", "big_bird", "reformer")  # to whole windows, by themselves


def is_causal(config: Any) -> bool:
    """Tell whether this is a model that continues text, and not an encoder."""
    if type(config) in MODEL_FOR_MASKED_LM_MAPPING:
        return bool(getattr(config, "is_decoder", False))
    return any(type(c) in MODEL_FOR_CAUSAL_LM_MAPPING for c in (config, config.get_text_config()))


def is_capped(config: Any) -> bool:
    """Tell whether attention has a soft cap, as in Gemma 2. Under ``sdpa`` it is silently lost."""
    return bool(getattr(config.get_text_config(), "attn_logit_softcapping", None))


def text_network(model: Any) -> Any:
    """Return the innermost model that embeds the tokens, which leaves out any vision tower."""
    embeddings = model.get_input_embeddings()
    networks = [part for part in model.modules() if isinstance(part, PreTrainedModel)]
    return next((part for part in networks[::-1] if embeddings in part.modules()), model)


def find_blocks(model: Any) -> torch.nn.ModuleList:
    """Return the blocks that read the text, in order."""
    name = type(model).__name__
    if model.config.is_encoder_decoder:
        raise ValueError(
            f"{name} is an encoder-decoder, and only one stack of layers can be read. To read its "
            "encoder, load that alone, as T5EncoderModel does."
        )
    depth = model.config.get_text_config().num_hidden_layers
    for parent in text_network(model).modules():
        lists = [
            part
            for part in parent.children()
            if isinstance(part, torch.nn.ModuleList) and len(part) == depth
            if any(True for _ in part[0].children())
        ]
        if len(lists) == 1:
            return lists[0]
        if lists:
            break
    raise ValueError(
        f"{name} is not supported: it has no block of its own for each of its {depth} layers. "
        "ALBERT, for one, runs the same block again and again, and XLM keeps its blocks in pieces."
    )


def input_device(model: Any) -> torch.device:
    """Return where token ids go. Offloaded weights are nowhere, and fetch their own input."""
    return torch.device("cpu" if model.device.type == "meta" else model.device)


def check_layers(model: Any, layers: Iterable[int] | int | None) -> list[int]:
    """Return the numbers of the layers that are meant, by default all."""
    depth = len(find_blocks(model))
    if layers is None:
        return list(range(depth + 1))
    listed = list(layers) if isinstance(layers, Iterable) else [layers]
    for layer in listed:
        if not isinstance(layer, Integral) or not 0 <= layer <= depth:
            raise ValueError(f"There is no layer {layer!r}: this model has 0 to {depth}.")
    if not listed:
        raise ValueError(f"layers is empty. Choose among 0 to {depth}.")
    return [int(layer) for layer in listed]


def _virtual_tokens(model: Any) -> int:
    """Count the learned tokens that PEFT's prompt or prefix tuning puts before the text."""
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0


def most_tokens(model: Any) -> float:
    """Return the length of the longest sequence that the model has positions for."""
    config = model.config.get_text_config()
    limit = getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", 0)
    if not limit or limit < 0:
        return float("inf")
    # RoBERTa and its kin number their positions from one past the padding token.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(limit - (0 if padding is None else padding + 1) - _virtual_tokens(model))


def check_length(model: Any, length: int, what: str) -> None:
    """Refuse a sequence that has more tokens than the model has positions."""
    if length > (limit := most_tokens(model)):
        raise ValueError(f"{what} has {length} tokens; the model reads at most {limit}.")


def by_token(model: Any, states: torch.Tensor, shape: tuple[int, int]) -> torch.Tensor:
    """Return a view ``[batch, tokens, d]`` of the states for token ids of the given shape."""
    config = model.config.get_text_config()
    if states.ndim == 4 and hasattr(config, "altup_active_idx"):
        states = states[config.altup_active_idx]  # Gemma 3n's blocks work on one of four streams
    if states.ndim == 3 and len(states) == shape[0]:
        extra = states.shape[1] - shape[1]
        if extra in (0, _virtual_tokens(model)):
            return states[:, extra:]
        if extra > 0 and config.model_type in _PAD_ON_THE_RIGHT:
            return states
    raise ValueError(
        f"{type(model).__name__} is not supported: for {shape[1]} tokens its blocks pass on states "
        f"of shape {list(states.shape)}, which is not [batch, tokens, d]."
    )
