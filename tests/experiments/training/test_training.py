from copy import deepcopy

import numpy as np
import pandas as pd
import peft
import pytest
import torch
import transformers

from shapehappens.experiments.corpora import labelled
from shapehappens.experiments.corpora.files import Corpus
from shapehappens.experiments.subjects import Model
from shapehappens.experiments.training import loop, pretrain
from shapehappens.experiments.training.finetune import finetune
from shapehappens.experiments.training.schedule import Architecture, Schedule
from shapehappens.experiments.training.unpadded import BERT_LIKE, unpadded
from shapehappens.models.anatomy import check_length
from shapehappens.store import Unit, files_of

TOY = Corpus(("",), is_toy=True)
SENTENCES = list(labelled.wikineural("val", TOY)["text"])


@pytest.fixture(scope="module")
def wordpieces():
    return pretrain.train_tokenizer(SENTENCES, 400)


def encoder(kind, family=transformers.AutoModel, **options):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=400, intermediate_size=64, **sizes, **options
    )
    torch.manual_seed(0)
    return family.from_config(config).eval()


@pytest.mark.parametrize("kind", BERT_LIKE)
def test_sentences_that_share_a_row_do_not_see_each_other(kind, rng):
    with_head = encoder(kind, transformers.AutoModelForMaskedLM, initializer_range=0.3)
    adapter = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False)
    adapted = peft.get_peft_model(encoder(kind), adapter).eval()
    sentences = [torch.from_numpy(rng.integers(5, 400, n)) for n in rng.integers(2, 70, 9)]
    some = torch.tensor([90, 3, 41])
    for model in (with_head, with_head.base_model, adapted):
        alone = torch.cat([model(ids[None])[0][0] for ids in sentences])
        torch.testing.assert_close(unpadded(model, sentences), alone, atol=1e-4, rtol=0)
        chosen = unpadded(model, sentences, at=some)
        torch.testing.assert_close(chosen, alone[some], atol=1e-4, rtol=0)


def test_the_length_limit_allows_for_robertas_unused_positions():
    model = encoder("roberta", max_position_embeddings=20)
    check_length(model, 18, "Text")
    assert model(torch.full((1, 18), 7)).last_hidden_state.shape[1] == 18
    with pytest.raises(ValueError, match="at most 18"):
        check_length(model, 19, "Text")


def test_the_vocabulary_is_cased_and_repeats_exactly(wordpieces):
    assert pretrain.train_tokenizer(SENTENCES, 400).get_vocab() == wordpieces.get_vocab()
    assert wordpieces.tokenize("The the") == ["The", "the"]
    assert wordpieces.convert_ids_to_tokens(range(5)) == pretrain.SPECIAL


def test_masking_has_berts_proportions(wordpieces):
    torch.manual_seed(0)
    ids = torch.randint(0, 400, (100_000,))
    shown, chosen = pretrain.mask_tokens(ids, wordpieces, training=True)
    assert (
        len(chosen) / (ids >= 5).sum() == pytest.approx(0.15, abs=1e-4) and ids[chosen].min() >= 5
    )
    assert (shown[chosen] == 4).float().mean() == pytest.approx(0.8, abs=0.015)
    assert (shown[chosen] == ids[chosen]).float().mean() == pytest.approx(0.1, abs=0.015)
    assert set((shown != ids).nonzero()[:, 0].tolist()) <= set(chosen.tolist())
    shown, chosen = pretrain.mask_tokens(ids, wordpieces, training=False)
    assert (shown[chosen] == 4).all()


def test_the_rate_rises_and_falls_in_lines():
    rates = [Schedule(1, 1, 2.0, warmup=0.2).rate(step, 10) for step in range(10)]
    assert rates == pytest.approx([1, 2, 2, 1.75, 1.5, 1.25, 1, 0.75, 0.5, 0.25])


