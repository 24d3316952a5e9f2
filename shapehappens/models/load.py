"""Load a model and its tokenizer, and find its blocks."""

import os
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
)
from transformers.utils.hub import cached_file

from ..extras import require


def pick_device(device: str | None = None) -> torch.device:
    """Return the named device, or else the fastest of cuda, mps and cpu that is present."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [kind for kind in present if present[kind]]
    if device is not None and str(device).partition(":")[0] not in available:
        raise ValueError(f"Device {device!r} is not available. Choose: {', '.join(available)}.")
    return torch.device(device or available[0])


def is_causal(config: Any) -> bool:
    """Tell whether each token sees only the tokens before it."""
    if type(config) in MODEL_FOR_MASKED_LM_MAPPING:
        return bool(getattr(config, "is_decoder", False))
    return type(config) in MODEL_FOR_CAUSAL_LM_MAPPING


def load_model(
    name: str | os.PathLike[str],
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: str = "float32",
    untrained: bool = False,
    seed: int = 0,
    four_bit: bool = False,
) -> tuple[Any, Any]:
    """Return a model, ready to run, and its tokenizer.

    Parameters
    ----------
    name : str or path
        A name on the Hugging Face hub, or a folder.
    revision : str, optional
        A commit or branch on the hub.
    device : str, optional
        ``cpu``, ``cuda`` or ``mps``; by default the fastest that is present. ``auto`` lets
        accelerate spread the model over every GPU, and put what is left over on the CPU.
    dtype : str
        The precision of the weights, such as ``"bfloat16"``.
    untrained : bool
        Draw the weights as training would start, in place of loading them.
    seed : int
        The seed of that draw.
    four_bit : bool
        Quantise the weights to 4 bits (NF4) as they load, and compute in `dtype`.
    """
    target = pick_device(None if device == "auto" else device)
    options: dict[str, Any] = {"device_map": "auto"} if device == "auto" else {}
    if four_bit:
        options = {"device_map": str(target), **options, "quantization_config": _four_bits(dtype)}
    try:
        config = transformers.AutoConfig.from_pretrained(name, revision=revision)
        if config.is_encoder_decoder:
            raise ValueError("it is an encoder-decoder; use a model with one stack of layers")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        kind: Any = (
            transformers.AutoModelForCausalLM if is_causal(config) else transformers.AutoModel
        )
        if untrained:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                model = kind.from_config(config, dtype=dtype)
        else:
            model = kind.from_pretrained(name, revision=revision, dtype=dtype, **options)
    except (OSError, ValueError) as error:
        raise OSError(_explain(name, error)) from error
    return (model if options and not untrained else model.to(target)).eval(), tokenizer


def _four_bits(dtype: str) -> Any:
    require("4bit", "bitsandbytes")
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )


def usable_dtype(dtype: str) -> str:
    """Return the precision, or float32 in place of a bfloat16 that the device would emulate."""
    kind = pick_device().type
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False) if kind == "cuda" else kind == "mps"
    )
    return "float32" if dtype == "bfloat16" and not native else dtype


def newest_revision(name: str) -> str:
    """Return the commit that the hub now serves for a model."""
    try:
        return Path(cached_file(name, "config.json") or "").parent.name
    except OSError as error:
        raise OSError(_explain(name, error)) from error


def _explain(name: str | os.PathLike[str], error: Exception) -> str:
    if isinstance(error.__cause__, GatedRepoError):
        return (
            f"Model '{name}' is gated. Accept its terms at https://huggingface.co/{name}, "
            "then sign in with `hf auth login`."
        )
    reason = str(error).strip().partition("\n")[0]
    return (
        f"Cannot load model '{name}'. Check the hub name or the folder, the connection and, "
        f"if the model is private or gated, `hf auth login`. The cause: {reason}"
    )


def resolve_model(model: Any, tokenizer: Any, device: str | None) -> tuple[Any, Any]:
    """Return the model and tokenizer that a user means, by name, by folder or already loaded."""
    if isinstance(model, str | os.PathLike):
        model, own_tokenizer = load_model(model, device=device)
        return model, own_tokenizer if tokenizer is None else tokenizer
    if tokenizer is None:
        raise ValueError("A loaded model needs its tokenizer: pass tokenizer=... as well.")
    return model if device is None else model.to(pick_device(device)), tokenizer


def check_length(model: Any, length: int, what: str) -> None:
    """Refuse a sequence that has more tokens than the model has positions."""
    positions = getattr(model.config, "max_position_embeddings", None)
    # RoBERTa and its kin number their positions from one past the padding token.
    unused = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
    if positions and length > positions - unused:
        raise ValueError(
            f"{what} has {length} tokens; the model reads at most {positions - unused}."
        )


def find_blocks(model: Any) -> torch.nn.ModuleList:
    """Return the model's transformer blocks, in order."""
    depth = model.config.get_text_config().num_hidden_layers
    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == depth:
            return module
    raise ValueError(f"Cannot find a list of {depth} blocks in {type(model).__name__}.")
