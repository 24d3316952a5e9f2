"""Load a model and its tokenizer."""

import os
import pickle
from pathlib import Path
from textwrap import shorten
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from safetensors import SafetensorError
from transformers.utils.hub import cached_file

from .._support.extras import require
from .anatomy import is_capped
from .batches import is_out_of_memory
from .checkpoints import auto_class, base_of, import_offline, trained_model, with_adapter

_CONFIGS = ("config.json", "adapter_config.json")
_IF_ANY: dict[str, Any] = {"_raise_exceptions_for_missing_entries": False}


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
        A model or a LoRA adapter, by its name on the Hugging Face hub or as a folder. Without
        an output head it gives no answers. If weights are missing or left over, it is refused.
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

    Examples
    --------
    >>> import shapehappens as sh
    >>> model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    >>> model.config.num_hidden_layers
    30
    """
    target = pick_device(None if device == "auto" else device)
    options: dict[str, Any] = {"device_map": "auto"} if device == "auto" else {}
    if four_bit:
        options = {"device_map": str(target), **options, "quantization_config": _four_bits(dtype)}
    try:
        base = base_of(name, revision)
        source, commit = base or (name, revision)
        config = transformers.AutoConfig.from_pretrained(source, revision=commit)
        has_own = base and cached_file(name, "tokenizer_config.json", revision=revision, **_IF_ANY)
        words, version = (name, revision) if has_own else (source, commit)
        family = auto_class(config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(words, revision=version)
        settings = {"dtype": dtype, "attn_implementation": "eager" if is_capped(config) else None}
        if untrained:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                model = family.from_config(config, **settings)
        else:
            model = trained_model(source, config, revision=commit, **settings, **options)
            model = with_adapter(model, name, revision, len(tokenizer)) if base else model
        if untrained or not options:
            model.to(target)
    except (SafetensorError, pickle.UnpicklingError, EOFError) as error:
        raise OSError(
            f"The weights of model '{name}' are cut short or damaged. Download or save them "
            f"again. The cause: {_opening(error)}"
        ) from error
    except (OSError, ValueError, RuntimeError) as error:
        raise OSError(_explain(name, error)) from error
    _check_four_bit_widths(name, model)
    model.config.name_or_path = str(name)  # an adapter's folder, not its base
    model.loaded_revision = _commit(name, revision)  # transformers does not keep it
    return model.eval(), tokenizer


def _commit(name: str | os.PathLike[str], revision: str | None) -> str | None:
    """Return the commit that has just been loaded. A folder has none."""
    if Path(name).is_dir():
        return None
    found = (try_to_load_from_cache(str(name), file, revision=revision) for file in _CONFIGS)
    return next((Path(path).parent.name for path in found if isinstance(path, str)), revision)


def _four_bits(dtype: str) -> Any:
    require("4bit", "bitsandbytes")
    import_offline("bitsandbytes")
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )


def _check_four_bit_widths(name: str | os.PathLike[str], model: Any) -> None:
    """On a CPU, bitsandbytes needs whole blocks of weights, and finds that out only as it runs."""
    for path, layer in model.named_modules():
        is_on_cpu = type(layer).__name__ == "Linear4bit" and layer.weight.is_cpu
        if is_on_cpu and (layer.in_features % 64 or layer.out_features % 32):
            raise ValueError(
                f"Model '{name}' cannot run in 4 bits on a CPU, where a layer needs a multiple of "
                f"64 inputs and of 32 outputs: {path} has {layer.in_features} and "
                f"{layer.out_features}. Load it without four_bit."
            )


def usable_dtype(dtype: str) -> str:
    """Return the precision, or float32 in place of a bfloat16 that the device would emulate."""
    kind = pick_device().type
    if kind == "cpu":
        native = torch.cpu._is_avx512_bf16_supported()
    else:
        native = kind == "mps" or torch.cuda.is_bf16_supported(including_emulation=False)
    return "float32" if dtype == "bfloat16" and not native else dtype


def newest_revision(name: str) -> str:
    """Return the commit that the hub now serves for a model."""
    try:
        found = (cached_file(name, file, **_IF_ANY) for file in _CONFIGS)
        return Path(next(filter(None, found), "")).parent.name
    except OSError as error:
        raise OSError(_explain(name, error)) from error


def _explain(name: str | os.PathLike[str], error: Exception) -> str:
    if isinstance(error.__cause__, GatedRepoError):
        return (
            f"Model '{name}' is gated. Accept its terms at https://huggingface.co/{name}, "
            "then sign in with `hf auth login`."
        )
    # The second is how the quantiser refuses a device map that spills out of the GPUs.
    if is_out_of_memory(error) or "enough GPU RAM" in str(error):
        return (
            f"Model '{name}' does not fit in memory. Free the GPU, or use a smaller model or "
            "precision. With device='auto' what is left over goes to the CPU, except in 4 bits."
        )
    advice = (
        " Check the hub name or the folder, that its files are whole, the connection and, if the "
        "model is private or gated, `hf auth login`."
    )
    is_found = Path(name).is_dir() and isinstance(error, ValueError)
    return f"Cannot load model '{name}'.{'' if is_found else advice} The cause: {_opening(error)}"


def _opening(error: Exception) -> str:
    return shorten(str(error), 400)


def resolve_model(
    model: Any, tokenizer: Any, device: str | None, revision: str | None = None
) -> tuple[Any, Any]:
    """Return the model and tokenizer that a user means, by name, by folder or already loaded."""
    if isinstance(model, str | os.PathLike):
        model, own_tokenizer = load_model(model, revision=revision, device=device)
        tokenizer = own_tokenizer if tokenizer is None else tokenizer
    elif tokenizer is None:
        raise ValueError("A loaded model needs its tokenizer: pass tokenizer=... as well.")
    elif revision is not None:
        raise ValueError("revision= chooses what to load, and this model is already loaded.")
    else:
        model = getattr(model, "_orig_mod", model)  # what `torch.compile` wrapped
        model = model if device is None else model.to(pick_device(device))
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("The tokenizer knows no word. Save the model's own in its folder.")
    if getattr(getattr(model, "active_peft_config", None), "alora_invocation_tokens", None):
        raise ValueError("An activated LoRA is not supported: it does not act on every token.")
    return model, tokenizer