def test_a_killed_run_resumes_to_the_same_weights_and_log(wordpieces, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setenv("SHAPEHAPPENS_CACHE", str(tmp_path))

    def run(name, dies_at=None):
        model, calls = pretrain.new_bert(Architecture(1, 32, 400), len(wordpieces), 0), []

        def measure():
            calls.append(1)
            if len(calls) == dies_at:
                raise KeyboardInterrupt
            return [{"loss": pretrain.held_out_loss(model, wordpieces, SENTENCES)}]

        def compute():
            log.extend(pretrain.pretrain(model, wordpieces, SENTENCES, schedule, measure, 2))
            return {}

        schedule, log = Schedule(2, 12, 1e-2), []
        files_of(Unit("study", {"name": name}, {}, compute))
        return model.state_dict(), log, len(calls)

    weights, log, _ = run("whole")
    assert [row["epoch"] for row in log] == [0, 0.5, 1, 1.5, 2] and log[-1]["loss"] < log[0][
        "loss"
    ] - 0.5
    with pytest.raises(KeyboardInterrupt):
        run("killed", dies_at=4)
    for measures_left in (2, 0):  # once from the kill, and once from the end
        resumed, resumed_log, calls = run("killed")
        assert (resumed_log, calls) == (log, measures_left)
        torch.testing.assert_close(resumed, weights, atol=1e-6, rtol=0)
    (checkpoint,) = tmp_path.glob("checkpoints/killed-*.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    assert run("killed")[2] == 5


@pytest.mark.parametrize(
    "task", [labelled.parts_of_speech, labelled.sentiment, labelled.complexity]
)
def test_fine_tuning_learns_a_rule_for_words_sentences_and_pairs(task, wordpieces):
    model, (seen, held_out) = encoder("bert", initializer_range=0.15), task(TOY)
    before = deepcopy(model.get_input_embeddings().weight.data)
    truth, predicted = finetune(model, wordpieces, seen, held_out, Schedule(12, 16, 3e-3))
    assert np.mean(truth == predicted) > 0.9
    changed = (model.get_input_embeddings().weight != before).any(dim=1)
    assert changed[wordpieces.convert_tokens_to_ids("the")] and not changed[-1]


def test_gaze_is_learned_unless_it_is_shuffled(wordpieces, beside):
    correlations = []
    for task in ("gaze", "shuffled gaze"):
        tables = beside("finetuning").examples(task, "en_3", TOY, None)
        truth, predicted = finetune(encoder("bert"), wordpieces, *tables, Schedule(20, 16, 2e-2))
        correlations.append(np.corrcoef(truth[:, 2], predicted[:, 2])[0, 1])
    assert correlations[0] > 0.4 > abs(correlations[1])


def test_pretraining_goes_on_from_a_checkpoint_unless_it_has_no_head(wordpieces, tmp_path):
    saved = encoder("distilbert", transformers.AutoModelForMaskedLM, hidden_dim=64)
    for name, network in {"whole": saved, "bare": saved.base_model}.items():
        network.save_pretrained(tmp_path / name)
        wordpieces.save_pretrained(tmp_path / name)
    model, tokenizer = pretrain.starting_point(Model(str(tmp_path / "whole")), [], seed=1)
    torch.testing.assert_close(model.cpu().state_dict(), saved.state_dict())
    before = pretrain.held_out_loss(model, tokenizer, SENTENCES)
    pretrain.pretrain(model, tokenizer, SENTENCES, Schedule(2, 12, 1e-2), list, 1)
    assert pretrain.held_out_loss(model, tokenizer, SENTENCES) < before - 0.5
    with pytest.raises(ValueError, match="saved with its head"):
        pretrain.starting_point(Model(str(tmp_path / "bare")), [], seed=1)


def test_the_two_control_orders(beside, rng):
    in_order = beside("pretraining").in_order
    sentences = pd.DataFrame({"length": rng.permutation(43)})
    uniform = in_order(sentences, "batches of one length", 4, 0)["length"].to_numpy()
    batches = [set(uniform[start : start + 4] // 4) for start in range(0, 43, 4)]
    assert sorted(uniform) == list(range(43)) != list(uniform)
    assert all(len(batch) == 1 for batch in batches)
    narrow = in_order(sentences, "narrow ending", 4, 0)["length"]
    assert list(narrow[:21]) == list(sentences["length"][:21])
    assert list(narrow[21:]) == [0, 1, 2, 3] * 5 + [0, 1]
