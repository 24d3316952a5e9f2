"""From a table of prompts to requests, and from their outcomes to a `Recording`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from .anatomy import check_length, is_causal
from .forward import Outcome
from .packing import Request
from .recording import Recording
from .tokens import Chat, Encoded, encode, row_names

POOLS = {"last": slice(-1, None), "mean": slice(None), "first": slice(1)}


class Reading:
    """What is to be read from each prompt.

    Every value is asked of the shortest text that has it: a site of the prompt alone, site A of
    the prompt with its answer, and a choice's token of all that comes before that token. So
    nothing here assumes that a model is blind to what follows.

    Parameters
    ----------
    edited
        The sites at which row i of an edit is to be put, in all that is asked of prompt i.
    sites, layers, pool, chat, logits
        As in `record`.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        table: pd.DataFrame,
        sites: Sequence[str] | None,
        layers: list[int],
        *,
        pool: str = "last",
        chat: Chat = False,
        logits: bool = False,
        edited: Sequence[str] = (),
    ) -> None:
        if pool not in POOLS:
            raise ValueError(f"pool is one of {', '.join(POOLS)}, not {pool!r}.")
        self.encoded = encode(tokenizer, table, answers=is_causal(model.config), chat=chat)
        available = list(self.encoded[0].spans)
        editable = [site for site in available if site != "A" or not self.encoded[0].answer]
        if wrong := [site for site in edited if site not in editable]:
            raise ValueError(
                f"Cannot edit site {wrong[0]!r}: before the answer there are {editable}."
            )
        self._sites = list(dict.fromkeys(available if sites is None else sites))
        if not self._sites or set(self._sites) - set(available):
            raise ValueError(f"Cannot record sites {self._sites}: these prompts have {available}.")
        has_head = model.get_output_embeddings() is not None
        if logits and not has_head:
            raise ValueError(
                f"logits=True needs a model that predicts tokens, not {type(model).__name__}."
            )
        self.answers = has_head and bool(self.encoded[0].replies)
        turns = {} if chat is False else {"turn": [prompt.text for prompt in self.encoded]}
        self._model, self._table, self._layers = model, table.assign(**turns), layers
        self._tokens = pd.DataFrame([prompt.words for prompt in self.encoded])

        self.requests: list[Request] = []
        # By request: its row and the sites that it reads, or the choices whose tokens it scores.
        self._reads: dict[int, tuple[int, dict[str, list[int]]]] = {}
        self._scores: dict[int, tuple[int, list[int]]] = {}
        names, lengths = row_names(table), []
        for row, name in enumerate(names):
            prompt, first = self.encoded[row], len(self.requests)
            tokens = tuple(prompt.spans[site][-1] for site in edited)
            if len(set(tokens)) < len(tokens):
                raise ValueError(f"{name}: two of the sites {list(edited)} end in one token.")
            if tokens and self.answers and max(tokens) >= prompt.stem:
                last = edited[tokens.index(max(tokens))]
                raise ValueError(
                    f"{name}: the token at site {last} merges with a choice that follows it, so "
                    "it cannot be edited. End the prompt at a word's end."
                )
            spans = {site: prompt.spans[site][POOLS[pool]] for site in self._sites}
            self._ask(row, spans, logits, tokens)
            longest = max(len(request.ids) for request in self.requests[first:])
            lengths.append(max(longest, prompt.stem + len(prompt.answer)))
        check_length(model, max(lengths), names[np.argmax(lengths)])

    def _ask(
        self, row: int, spans: dict[str, list[int]], logits: bool, edited: tuple[int, ...]
    ) -> None:
        prompt, edit = self.encoded[row], (row, edited) if edited else None
        stem = prompt.ids[: prompt.stem]
        if prompt.answer and "A" in spans:
            self._reads[len(self.requests)] = row, {"A": spans["A"]}
            self.requests.append(Request(stem + prompt.answer, spans.pop("A")))
        self._reads[len(self.requests)] = row, spans
        positions = [at for span in spans.values() for at in span]
        predicts = prompt.spans["LP"][0] if logits else None
        self.requests.append(Request(prompt.ids + prompt.closing, positions, predicts, (), edit))

        following: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        for choice, reply in enumerate(prompt.replies.values() if self.answers else ()):
            for at, token in enumerate(reply):
                following[tuple(reply[:at])][choice] = token
        for begun, tokens in following.items():
            self._scores[len(self.requests)] = row, list(tokens)
            ids = [*stem, *begun]
            self.requests.append(Request(ids, (), len(ids) - 1, list(tokens.values()), edit))

    def no_scores(self, edits: int) -> np.ndarray:
        """Return ``[edits, n, choices]``: zeros to add to, and NaN where a row has fewer."""
        counts = np.array([len(prompt.replies) for prompt in self.encoded])
        return np.tile(
            np.where(np.arange(counts.max()) < counts[:, None], 0, np.nan), (edits, 1, 1)
        )

    def add_scores(self, scores: np.ndarray, outcomes: Mapping[int, Outcome]) -> None:
        """Add a batch's log-probabilities of tokens to those of the choices."""
        for number in outcomes.keys() & self._scores.keys():
            row, choices = self._scores[number]
            scores[:, row, choices] += outcomes[number].scores

    def gather(self, batches: Iterable[Mapping[int, Outcome]]) -> Recording:
        """Put the outcomes of all the requests together, holding one batch of them at a time."""
        arrays: dict[str | None, np.ndarray] = {}

        def put(name: str | None, row: int, value: np.ndarray) -> None:
            if name not in arrays:
                # torch claims the pages on all cores at once, where filling rows would use one.
                whole = torch.from_numpy(np.empty((len(self.encoded), *value.shape), np.float32))
                arrays[name] = whole.zero_().numpy()
            arrays[name][row] = value

        scores = self.no_scores(1)
        for outcomes in batches:
            self.add_scores(scores, outcomes)
            for number in outcomes.keys() & self._reads.keys():
                (row, spans), (states, _, logits) = self._reads[number], outcomes[number]
                for site, span in spans.items():
                    own, states = states[: len(span)], states[len(span) :]
                    put(site, row, own[0] if len(span) == 1 else own.mean(axis=0))
                if logits is not None:
                    put(None, row, logits)
        answers = map(forced_choice, self.encoded, scores[0])
        return Recording(
            {site: arrays[site] for site in self._sites},
            pd.DataFrame(list(answers), self._table.index) if self.answers else None,
            layers=self._layers,
            logits=arrays.get(None),
            prompts=self._table,
            tokens=self._tokens,
            model=self._model.config.name_or_path or None,
            revision=getattr(self._model, "loaded_revision", None),
        )


