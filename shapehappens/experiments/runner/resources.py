"""What some units download, and how much room their activations take."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from shapehappens.store import Unit

from ..corpora.files import CHECKSUMS
from ..studies import models_in

MOST_SITES = 4  # of any task
BYTES_PER_NUMBER = 4


def models_of(units: Sequence[Unit]) -> dict[str, str | None]:
    """Return the commit of each model that the units load."""
    return {model["name"]: model["revision"] for unit in units for model in models_in(unit.key)}


def corpora_of(units: Sequence[Unit]) -> dict[str, list[str]]:
    """Return the files that the units may read, by their folder."""
    keys = str([unit.key for unit in units])
    folders: dict[str, list[str]] = {}
    for name, checksum in CHECKSUMS.items():
        if checksum in keys:
            folders.setdefault(name.partition("/")[0], []).append(name)
    return folders


def download_size(name: str, revision: str | None) -> str:
    """Say how much of a model has yet to be downloaded."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return "at hand"
    if revision is None:
        return "cannot be reached. If it is gated, accept its terms and run `hf auth login`"
    try:
        weights = snapshot_download(
            name, revision=revision, allow_patterns="model*.safetensors", dry_run=True
        )
    except Exception as error:  # whatever the reason, a dry run should still list the rest
        return f"size unknown ({type(error).__name__})"
    size = sum(file.file_size or 0 for file in weights if file.will_download)
    return f"{size / 1e9:.1f} GB to download" if size else "at hand"


def activation_size(name: str, revision: str | None, units: Sequence[Unit]) -> str:
    """Say how much a model's recordings take, if each unit keeps its `n` prompts at every site."""
    keys = [unit.key for unit in units if name in models_of([unit])]
    counts = [key["arguments"]["n"] for key in keys if "n" in key["arguments"]]
    if not counts or not revision or not (config := _config(name, revision)):
        return ""
    prompt = MOST_SITES * (config.num_hidden_layers + 1) * config.hidden_size * BYTES_PER_NUMBER
    largest, total = prompt * max(counts) / 1e9, prompt * sum(counts) / 1e9
    if total < 0.05:
        return ""
    return f"; activations of up to {largest:.1f} GB in memory, and {total:.1f} GB in the cache"


@cache
def _config(name: str, revision: str) -> Any:
    from transformers import AutoConfig

    from shapehappens.models.checkpoints import base_of

    try:
        source, commit = base_of(name, revision) or (name, revision)
        config = AutoConfig.from_pretrained(source, revision=commit)
    except (OSError, ValueError):
        return None
    return config.get_text_config()
