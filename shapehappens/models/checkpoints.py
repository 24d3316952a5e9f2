"""Build a model from a checkpoint: with all the weights that it holds, and no others."""

import os
import re
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING
from transformers.utils.peft_utils import find_adapter_config_file

from .anatomy import is_causal

Name = str | os.PathLike[str]

# Masks and tables that old checkpoints stored, and that are now computed.
_NO_WEIGHT = re.compile(r"(attn|attention)\.(masked_)?bias$|inv_freq$|_ids$")


def auto_class(config: Any) -> Any:
    """Return the class that builds a model with its head if it continues text, or else bare."""
    if config.is_encoder_decoder:
        raise ValueError("it is an encoder-decoder; use a model with one stack of layers")
    if any(kind.startswith("AutoModel") for kind in getattr(config, "auto_map", None) or ()):
        raise ValueError("it comes with code of its own; load it yourself, and pass the model")
    if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING and is_causal(config):
        return transformers.AutoModelForCausalLM
    return transformers.AutoModelForImageTextToText if is_causal(config) else transformers.AutoModel


def trained_model(name: Name, config: Any, **options: Any) -> Any:
    """Load the weights. Without its head a model can still be read, but it gives no answers."""
    # On a GPU, newer transformers would otherwise swap layers for kernels fetched from the hub.
    model, report = auto_class(config).from_pretrained(
        name, use_kernels=False, output_loading_info=True, **options
    )
    # An encoder's pooler comes after its last layer, and is never read.
    made_up = sorted(key for key in report["missing_keys"] if "pooler" not in key.split("."))
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if within := [key for key in made_up if key.startswith(prefix)]:
        raise ValueError(
            f"it lacks {len(within)} of its weights, such as {within[0]}, which would be random"
        )
    if dropped := _belonging_in(model, report["unexpected_keys"]):
        raise ValueError(
            f"its config has no place for {len(dropped)} of its tensors, such as {dropped[0]}"
        )
    # A classifier's embeddings may be tied to a head that was never trained with it.
    is_classifier = re.search("Classification|QuestionAnswering", str(config.architectures))
    return model.base_model if made_up or is_classifier else model


def _belonging_in(model: Any, keys: Iterable[str]) -> list[str]:
    """Keep the tensors of blocks and layers that run, and leave out those of an unused head."""
    running = {name for part in (model, model.base_model) for name, _ in part.named_modules()}

    def belongs(key: str) -> bool:
        path = key.removeprefix(f"{model.base_model_prefix}.").rpartition(".")[0]
        block = re.match(r".*?\.\d+\b", path)
        return bool(path) and (block[0] if block else path) in running

    return sorted(key for key in keys if belongs(key) and not _NO_WEIGHT.search(key))


def base_of(name: Name, revision: str | None) -> tuple[str, str | None] | None:
    """Return the name and the revision of the model that an adapter adapts, if this is one."""
    if not (found := find_adapter_config_file(str(name), revision=revision)):
        return None
    if any(Path(name).glob("model*.safetensors")) or any(Path(name).glob("pytorch_model*.bin")):
        raise ValueError("it holds an adapter beside a whole model; move one of them away")
    config = import_offline("peft").PeftConfig.from_pretrained(str(Path(found).parent))
    if not config.base_model_name_or_path:
        raise ValueError("its adapter_config.json names no base_model_name_or_path")
    return str(config.base_model_name_or_path), config.revision


def with_adapter(model: Any, name: Name, revision: str | None, vocabulary: int) -> Any:
    """Put an adapter on a model. It is not merged, which would round it away."""
    if vocabulary > model.get_input_embeddings().num_embeddings:  # it has added tokens
        model.resize_token_embeddings(vocabulary, mean_resizing=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")
        try:
            return import_offline("peft").PeftModel.from_pretrained(
                model, str(name), revision=revision
            )
        except UserWarning as warning:
            raise ValueError(
                f"the adapter lacks weights that it needs on a {type(model).__name__}"
            ) from warning


def import_offline(module: str) -> Any:
    """Import a module after bitsandbytes, which would fetch native code through `kernels`."""
    if "bitsandbytes" not in sys.modules and find_spec("bitsandbytes"):
        kernels = sys.modules.get("kernels")
        sys.modules["kernels"] = None  # type: ignore[assignment]
        try:
            import_module("bitsandbytes")
        finally:
            del sys.modules["kernels"]
            sys.modules.update({"kernels": kernels} if kernels else {})
    return import_module(module)
