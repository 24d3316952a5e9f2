"""Turn prompts into token ids, and each site's character span into token positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from .chat import as_turn, reply_opening, span_in_turn
from .choices import gap_before, read_choices

Chat = bool | Mapping[str, Any]


@dataclass
class Encoded:
    """One prompt as the model reads it.

    Attributes
    ----------
    text
        With its chat template, if it has one.
    ids
        The prompt's tokens, without the answer.
    spans
        The indices of each site's tokens. Site A is in ``ids[:stem] + answer``.
    last_word
        The indices of the tokens of the prompt's last word.
    closing
        Tokens that the tokenizer adds after a prompt, and that must not precede an answer.
    stem
        How many of `ids` stay as they are when a choice follows. Usually all.
    answer
        What follows the stem, up to the answer's first token, if there is one to append.
    replies
        For each choice, all the tokens that follow the stem.
    right
        The choice that is the answer.
    """

    text: str
    ids: list[int]
    spans: dict[str, list[int]]
    last_word: list[int]
    closing: list[int] = field(default_factory=list)
    stem: int = 0
    answer: list[int] = field(default_factory=list)
    replies: dict[Any, list[int]] = field(default_factory=dict)
    right: Any = None

    @property
    def positions(self) -> dict[str, int]:
        """The index of each site's last token."""
        return {site: span[-1] for site, span in self.spans.items()}

    @property
    def words(self) -> dict[str, str]:
        """The ids of each site's tokens, as text. LP stands for its whole word."""
        answered = self.ids[: self.stem] + self.answer
        return {
            site: " ".join(
                str((answered if site == "A" and self.answer else self.ids)[at]) for at in span
            )
            for site, span in (self.spans | {"LP": self.last_word}).items()
        }


def as_prompts(prompts: pd.DataFrame | Sequence[str]) -> pd.DataFrame:
    """Return the prompts as a table with a ``text`` column."""
    if isinstance(prompts, str):
        raise TypeError("prompts is a single string. Pass a list of strings, or a DataFrame.")
    if isinstance(prompts, pd.Series):
        prompts = prompts.to_frame("text")
    table = prompts if isinstance(prompts, pd.DataFrame) else pd.DataFrame({"text": list(prompts)})
    check_columns(table)
    if "text" not in table:
        raise ValueError(f"The prompts need a 'text' column, but have {list(table.columns)}.")
    if table.empty:
        raise ValueError("There are no prompts to record.")
    for name, text in zip(row_names(table), table["text"], strict=True):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"{name} has no text: {text!r}.")
    return table.copy()


def check_columns(table: pd.DataFrame) -> None:
    """Refuse a table in which a name could mean either of two columns."""
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise ValueError(
            f"The table has more than one column named {repeated[0]!r}. Drop or rename the others."
        )


def row_names(table: pd.DataFrame) -> list[str]:
    """Name each row for a message: by its index, or by its place where the index repeats."""
    return [
        f"Prompt {row}" for row in (table.index if table.index.is_unique else range(len(table)))
    ]


def encode(
    tokenizer: Any, prompts: pd.DataFrame, *, answers: bool = True, chat: Chat = False
) -> list[Encoded]:
    """Tokenize each prompt and locate its sites, and its answer and choices if `answers`."""
    if not tokenizer.is_fast:
        raise ValueError("Sites are found by character offsets, which need a fast tokenizer.")
    sites = [
        column.removesuffix("_start")
        for column in map(str, prompts.columns)
        if column.endswith("_start") and column.removesuffix("start") + "end" in prompts
    ]
    answers = answers and "answer" in prompts
    if taken := [site for site in sites if site == "LP" or (site == "A" and answers)]:
        raise ValueError(f"{taken[0]} is a site already. Give {taken[0]}_start another name.")
    encoder, encoded = _Encoder(tokenizer, sites, answers, chat), []
    for name, row in zip(row_names(prompts), prompts.to_dict("records"), strict=True):
        try:
            encoded.append(encoder.encode(row))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    return encoded


