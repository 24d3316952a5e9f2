"""Pre-train a BERT by masked language modelling, from scratch or from a checkpoint."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from shapehappens.models.hooks import evaluating
from shapehappens.models.load import pick_device

from ..subjects import Model
from .loop import Log, seeded, train
from .schedule import Architecture, Schedule
from .unpadded import BERT_LIKE, sent, unpadded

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


def starting_point(start: Model | Architecture, sentences: Sequence[str], seed: int) -> Any:
    """Return a network and its tokenizer: a checkpoint's own, or new ones for these sentences."""
    if isinstance(start, Architecture):
        tokenizer = train_tokenizer(sentences, start.vocabulary)
        return new_bert(start, len(tokenizer), seed), tokenizer
    model, report = transformers.AutoModelForMaskedLM.from_pretrained(
        start.name, revision=start.revision, dtype="float32", output_loading_info=True
    )
    if report["missing_keys"] or model.config.model_type not in BERT_LIKE:
        raise ValueError(
            f"Cannot go on from {start.name}. Use a model that was saved with its head for "
            f"masked words, of one of these kinds: {', '.join(BERT_LIKE)}."
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(start.name, revision=start.revision)
    return model.to(pick_device()), tokenizer


def mask_tokens(
    ids: torch.Tensor, tokenizer: Any, training: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    """Choose 15% of the ordinary tokens. In training mask 80% of those, replace 10% and keep 10%.

    Otherwise mask them all, or copying the kept ones would pass for a use of context.
    """
    is_special = torch.isin(ids, torch.tensor(tokenizer.all_special_ids))
    ordinary = (~is_special).nonzero()[:, 0]
    chosen = ordinary[torch.randperm(len(ordinary))[: ceil(MASKED_SHARE * len(ordinary))]]
    fate = torch.rand(len(chosen)) if training else torch.zeros(len(chosen))
    others = torch.randint(len(tokenizer), chosen.shape)
    shown = torch.where(fate < 0.9, others, ids[chosen])
    return ids.index_put((chosen,), shown.masked_fill(fate < 0.8, tokenizer.mask_token_id)), chosen


def _losses(model: Any, tokenizer: Any, sentences: Sequence[str]) -> torch.Tensor:
    """Return the loss at each chosen token. The output layer sees no other."""
    encoded = tokenizer(list(sentences), truncation=True)["input_ids"]
    ids = torch.tensor([token for sentence in encoded for token in sentence])
    shown, chosen = mask_tokens(ids, tokenizer, model.training)
    logits = unpadded(model, shown.split([len(sentence) for sentence in encoded]), at=chosen)
    return torch.nn.functional.cross_entropy(logits, sent(ids[chosen], model), reduction="none")


def held_out_loss(model: Any, tokenizer: Any, sentences: Sequence[str]) -> float:
    """Return the mean loss in nats, with the same tokens masked on every call."""
    with evaluating(model), seeded(0):
        batches = (sentences[start : start + 32] for start in range(0, len(sentences), 32))
        return torch.cat([_losses(model, tokenizer, batch) for batch in batches]).mean().item()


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
