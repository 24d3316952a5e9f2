"""Turn prompts into token ids, and each site's character span into a token position."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass
class Encoded:
    """One prompt as the model reads it.

    Attributes
    ----------
    ids
        The prompt's tokens, without the answer.
    positions
        The index of each site's token. Site A is one past the prompt.
    answer
        The answer's first token, if there is one to append.
    choices
        The first token of each choice.
    """

    ids: list[int]
    positions: dict[str, int]
    answer: list[int] = field(default_factory=list)
    choices: list[int] = field(default_factory=list)


def as_prompts(prompts: pd.DataFrame | Sequence[str]) -> pd.DataFrame:
    """Return the prompts as a table with a ``text`` column and rows numbered from 0."""
    if isinstance(prompts, str):
        raise TypeError("prompts is a single string. Pass a list of strings, or a DataFrame.")
    table = prompts if isinstance(prompts, pd.DataFrame) else pd.DataFrame({"text": list(prompts)})
    if "text" not in table:
        raise ValueError(f"The prompts need a 'text' column, but have {list(table.columns)}.")
    if table.empty:
        raise ValueError("There are no prompts to record.")
    for row, text in enumerate(table["text"]):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"Prompt {row} has no text: {text!r}.")
    return table.reset_index(drop=True)


def encode(
    tokenizer: Any, prompts: pd.DataFrame, *, answers: bool = True, chat: bool = False
) -> list[Encoded]:
    """Tokenize each prompt and locate its sites, and its answer and choices if `answers`."""
    if not tokenizer.is_fast:
        raise ValueError("Sites are found by character offsets, which need a fast tokenizer.")
    sites = [
        column.removesuffix("_start")
        for column in map(str, prompts.columns)
        if column.endswith("_start") and column.removesuffix("start") + "end" in prompts
    ]
    encoded, split_choices = [], set()
    for index, row in enumerate(prompts.to_dict("records")):
        text, shift = _in_chat(tokenizer, row["text"]) if chat else (row["text"], 0)
        # A prompt may bring its own space, since many tokenizers keep it apart from a digit.
        gap = "" if chat or text.endswith(" ") else " "
        if answers and "answer" in row and _joins_space(tokenizer, text, row["answer"]):
            text, gap = text[:-1], " "
        # A chat template writes its own BOS, whether we or the user applied it.
        add_special = not chat and not (
            tokenizer.bos_token and text.startswith(tokenizer.bos_token)
        )
        tokens = tokenizer(
            text,
            add_special_tokens=add_special,
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
        )
        own = [at for at, added in enumerate(tokens["special_tokens_mask"]) if not added]
        if not own:
            raise ValueError(f"Prompt {index} gives no tokens: {row['text']!r}.")
        positions = {}
        for site in sites:
            start, end = row[f"{site}_start"], row[f"{site}_end"]
            if not 0 <= start < end <= len(row["text"]):
                raise ValueError(
                    f"Prompt {index}: the {site} span {start} to {end} is not inside its text "
                    f"of {len(row['text'])} characters."
                )
            positions[site] = _last_token(tokens["offset_mapping"], own, end + shift)
        prompt = Encoded(tokens["input_ids"], {**positions, "LP": own[-1]})
        if answers and "answer" in row:
            prompt.ids = prompt.ids[: own[-1] + 1]  # an added EOS must not precede the answer
            choices = list(row.get("choices", []))
            if choices and row["answer"] not in choices:
                raise ValueError(f"Prompt {index}: {row['answer']!r} is not among {choices}.")
            replies = _continuations(tokenizer, text, [row["answer"], *choices], gap)
            prompt.positions["A"] = len(prompt.ids)
            prompt.answer = replies[row["answer"]][:1]
            prompt.choices = [replies[choice][0] for choice in choices]
            split_choices |= {str(reply) for reply, ids in replies.items() if len(ids) > 1}
        encoded.append(prompt)
    if split_choices:
        warnings.warn(
            f"These answers are not single tokens for this model, so only their first token is "
            f"read and scored: {', '.join(sorted(split_choices)[:8])}. "
            "make_task(..., tokenizer=tokenizer) keeps to names that are.",
            stacklevel=3,
        )
    return encoded


def _joins_space(tokenizer: Any, text: str, answer: Any) -> bool:
    """Tell whether a prompt ends in a space that belongs to the answer's first token."""
    if not text.endswith(" "):
        return False
    alone, whole = tokenizer([text, f"{text}{answer}"], add_special_tokens=False)["input_ids"]
    return bool(whole[: len(alone)] != alone)


def _in_chat(tokenizer: Any, text: str) -> tuple[str, int]:
    """Return the text as a user's turn, and how far the template moved it."""
    if not tokenizer.chat_template:
        raise ValueError("chat=True needs a tokenizer with a chat template, and this has none.")
    slot = "\0"
    before, _, after = tokenizer.apply_chat_template(
        [{"role": "user", "content": slot}], tokenize=False, add_generation_prompt=True
    ).partition(slot)
    return before + text + after, len(before)


def _last_token(offsets: Sequence[tuple[int, int]], own: Sequence[int], end: int) -> int:
    """Return the last token that starts before character `end`.

    A token's end is not trusted: some tokenizers report zero width. One that sits empty at
    `end` is the trimmed space after the span, and is rightly passed over.
    """
    wide = [at for at in own if offsets[at][0] < end and offsets[at][1] >= end]
    # An empty offset at 0 is what special tokens report, wherever they stand.
    placed = [at for at in own if 0 < offsets[at][0] < end]
    return max([own[0], *wide, *placed])


def _continuations(
    tokenizer: Any, text: str, replies: Sequence[Any], gap: str
) -> dict[Any, list[int]]:
    """Tokenize each reply where it would stand, since a word's tokens depend on what precedes."""
    texts = [text, *(f"{text}{gap}{reply}" for reply in replies)]
    alone, *continued = tokenizer(texts, add_special_tokens=False)["input_ids"]
    for reply, ids in zip(replies, continued, strict=True):
        if ids[: len(alone)] != alone or len(ids) == len(alone):
            raise ValueError(
                f"The answer {reply!r} does not start a new token after {text[-30:]!r}. "
                "Remove any space at the end of the prompt."
            )
    return {reply: ids[len(alone) :] for reply, ids in zip(replies, continued, strict=True)}