class _Encoder:
    def __init__(self, tokenizer: Any, sites: Sequence[str], answers: bool, chat: Chat) -> None:
        self._tokenizer, self._sites, self._answers = tokenizer, sites, answers
        self._chat = chat if isinstance(chat, Mapping) else {} if chat else None
        # After these a chat template, whoever applied it, leaves the next word to the model.
        markers = [token for token in tokenizer.get_added_vocab() if token.endswith((">", "]"))]
        self._turn_endings = tuple(filter(None, [reply_opening(tokenizer), *markers]))
        self._unknown = tokenizer.unk_token_id, tokenizer.unk_token
        self._has_tokens = cache(lambda words: bool(self._ids([words])[0]))
        self._is_blank = cache(lambda token: not tokenizer.decode([token]).strip())

    def _ids(self, texts: list[str]) -> Any:
        only_ids = {
            "return_attention_mask": False,
            "return_token_type_ids": False,
            "verbose": False,
        }
        return self._tokenizer(texts, add_special_tokens=False, **only_ids)["input_ids"]

    def _loses_a_token(self, text: str, continued: list[int]) -> bool:
        (alone,) = self._ids([text])
        return common_start(alone, continued) < len(alone)

    def _is_unknown(self, token: int, words: str) -> bool:
        """GPT-2's end of text is also its token for unknown words, so it may be written out."""
        return bool(token == self._unknown[0] and self._unknown[1] not in words)

    def encode(self, row: Mapping[str, Any]) -> Encoded:
        tokenizer, chat = self._tokenizer, self._chat
        whole = text = row["text"] if chat is None else as_turn(tokenizer, row["text"], chat)
        if self._answers:
            answer, choices = read_choices(row)
            opens_turn = chat is not None or text.endswith(self._turn_endings)
            said = [f"{text}{'' if opens_turn else gap_before(text, str(c))}{c}" for c in choices]
            continued = self._ids(said)
            if text.endswith(" ") and self._loses_a_token(text, continued[choices.index(answer)]):
                text = text[:-1]  # this tokenizer counts the space as part of the answer
        # A chat template writes its own BOS, whether we or the user applied it.
        has_bos = tokenizer.bos_token and text.startswith(tokenizer.bos_token)
        tokens = tokenizer(
            text,
            add_special_tokens=chat is None and not has_bos,
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
            verbose=False,
        )
        ids = tokens["input_ids"]
        own = [at for at, added in enumerate(tokens["special_tokens_mask"]) if not added]
        if not own:
            raise ValueError(f"{row['text']!r} gives no tokens.")
        spans = {site: self._locate(site, row, whole, tokens, own) for site in self._sites}
        start = len(text.rstrip()) - len(text.split()[-1])
        last_word = tokens_within(tokens["offset_mapping"], own, start, len(text)) or own[-1:]
        if not spans and self._is_unknown(ids[own[-1]], text[start:]):
            raise ValueError(f"the tokenizer does not know {text[start:]!r}, the word at site LP.")
        prompt = Encoded(whole, ids, {**spans, "LP": own[-1:]}, last_word)
        if self._answers:
            prompt.ids, prompt.closing = ids[: own[-1] + 1], ids[own[-1] + 1 :]
            sequences = [ids[: own[0]] + each for each in continued]
            self._add_answers(prompt, dict(zip(choices, sequences, strict=True)), answer)
            if "choices" not in row:
                prompt.replies = {}
        return prompt

    def _locate(
        self, site: str, row: Mapping[str, Any], text: str, tokens: Any, own: list[int]
    ) -> list[int]:
        start, end = row[f"{site}_start"], row[f"{site}_end"]
        if not 0 <= start < end <= len(row["text"]):
            raise ValueError(
                f"the {site} span {start} to {end} is not inside its text "
                f"of {len(row['text'])} characters."
            )
        span = int(start), int(end)
        words = row["text"][slice(*span)]
        if self._chat is not None:
            span = span_in_turn(self._tokenizer, row["text"], span, text, self._chat)
        found = tokens_within(tokens["offset_mapping"], own, *span)
        if not found or not self._has_tokens(words):
            raise ValueError(f"the tokenizer drops {words!a}, so site {site} has no token.")
        if self._is_unknown(tokens["input_ids"][found[-1]], words):
            raise ValueError(f"the tokenizer does not know {words!r}, the word at site {site}.")
        # SentencePiece may give a word's leading space a token, and the word's own offset.
        is_led = len(found) > 1 and self._is_blank(tokens["input_ids"][found[0]])
        return found[1:] if is_led and not words[0].isspace() else found

    def _add_answers(self, prompt: Encoded, sequences: dict[Any, list[int]], answer: Any) -> None:
        """Split the tokens of each prompt + choice where the first of them leaves the prompt's."""
        stem = min(common_start(prompt.ids, ids) for ids in sequences.values())
        seen: dict[tuple[int, ...], Any] = {}
        for choice, ids in sequences.items():
            if not stem or len(ids) == common_start(prompt.ids, ids):
                raise ValueError(f"the answer {choice!r} does not start a token after the prompt.")
            if (twin := seen.setdefault(tuple(ids), choice)) is not choice:
                raise ValueError(f"{twin!r} and {choice!r} are the same to this tokenizer.")
        ids = sequences[answer]
        first = common_start(prompt.ids, ids)
        while first < len(ids) - 1 and self._is_blank(ids[first]):
            first += 1  # a space on its own is the same for every answer
        prompt.stem, prompt.right, prompt.answer = stem, answer, ids[stem : first + 1]
        prompt.spans["A"] = [first]
        prompt.replies = {choice: ids[stem:] for choice, ids in sequences.items()}


def common_start(first: list[int], second: list[int]) -> int:
    """Count the tokens with which two sequences both begin."""
    size = min(len(first), len(second))
    if first[:size] == second[:size]:
        return size
    return next(at for at in range(size) if first[at] != second[at])


def tokens_within(
    offsets: Sequence[tuple[int, int]], own: Sequence[int], start: int, end: int
) -> list[int]:
    """Return those of the tokens `own` that hold any of the characters from `start` to `end`."""
    near = [at for at in own if offsets[at][0] < end and offsets[at][1] >= start]
    wide = [at for at in near if max(offsets[at][0], start) < min(offsets[at][1], end)]
    # Some tokens report no width. At 0 that is what special tokens do, wherever they stand.
    after = max(start + bool(wide), 1)
    empty = [at for at in near if after <= offsets[at][0] == offsets[at][1]]
    return sorted(wide + empty)
