"""Models that a batch would mislead: each gives its plain pass's values, or is refused."""

import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import peft
import pytest
import torch
import transformers
from accelerate import cpu_offload
from numpy.testing import assert_allclose

import shapehappens as sh
from shapehappens.models.vectors import stream_vectors

pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

CONTEXT = "Ian was born on the 9th of May. "
TEXTS = ["Ian was", f"{CONTEXT}He is", f"{CONTEXT}It was", f"{CONTEXT * 3}So", "Eva was born in"]
PROMPTS = pd.DataFrame({"text": TEXTS, "answer": "May", "choices": [["May", "June"]] * 5})
PROMPTS = PROMPTS.assign(TE_start=0, TE_end=3)
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"intermediate_size": 64, "vocab_size": 1500, "initializer_range": 0.2, "pad_token_id": 1}
TEXT = {**SIZES, "num_key_value_heads": 2, "head_dim": 8}
VISION = {**SIZES, "image_size": 16, "patch_size": 8}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [8.0] * 4}
GEMMA_3N = {
    **TEXT,
    "vocab_size_per_layer_input": 1500,
    "hidden_size_per_layer_input": 8,
    "num_kv_shared_layers": 0,
    "laurel_rank": 4,
    "activation_sparsity_pattern": [0.0, 0.0],
    "layer_types": ["sliding_attention", "full_attention"],
}
NEMOTRON_H = {
    **{name: value for name, value in TEXT.items() if name != "num_hidden_layers"},
    "layers_block_type": ["mamba", "attention"],
    "mamba_num_heads": 4,
    "mamba_head_dim": 16,
    "n_groups": 1,
    "ssm_state_size": 4,
    "chunk_size": 8,
}
LM, BARE = transformers.AutoModelForCausalLM, transformers.AutoModel
WITH_IMAGES = transformers.AutoModelForImageTextToText


def build(kind, family, options):
    torch.manual_seed(0)
    return family.from_config(transformers.AutoConfig.for_model(kind, **options)).eval()


def plain(model, ids, layer=1):
    """Return the states ``[tokens, d]`` as transformers reports them, and the output."""
    with torch.no_grad():
        ids = torch.tensor([ids])
        given = {"attention_mask": torch.ones_like(ids), "output_hidden_states": True}
        output = model(input_ids=ids, **given)
    # Mamba and RWKV do not list their embeddings, and Gemma 3n has four streams.
    states = output.hidden_states[layer - (model.config.model_type in ("mamba", "rwkv"))]
    return (states[0] if states.ndim == 4 else states)[0, -ids.shape[1] :].numpy(), output


def assert_all_plain(model, tokenizer, falls_back):
    def told():
        return (
            pytest.warns(UserWarning, match="one prompt at a time") if falls_back else nullcontext()
        )

    with told():
        recording = sh.record(model, PROMPTS, tokenizer=tokenizer, progress=False)
    with warnings.catch_warnings(action="ignore"):
        replay = sh.Replay(model, PROMPTS, tokenizer=tokenizer)
        batches = stream_vectors(model, tokenizer, [(text, None) for text in TEXTS], ["sentence"])
        states, places = map(np.concatenate, zip(*(b["sentence"] for b in batches), strict=True))
    means = states[np.argsort(places[:, 0])]
    runs = recording, replay.clean, replay.run(np.zeros(32), 1)
    may, june = (tokenizer.encode(f" {month}")[1] for month in ("May", "June"))
    for row, text in enumerate(TEXTS):
        ids = tokenizer.encode(text)
        states, output = plain(model, ids)
        assert_allclose(means[row, 1], states[1:].mean(axis=0), atol=1e-4)
        for run in runs:
            assert_allclose(run["LP"][row, 1], states[-1], atol=1e-4)
            assert_allclose(
                run["TE"][row, 1], states[len(tokenizer.encode(text[:3])) - 1], atol=1e-4
            )
            if "logits" in output:
                wanted = output.logits[0, -1].log_softmax(0)[[may, june]]
                assert_allclose(
                    [*run.answers["log_probabilities"][row].values()], wanted, atol=1e-4
                )
        if "logits" in output:
            assert_allclose(recording["A"][row, 1], plain(model, [*ids, may])[0][-1], atol=1e-4)
    edited = replay.run(np.arange(32), 0)
    assert_allclose(edited["TE"][:, 0], replay.clean["TE"][:, 0] + np.arange(32), atol=1e-4)
    assert not np.allclose(edited["LP"], replay.clean["LP"], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "family", "options"),
    [
        ("llama", LM, {**TEXT, "is_causal": False}),
        ("gemma3_text", LM, {**TEXT, "use_bidirectional_attention": True}),
        ("convbert", BARE, {**SIZES, "embedding_size": 32}),
        ("convbert", BARE, {**SIZES, "embedding_size": 32, "initializer_range": 0.05}),
        ("fnet", BARE, SIZES),
        (
            "phi3",
            LM,
            {**SIZES, "original_max_position_embeddings": 20, "rope_parameters": LONG_ROPE},
        ),
    ],
)
def test_where_a_batch_differs_the_plain_pass_is_used(kind, family, options, tokenizer):
    assert_all_plain(build(kind, family, options), tokenizer, falls_back=True)


