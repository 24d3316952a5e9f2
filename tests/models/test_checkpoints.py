"""A checkpoint is what it was trained to be, or is refused."""

import peft
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from safetensors.torch import load_file, save_file

import shapehappens as sh
from shapehappens.experiments.subjects import Model

pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

PROMPTS = sh.make_task("date", 3)


@pytest.fixture
def save(tokenizer, tmp_path):
    def save(model):
        for part in (model, tokenizer):
            part.save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


def drop(path, words):
    kept = {name: x for name, x in load_file(path).items() if words not in name}
    save_file(kept, path, {"format": "pt"})


def plain_logits(model, tokenizer):
    with torch.no_grad():
        rows = [model(torch.tensor([tokenizer.encode(text)])).logits for text in PROMPTS["text"]]
    return torch.stack([row[0, -1] for row in rows])


def test_without_its_head_a_model_is_read_and_gives_no_answers(make_model, tokenizer, save):
    model = make_model(tie_word_embeddings=False)
    recording = sh.record(folder := save(model.base_model), PROMPTS)
    assert recording.answers is None
    assert_allclose(recording["A"], sh.record(model, PROMPTS, tokenizer=tokenizer)["A"], atol=1e-4)
    with pytest.raises(ValueError, match="logits=True needs"):
        sh.record(folder, PROMPTS, logits=True)
    with pytest.raises(ValueError, match="without its output head"):
        Model(str(folder)).record(PROMPTS)


def test_a_head_that_is_tied_to_the_embeddings_is_not_missing(make_model, tokenizer, save):
    model = make_model(tie_word_embeddings=True)
    found = sh.record(save(model.base_model), PROMPTS, logits=True).logits
    assert_allclose(found, plain_logits(model, tokenizer), atol=1e-4)


@pytest.mark.parametrize(("kind", "lost"), [("llama", "1.mlp.up_proj"), ("bert", "1.output.dense")])
def test_a_missing_weight_is_named(kind, lost, make_model, save):
    drop((folder := save(make_model(kind))) / "model.safetensors", lost)
    with pytest.raises(OSError, match=f"lacks . of its weights, such as .*{lost}"):
        sh.load_model(folder)


def test_an_encoder_needs_no_pooler(make_model, save):
    drop((folder := save(make_model("bert"))) / "model.safetensors", "pooler")
    assert sh.record(folder, PROMPTS)["LP"].shape == (3, 3, 32)


def test_gemma_2_keeps_its_soft_cap(make_model, tokenizer, save):
    model = make_model("gemma2", attn_logit_softcapping=0.05)
    expected, (loaded, _) = plain_logits(model, tokenizer), sh.load_model(save(model), device="cpu")
    assert_allclose(plain_logits(loaded, tokenizer), expected, atol=1e-4)
    uncapped = make_model("gemma2", attn_logit_softcapping=None)
    assert (plain_logits(uncapped, tokenizer) - expected).abs().max() > 0.05

    model.config._attn_implementation = "sdpa"  # which transformers 5.0 and 5.17 choose
    given = {"tokenizer": tokenizer, "logits": True}
    assert_allclose(sh.record(model, PROMPTS, **given).logits, expected, atol=1e-4)
    same = sh.intervene(model, PROMPTS, lambda x: x, layer=0, **given)
    assert_allclose(same.logits, expected, atol=1e-4)
    assert model.config._attn_implementation == "sdpa"


def test_a_lora_folder_is_its_base_with_the_adapter(make_model, tokenizer, save, tmp_path):
    base, folder = sh.load_model(save(make_model()), device="cpu")[0], tmp_path / "lora"
    before = plain_logits(base, tokenizer)
    lora = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)
    adapted = peft.get_peft_model(base, lora)
    adapted.save_pretrained(folder)
    merged = adapted.merge_and_unload()
    expected = sh.record(merged, PROMPTS, tokenizer=tokenizer, generate=True)

    found = sh.record(folder, PROMPTS, logits=True, generate=True)
    assert_allclose(found.logits, plain_logits(merged, tokenizer), atol=1e-4)
    assert not torch.allclose(torch.tensor(found.logits), before, atol=0.05)
    assert found.answers["generated"].equals(expected.answers["generated"])
    assert found.model == str(folder)
    cached = Model(str(folder)).record(PROMPTS)
    assert_allclose(cached["LP"], expected["LP"], atol=1e-4)

    drop(folder / "adapter_model.safetensors", "layers.1.")
    with pytest.raises(OSError, match="the adapter lacks weights"):
        sh.load_model(folder)


@pytest.mark.parametrize("how", ["wrapped", "in place", "each block"])
def test_a_compiled_model_runs_as_it_is_written(how, make_model, tokenizer):
    model = make_model()
    expected = plain_logits(model, tokenizer)
    for part in {"wrapped": [], "in place": [model], "each block": model.model.layers}[how]:
        part.compile()
    model = torch.compile(model) if how == "wrapped" else model
    given = {"tokenizer": tokenizer, "logits": True}
    assert_allclose(sh.record(model, PROMPTS, generate=True, **given).logits, expected, atol=1e-4)
    same = sh.intervene(model, PROMPTS, lambda x: x, layer=1, **given)
    assert_allclose(same.logits, expected, atol=1e-4)


def test_four_bits_on_a_cpu_need_whole_blocks(make_model, save):
    with pytest.raises(ValueError, match=r"multiple of 64 inputs .*q_proj has 32 and 32"):
        sh.load_model(save(make_model()), device="cpu", four_bit=True)


def test_four_bits_that_spill_out_of_the_gpu_are_explained(make_model, save, monkeypatch):
    load = transformers.AutoModelForCausalLM.from_pretrained

    def spilling(*args, **options):
        return load(*args, **options | {"device_map": {"model": 0, "lm_head": "cpu"}})

    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", spilling)
    with pytest.raises(OSError, match="does not fit in memory"):
        sh.load_model(save(make_model(quantisable=True)), device="auto", four_bit=True)
