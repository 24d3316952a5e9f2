"""Pre-train a BERT from scratch, by masked language modelling."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from shapehappens.models.hooks import evaluating
from shapehappens.models.load import pick_device

from .loop import Log, seeded, train
from .schedule import Architecture, Schedule
from .unpadded import last_states, sent

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
MASKED_SHARE = 0.15
HEAD_WIDTH = 64
MOST_TOKENS = 256
MOST_CHARACTERS = 200


def train_tokenizer(sentences: Sequence[str], size: int) -> Any:
    """Learn a cased WordPiece vocabulary, the same on every run."""
    core = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer(lowercase=False)
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    counts: Counter[str] = Counter()
    for sentence in sentences:
        counts.update(sentence.replace(" ", ""))
    alphabet = sorted(
        sorted(counts, key=lambda letter: (-counts[letter], letter))[:MOST_CHARACTERS]
    )
    # Left to itself the trainer numbers "##" pieces in hash order, which then decides its ties.
    trainer = trainers.WordPieceTrainer(
        vocab_size=size,
        special_tokens=[*SPECIAL, *(f"##{letter}" for letter in alphabet)],
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        show_progress=False,
    )
    core.train_from_iterator(sentences, trainer)
    return transformers.BertTokenizer(
        vocab=core.get_vocab(), do_lower_case=False, model_max_length=MOST_TOKENS
    )


def new_bert(architecture: Architecture, vocabulary: int, seed: int) -> Any:
    """Return an untrained BERT on the fastest device that is present."""
    config = transformers.AutoConfig.for_model(
        "bert",
        vocab_size=vocabulary,
        hidden_size=architecture.width,
        num_hidden_layers=architecture.layers,
        num_attention_heads=max(architecture.width // HEAD_WIDTH, 1),
        intermediate_size=4 * architecture.width,
        max_position_embeddings=MOST_TOKENS,
        hidden_dropout_prob=architecture.dropout,
        attention_probs_dropout_prob=architecture.dropout,
    )
    with seeded(seed):
        return transformers.AutoModelForMaskedLM.from_config(config).to(pick_device())


def mask_tokens(
    ids: torch.Tensor, vocabulary: int, training: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    """Choose 15% of the ordinary tokens. In training mask 80% of those, replace 10% and keep 10%.

    Otherwise mask them all, or copying the kept ones would pass for a use of context.
    """
    ordinary = (ids >= len(SPECIAL)).nonzero()[:, 0]
    chosen = ordinary[torch.randperm(len(ordinary))[: ceil(MASKED_SHARE * len(ordinary))]]
    fate = torch.rand(len(chosen)) if training else torch.zeros(len(chosen))
    others = torch.randint(len(SPECIAL), vocabulary, chosen.shape)
    shown = torch.where(fate < 0.9, others, ids[chosen])
    return ids.index_put((chosen,), shown.masked_fill(fate < 0.8, SPECIAL.index("[MASK]"))), chosen


def _losses(model: Any, tokenizer: Any, sentences: Sequence[str]) -> torch.Tensor:
    """Return the loss at each chosen token. The output layer sees no other."""
    encoded = tokenizer(list(sentences), truncation=True)["input_ids"]
    ids = torch.tensor([token for sentence in encoded for token in sentence])
    shown, chosen = mask_tokens(ids, len(tokenizer), model.training)
    states = last_states(model.bert, shown.split([len(sentence) for sentence in encoded]))
    return torch.nn.functional.cross_entropy(
        model.cls(states[sent(chosen, model)]), sent(ids[chosen], model), reduction="none"
    )


def held_out_loss(model: Any, tokenizer: Any, sentences: Sequence[str]) -> float:
    """Return the mean loss in nats, with the same tokens masked on every call."""
    with evaluating(model), seeded(0):
        batches = (sentences[start : start + 32] for start in range(0, len(sentences), 32))
        return torch.cat([_losses(model, tokenizer, batch) for batch in batches]).mean().item()


def _ids(tokenizer: Any, sentences: Sequence[str]) -> np.ndarray:
    encoded = tokenizer(list(sentences), add_special_tokens=False, verbose=False)["input_ids"]
    return np.concatenate(encoded).astype(int)


def log_frequencies(tokenizer: Any, sentences: Sequence[str]) -> np.ndarray:
    """Return the logarithm of each token's share of the text, with one added to every count."""
    counts = np.bincount(_ids(tokenizer, sentences), minlength=len(tokenizer)) + 1
    return np.asarray(np.log(counts / counts.sum()))


def unigram_loss(tokenizer: Any, frequencies: np.ndarray, held_out: Sequence[str]) -> float:
    """Return the loss of guessing from `log_frequencies` alone, which needs no context."""
    return float(-frequencies[_ids(tokenizer, held_out)].mean())


@torch.no_grad()
def give_head_start(model: Any, frequencies: np.ndarray) -> None:
    """Spare a new BERT the plateau on which it learns token frequencies and where to look.

    On a CPU that plateau outlasts the run. So the output bias starts at the frequencies (Meister
    et al., 2023), and the heads start by attending to the next and the previous token. No weight
    is frozen, and none knows anything else of the language.
    """
    embeddings, head = model.bert.embeddings, model.cls.predictions
    head.bias.copy_(torch.from_numpy(frequencies))
    head.transform.LayerNorm.weight.div_(4)

    # One head's worth of dimensions holds the position as waves, and the rest the token. Both
    # start large, or the first noisy steps would wash them out.
    rates = 10 ** -torch.linspace(0, 1, HEAD_WIDTH // 2)
    angles = torch.arange(MOST_TOKENS)[:, None] * rates
    positions = embeddings.position_embeddings.weight.zero_()
    positions[:, :HEAD_WIDTH] = 0.5 * torch.cat([angles.sin(), angles.cos()], dim=1)
    embeddings.word_embeddings.weight.mul_(12)[:, :HEAD_WIDTH] = 0

    for attention in (layer.attention for layer in model.bert.encoder.layer):
        attention.self.value.weight.mul_(4)
        attention.output.dense.weight.mul_(4)
        keys, queries = (
            x.weight.zero_().split(HEAD_WIDTH) for x in (attention.self.key, attention.self.query)
        )
        for key, query, step in zip(keys, queries, cycle([1, -1])):
            cos, sin = (step * rates).cos().diag(), (step * rates).sin().diag()
            key[:, :HEAD_WIDTH] = 2 * torch.eye(HEAD_WIDTH)
            query[:, :HEAD_WIDTH] = 2 * torch.cat(
                [torch.cat([cos, sin], 1), torch.cat([-sin, cos], 1)]
            )


def pretrain(
    model: Any,
    tokenizer: Any,
    sentences: Sequence[str],
    schedule: Schedule,
    measure: Callable[[], Log],
    measures_per_epoch: int,
) -> Log:
    """Train on the sentences in the order given, and measure at even steps from the start."""
    steps = schedule.epochs * schedule.steps_per_epoch(len(sentences))
    marks = np.linspace(0, steps, schedule.epochs * measures_per_epoch + 1)
    return train(
        model,
        lambda rows: _losses(model, tokenizer, [sentences[row] for row in rows]).mean(),
        len(sentences),
        schedule,
        shuffle=False,
        measure=measure,
        measure_at=set(marks.round().astype(int)),
    )