@pytest.mark.parametrize(
    ("kind", "family", "options"),
    [
        ("mamba", LM, {**SIZES, "state_size": 4}),
        ("rwkv", LM, SIZES),
        ("nemotron_h", LM, NEMOTRON_H),
        ("gemma3", LM, {"text_config": TEXT, "vision_config": VISION, "mm_tokens_per_image": 4}),
        ("gemma3n_text", LM, GEMMA_3N),
        ("mistral3", WITH_IMAGES, {"text_config": TEXT, "vision_config": VISION}),
        ("longformer", BARE, {**SIZES, "attention_window": 8}),
        ("bloom", LM, SIZES),
    ],
)
def test_other_kinds_of_model_are_read_in_batches(kind, family, options, tokenizer):
    assert_all_plain(build(kind, family, options), tokenizer, falls_back=False)


@pytest.mark.parametrize("method", ["PromptTuningConfig", "PrefixTuningConfig", "LoraConfig"])
def test_an_adapter_has_its_effect(method, make_model, tokenizer):
    is_lora = method == "LoraConfig"
    options = {"init_lora_weights": False} if is_lora else {"num_virtual_tokens": 3}
    model = peft.get_peft_model(
        make_model(), getattr(peft, method)(task_type="CAUSAL_LM", **options)
    )
    assert_all_plain(model.eval(), tokenizer, falls_back=False)


def test_offloaded_weights(make_model, tokenizer):
    model = cpu_offload(make_model(), "cpu")
    assert model.device.type == "meta"
    assert_all_plain(model, tokenizer, falls_back=False)
    written = [
        sh.record(each, PROMPTS, tokenizer=tokenizer, generate=True).answers["generated"]
        for each in (model, make_model())
    ]
    assert written[0].equals(written[1])


def test_a_wrapper_of_a_text_model_loads_with_its_head(tokenizer, tmp_path):
    model = build("mistral3", WITH_IMAGES, {"text_config": TEXT, "vision_config": VISION})
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    expected = sh.record(model, PROMPTS, tokenizer=tokenizer).answers["probability"]
    assert_allclose(sh.record(tmp_path, PROMPTS).answers["probability"], expected)


@pytest.mark.parametrize(
    ("kind", "family", "options", "message"),
    [
        ("albert", BARE, SIZES, "no block of its own"),
        ("xlm", BARE, SIZES, "no block of its own"),
        ("xlnet", BARE, {"d_model": 32, "n_layer": 2, "n_head": 4}, r"not \[batch, tokens, d\]"),
        ("t5", BARE, {"d_model": 32, "num_layers": 2, "d_ff": 8}, "is an encoder-decoder"),
        ("mpt", LM, {**SIZES, "max_seq_len": 20}, r"Prompt 3 has \d\d tokens.* at most 20"),
        (
            "gemma3",
            LM,
            {"text_config": {**TEXT, "max_position_embeddings": 20}, "vision_config": VISION},
            r"Prompt 3 has \d\d tokens.* at most 20",
        ),
    ],
)
def test_a_refusal_names_its_cause(kind, family, options, message, tokenizer):
    with pytest.raises(ValueError, match=message):
        sh.record(build(kind, family, options), PROMPTS, tokenizer=tokenizer)