def own_shares(prompt: Encoded, scores: np.ndarray) -> np.ndarray:
    """Return the choices' probabilities, up to a factor, from their log-probabilities.

    "1" is written on the way to "12", so what goes on to the longer choice is not its own.
    """
    replies = list(prompt.replies.values())
    shares = np.exp(scores[: len(replies)] - scores[: len(replies)].max())
    longest_first = sorted(range(len(replies)), key=lambda at: -len(replies[at]))
    for rank, at in enumerate(longest_first if len(replies[longest_first[0]]) > 1 else ()):
        size = len(replies[at])
        longer = [other for other in longest_first[:rank] if replies[other][:size] == replies[at]]
        shares[at] = max(shares[at] - shares[longer].sum(), 0)
    return np.asarray(shares)


def forced_choice(prompt: Encoded, scores: np.ndarray) -> dict[str, Any]:
    """Return a row of the answers, from the log-probability of each choice."""
    choices, shares = list(prompt.replies), own_shares(prompt, scores)
    scores = scores[: len(choices)]
    best, right = shares.argmax(), choices.index(prompt.right)
    return {
        "predicted": choices[best],
        "correct": float(best == right),
        "probability": shares[right] / shares.sum(),
        "coverage": shares.sum() * np.exp(scores.max()),
        "chance": 1 / len(choices),
        "log_probability": scores[right],
        "log_probabilities": dict(zip(map(str, choices), scores.tolist(), strict=True)),
    }
