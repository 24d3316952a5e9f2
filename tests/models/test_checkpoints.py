"""A checkpoint is what it was trained to be, or is refused."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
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


def with_lora(base, **options):
    lora = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, **options)
    return peft.get_peft_model(base, lora).eval()


def logits_of(name, **options):
    return sh.record(name, PROMPTS, logits=True, **options).logits


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Put a folder into an empty cache of the hub, under a branch, and go offline."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def publish(folder, name, branch, commit):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.move(folder, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / branch).write_text(commit)

    return publish


def test_an_adapter_on_the_hub_gets_the_revision_of_its_base(
    make_model, tokenizer, save, publish, tmp_path
):
    publish(save(make_model(initializer_range=0.1)), "some/base", "main", 40 * "a")
    publish(save(make_model()), "some/base", "early", 40 * "b")
    adapted = with_lora(sh.load_model("some/base", revision="early")[0], revision="early")
    adapted.save_pretrained(tmp_path / "lora", save_embedding_layers=False)
    expected = plain_logits(adapted, tokenizer)
    assert_allclose(logits_of(tmp_path / "lora"), expected, atol=1e-4)
    publish(tmp_path / "lora", "some/lora", "main", 40 * "c")
    assert_allclose(logits_of("some/lora"), expected, atol=1e-4)
    assert sh.record("some/lora", PROMPTS).revision == 40 * "c"


def test_an_adapters_cache_follows_its_base(make_model, save, tmp_path):
    with_lora(sh.load_model(save(make_model()))[0]).save_pretrained(folder := tmp_path / "lora")
    before = Model(str(folder)).record(PROMPTS)["LP"]
    save(make_model(initializer_range=0.1))
    after = Model(str(folder)).record(PROMPTS)["LP"]
    assert_allclose(after, sh.record(folder, PROMPTS)["LP"], atol=1e-4)
    assert not np.allclose(before, after, atol=0.01)


def test_an_adapter_with_added_tokens(make_model, make_tokenizer, save, tmp_path):
    base, larger = sh.load_model(save(make_model()))[0], make_tokenizer()
    larger.add_tokens([f"<new {number}>" for number in range(1503 - len(larger))])
    base.resize_token_embeddings(len(larger))
    adapted = with_lora(base)
    for part in (adapted, larger):
        part.save_pretrained(tmp_path / "lora")
    assert_allclose(logits_of(tmp_path / "lora"), plain_logits(adapted, larger), atol=1e-4)


def test_scan_sees_an_adapter_on_the_embeddings(make_model, tokenizer):
    words = "January February March April June July August September".split()

    def alignment(model):
        return sh.scan(model, tokenizer=tokenizer, words=words)["alignment"].item()

    adapted = with_lora(make_model(), target_modules=["embed_tokens"])
    found = alignment(adapted)
    assert found == pytest.approx(alignment(adapted.merge_and_unload()), abs=1e-4)
    assert found != pytest.approx(alignment(make_model()), abs=1e-3)


def test_adapters_that_would_be_misread_are_refused(make_model, tokenizer, save):
    adapted = with_lora(sh.load_model(folder := save(make_model()))[0])
    adapted.save_pretrained(folder)
    with pytest.raises(OSError, match="an adapter beside a whole model"):
        sh.load_model(folder)
    activated = with_lora(make_model(), alora_invocation_tokens=[5, 6])
    with pytest.raises(ValueError, match="activated LoRA"):
        sh.record(activated, PROMPTS, tokenizer=tokenizer)


def test_bitsandbytes_cannot_reach_the_hubs_kernels(tmp_path):
    pytest.importorskip("kernels")
    (tmp_path / "bitsandbytes.py").write_text(
        "try:\n    import kernels\nexcept ImportError:\n    kernels = None"
    )
    program = (
        "from shapehappens.models.checkpoints import import_offline;"
        "print(import_offline('bitsandbytes').kernels); import kernels"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"None\n"


@pytest.mark.parametrize(
    ("extra", "is_refused"),
    [
        ("model.layers.0.self_attn.q_proj.bias", True),
        ("model.layers.1.mlp.up_proj.weight_scale", True),
        ("model.layers.0.self_attn.q_norm.weight", True),
        ("lm_head.bias", True),
        ("model.layers.0.self_attn.rotary_emb.inv_freq", False),
        ("v_head.summary.weight", False),
    ],
)
def test_a_tensor_that_would_be_dropped_is_named(extra, is_refused, make_model, tokenizer, save):
    file = save(model := make_model()) / "model.safetensors"
    save_file(load_file(file) | {extra: torch.ones(32)}, file, {"format": "pt"})
    if is_refused:
        with pytest.raises(OSError, match=f"no place for 1 of its tensors, such as {extra}"):
            sh.load_model(file.parent)
    else:
        assert_allclose(logits_of(file.parent), plain_logits(model, tokenizer), atol=1e-4)


def test_a_model_with_code_of_its_own_is_refused(make_model, save):
    model = make_model(auto_map={"AutoModelForCausalLM": "modeling_mine.Mine"})
    with pytest.raises(OSError, match="load it yourself"):
        sh.load_model(save(model))


@pytest.mark.parametrize("kind", ["bert", "gemma2"])
def test_a_folder_with_no_tokenizer_is_refused(kind, make_model, tokenizer, tmp_path):
    make_model(kind).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="knows no word"):
        sh.layer_profile(tmp_path, ["In May", "In June"])
    assert sh.record(tmp_path, PROMPTS, tokenizer=tokenizer)["LP"].shape == (3, 3, 32)


def test_a_site_that_the_tokenizer_does_not_know_is_refused(make_model):
    words = "[UNK] [CLS] [SEP] [PAD] [MASK] in may".split()
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    for prompts in (["in may", "in june"], sh.from_templates("in {m} in", m=["may", "june"])):
        with pytest.raises(ValueError, match="Prompt 1: the tokenizer does not know 'june'"):
            sh.record(make_model("bert"), prompts, tokenizer=tokenizer)


def test_a_classifier_gives_no_answers(make_model, save):
    config = make_model(tie_word_embeddings=True).config
    folder = save(transformers.AutoModelForSequenceClassification.from_config(config))
    assert sh.record(folder, PROMPTS).answers is None


def test_a_template_that_asks_the_clock_gets_a_fixed_day(make_model, make_tokenizer):
    tokenizer = make_tokenizer(
        chat_template="{{ strftime_now('%d %B %Y') }}: {{ messages[0].content }}"
    )
    recording = sh.record(make_model(), ["In May"], tokenizer=tokenizer, chat=True)
    assert recording.prompts["turn"].item() == "26 July 2024: In May"


def test_the_choices_share_of_the_probability_stands_beside_the_accuracy(make_model, tokenizer):
    asked = pd.DataFrame({"text": ["It is in"], "answer": "May", "choices": [["May", "June"]]})
    recording = sh.record(make_model(), asked, tokenizer=tokenizer, logits=True)
    ids = [tokenizer.encode(word)[1] for word in (" May", " June")]
    share = torch.tensor(recording.logits[0]).softmax(0)[ids].sum().item()
    assert recording.answers["coverage"].item() == pytest.approx(share, rel=1e-4)
    assert f"coverage={share:.2g}" in repr(recording)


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
