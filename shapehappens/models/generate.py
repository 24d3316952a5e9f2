"""The paper's measure of accuracy: let the model write, and read its answer."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

from tqdm.auto import tqdm
from transformers import GenerationConfig

from .anatomy import input_device, most_tokens
from .batches import in_batches, tokens_per_batch
from .hooks import evaluating, setting
from .packing import has_plain_attention, padded
from .tokens import Encoded

NEW_TOKENS = 8


def continuations(
    model: Any, tokenizer: Any, encoded: Sequence[Encoded], batch_size: int | None, progress: bool
) -> list[str]:
    """Return each prompt's greedy continuation, with room for any choice if the model has it."""
    limit = most_tokens(model)

    def length(row: int) -> int:
        return len(encoded[row].ids)

    def room(row: int) -> int:
        wanted = max(NEW_TOKENS, *map(len, encoded[row].replies.values()))
        return int(max(min(wanted, limit - length(row)), 1))

    def write(rows: Sequence[int]) -> list[str]:
        written = _greedy(model, [encoded[row].ids for row in rows], min(map(room, rows)))
        return list(tokenizer.batch_decode(written, skip_special_tokens=True))

    longest, shortest = max(range(len(encoded)), key=length), min(range(len(encoded)), key=length)
    pads = has_plain_attention(model, length(longest) + room(shortest)) and (
        room(longest) == room(shortest) and write([shortest, longest])[0] == write([shortest])[0]
    )

    def kind(row: int) -> tuple[int, int]:
        """Prompts of one kind go together. Where padding would change the text, they need none."""
        return room(row), 0 if pads else length(row)

    texts: dict[int, str] = {}
    ordered = sorted(range(len(encoded)), key=lambda row: (kind(row), -length(row)))
    tokens = 4 * tokens_per_batch(model)  # most passes have just one token of each prompt
    with tqdm(total=len(encoded), desc="Generating", unit="prompt", disable=not progress) as bar:
        for _, alike in groupby(ordered, key=kind):
            for rows, part in in_batches(write, list(alike), batch_size, tokens, length):
                texts.update(zip(rows, part, strict=True))
                bar.update(len(rows))
    return [texts[row] for row in range(len(encoded))]


def _greedy(model: Any, prompts: list[list[int]], count: int) -> Any:
    backwards = padded([ids[::-1] for ids in prompts])  # so that the padding ends up on the left
    inputs = {name: x.flip(1).to(input_device(model)) for name, x in backwards.items()}
    ends = model.generation_config.eos_token_id
    end = ends[0] if isinstance(ends, list) else ends
    greedy = GenerationConfig(max_new_tokens=count, eos_token_id=ends, pad_token_id=end)
    with evaluating(model), ExitStack() as settings:
        # Whatever a config leaves unsaid is filled in from the model's own, so that must go.
        for part in model.modules():
            if "generation_config" in vars(part):
                settings.enter_context(setting(part, "generation_config", greedy))
        written = model.generate(**inputs)
    return written[:, max(map(len, prompts)) :].cpu()


def first_choice(continuation: str, choices: Sequence[Any]) -> str | None:
    """Return the first of the choices that the continuation contains as a whole word."""
    longest_first = sorted((str(choice).strip() for choice in choices), key=len, reverse=True)
    found = re.search(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", continuation)
    return found.group() if found else None
