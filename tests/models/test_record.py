"""`record` against a plain forward pass of each prompt on its own."""

import numpy as np
import pandas as pd
import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from numpy.testing import assert_allclose
from transformers import AutoConfig, BertTokenizer

from shapehappens import from_templates, make_task, record
from shapehappens._support.arrays import layer_numbers
from shapehappens.models.anatomy import find_blocks
from shapehappens.models.generate import first_choice
from shapehappens.models.load import load_model
from shapehappens.models.packing import Request, pack
from shapehappens.models.tokens import encode, tokens_within

# Falling back on the plain pass would hide a fault in the fast one.
pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

CAUSAL = (
    "llama mistral qwen2 qwen3 gemma2 gemma3_text gpt2 gpt_neox smollm3 granite olmo2 phi3".split()
)
DEVICES = [
    "cpu",
    *["cuda"] * torch.cuda.is_available(),
    *["mps"] * torch.backends.mps.is_available(),
]
FINAL_NORMS = {"gpt2": "ln_f", "gpt_neox": "final_layer_norm"}
PROMPTS = pd.concat([make_task("date", 5), make_task("next_month", 3)]).iloc[
    [5, 0, 1, 6, 2, 7, 3, 4]
]
SHARED = pd.concat(
    [
        make_task(name, 3, shared_context=True)
        for name in ("date", "date_season", "date_temperature", "date")
    ]
)


def alone(model, ids):
    """Return every layer before the final norm, ``[tokens, layers + 1, d]``."""
    kind, base = model.config.model_type, model.base_model
    name = FINAL_NORMS.get(kind, "norm")
    norm = getattr(base, name, None)
    setattr(base, name, torch.nn.Identity())
    with torch.no_grad():
        states = base(
            torch.tensor([ids], device=model.device), output_hidden_states=True
        ).hidden_states
    setattr(base, name, norm)
    return torch.stack(states, dim=2)[0].cpu().numpy()


def assert_plain(recording, model, tokenizer, prompts):
    for index, row in enumerate(prompts.itertuples()):
        texts = {"TE": row.text[: row.TE_end], "LP": row.text, "A": f"{row.text} {row.answer}"}
        for site, text in texts.items():
            assert_allclose(
                recording[site][index], alone(model, tokenizer.encode(text))[-1], atol=2e-4
            )
        with torch.no_grad():
            logits = model(torch.tensor([tokenizer.encode(row.text)], device=model.device)).logits[
                0, -1
            ]
        among = logits[[tokenizer.encode(f" {choice}")[1] for choice in row.choices]].softmax(0)
        answer = recording.answers.iloc[index]
        assert answer["predicted"] == row.choices[among.argmax()]
        assert answer["probability"] == pytest.approx(
            among[row.choices.index(row.answer)].item(), abs=1e-4
        )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", CAUSAL)
@pytest.mark.parametrize("prompts", [PROMPTS, SHARED], ids=["unrelated", "shared contexts"])
def test_batched_equals_one_by_one(kind, prompts, device, make_model, make_tokenizer):
    # Left padding and a pad token that is also a real token are the settings that catch tools out.
    model, tokenizer = make_model(kind), make_tokenizer(padding_side="left", pad_token="</s>")
    recording = record(model, prompts, tokenizer=tokenizer, batch_size=3, device=device)
    assert recording["TE"].shape == (len(prompts), 3, 32)
    assert recording["TE"].dtype == np.float32
    assert_plain(recording, model, tokenizer, prompts)
    assert recording.accuracy == np.mean(
        recording.answers["predicted"].to_numpy() == prompts["answer"].to_numpy()
    )


@pytest.mark.parametrize("kind", CAUSAL)
def test_shared_contexts_are_read_once(kind, make_model, tokenizer):
    model, shapes = make_model(kind), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: shapes.append(x[0].shape))
    record(model, SHARED, tokenizer=tokenizer)
    assert [rows for rows, _ in shapes if rows > 1] == [3]
    trees = pack([Request(prompt.ids) for prompt in encode(tokenizer, SHARED)], True, True)
    assert [len(tree.paths) for tree in trees] == [4, 4, 4]


@pytest.mark.parametrize("window", [8, 80])
def test_a_short_sliding_window_is_respected(window, make_model, tokenizer):
    model, long = make_model("gemma2", sliding_window=window), PROMPTS[1:2]
    prompts = pd.concat([SHARED, long.assign(text=long["text"] * 3)])
    assert_plain(record(model, prompts, tokenizer=tokenizer), model, tokenizer, prompts)


@pytest.mark.parametrize("device", DEVICES)
def test_an_encoder_is_read_without_the_answer_and_before_its_separator(
    device, make_model, make_tokenizer
):
    model, tokenizer = make_model("bert"), make_tokenizer("<s> $A </s>")
    recording = record(model, PROMPTS, tokenizer=tokenizer, device=device)
    assert (list(recording), recording.accuracy) == (["TE", "LP"], None)
    for index, row in enumerate(PROMPTS.itertuples()):
        states = alone(model, tokenizer.encode(row.text))
        assert_allclose(recording["LP"][index], states[-2], atol=1e-4)
        assert_allclose(
            recording["TE"][index],
            states[len(tokenizer.encode(row.text[: row.TE_end])) - 2],
            atol=1e-4,
        )


def test_an_added_eos_does_not_come_between_prompt_and_answer(
    make_model, make_tokenizer, tokenizer
):
    model = make_model()
    assert_plain(
        record(model, PROMPTS, tokenizer=make_tokenizer("<s> $A </s>")), model, tokenizer, PROMPTS
    )


def test_the_last_layer_is_before_the_final_norm(make_model, tokenizer):
    model = make_model()
    last = torch.tensor(record(model, ["Ian was born"], tokenizer=tokenizer)["LP"][0, -1])
    normed = model.model(torch.tensor([tokenizer.encode("Ian was born")])).last_hidden_state[0, -1]
    assert torch.allclose(model.model.norm(last), normed, atol=1e-5)
    assert not torch.allclose(last, normed, atol=0.1)


def test_a_chat_template_gives_one_bos_and_moves_the_spans(make_model, make_tokenizer):
    tokenizer = make_tokenizer(chat_template="<s>User: {{ messages[0].content }}</s>Bot:")
    model, row = make_model(), PROMPTS.iloc[0]
    ids = tokenizer.encode(f"<s>User: {row.text}</s>Bot:", add_special_tokens=False)
    by_us = record(model, PROMPTS[:1].drop(columns="answer"), tokenizer=tokenizer, chat=True)
    by_user = record(model, [tokenizer.decode(ids)], tokenizer=tokenizer)
    assert ids.count(0) == 1
    assert_allclose(by_us["LP"][0], alone(model, ids)[-1], atol=1e-4)
    assert_allclose(by_user["LP"], by_us["LP"], atol=1e-4)
    assert_allclose(
        by_us["TE"][0],
        alone(model, tokenizer.encode(f"User: {row.text[: row.TE_end]}"))[-1],
        atol=1e-4,
    )


def test_zero_width_offsets(make_tokenizer):
    tokenizer = make_tokenizer(trim=True)
    text = "born in May  today"
    assert any(
        start == end > 0
        for start, end in tokenizer(text, return_offsets_mapping=True).offset_mapping
    )
    (prompt,) = encode(tokenizer, pd.DataFrame({"text": [text], "TE_start": [8], "TE_end": [11]}))
    assert tokenizer.decode(prompt.ids[prompt.positions["TE"]]) == " May"
    every_offset_empty = [(0, 0), (0, 0), (4, 4), (7, 7), (11, 11)]
    assert tokens_within(every_offset_empty, [1, 2, 3, 4], 7, 11) == [3]


def test_a_character_split_into_bytes_is_read_at_its_last(tokenizer):
    (prompt,) = encode(
        tokenizer, pd.DataFrame({"text": ["in 東京 now"], "TE_start": [3], "TE_end": [5]})
    )
    assert tokenizer.decode(prompt.ids[1 : prompt.positions["TE"] + 1]) == "in 東京"


def test_a_block_that_returns_a_tuple_keeps_it(make_model, tokenizer):
    class WithExtras(torch.nn.Module):
        def __init__(self, block):
            super().__init__()
            self.block = block

        def forward(self, *args, **kwargs):
            return self.block(*args, **kwargs), "attention weights"

    model = make_model()
    expected = record(model, PROMPTS, tokenizer=tokenizer)["LP"]
    blocks, passed_on = find_blocks(model), []
    blocks[-1] = WithExtras(blocks[-1])
    model.model.norm.register_forward_pre_hook(
        lambda _, args: passed_on.append(args[0][1]) or args[0][0]
    )
    assert_allclose(record(model, PROMPTS, tokenizer=tokenizer)["LP"], expected)
    assert set(passed_on) == {"attention weights"}


@pytest.mark.parametrize("device", DEVICES)
def test_half_precision_is_widened_and_its_overflow_reported(device, make_model, tokenizer):
    exact = record(make_model(), SHARED, tokenizer=tokenizer)["LP"]
    rough = record(make_model().bfloat16(), SHARED, tokenizer=tokenizer, device=device)["LP"]
    assert rough.dtype == np.float32
    assert np.linalg.norm(rough - exact) < 0.1 * np.linalg.norm(exact)
    model = make_model().half().train()
    model.model.layers[0].mlp.down_proj.weight.data *= 6e4
    with pytest.raises(FloatingPointError, match="float16"):
        record(model, PROMPTS, tokenizer=tokenizer, device=device)
    assert model.training
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())


class Packed(torch.nn.Module):
    """Like a quantised layer: weights as one column of bytes, and output that is not contiguous."""

    def __init__(self, linear):
        super().__init__()
        self.size = linear.weight.shape
        self.weight = torch.nn.Parameter(linear.weight.data.view(torch.uint8).reshape(-1, 1), False)

    def forward(self, x):
        return (self.weight.flatten().view(torch.float32).reshape(self.size) @ x.mT).mT


def test_a_model_with_packed_weights_is_neither_moved_nor_reshaped(make_model, tokenizer):
    model = make_model()
    expected = record(model, PROMPTS, tokenizer=tokenizer)
    for block in model.model.layers:
        block.mlp.down_proj = Packed(block.mlp.down_proj)
    model.lm_head, model.to = Packed(model.lm_head), None
    recording = record(model, PROMPTS, tokenizer=tokenizer)
    assert_allclose(recording["A"], expected["A"], atol=1e-4)
    assert recording.accuracy == expected.accuracy


def test_dropout_is_off_while_recording(make_model, tokenizer):
    model = make_model("gpt2")
    expected = record(model, PROMPTS, tokenizer=tokenizer)["LP"]
    assert_allclose(record(model.train(), PROMPTS, tokenizer=tokenizer)["LP"], expected)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["gpt2", "llama", "gemma2", "bloom"])
def test_generation_is_greedy_and_as_for_one_prompt_at_a_time(kind, device, make_model, tokenizer):
    model = make_model(kind)
    tastes = {"do_sample": True, "repetition_penalty": 5.0, "suppress_tokens": [*range(2, 1400)]}
    model.generation_config.update(**tastes)
    recording = record(model, PROMPTS, tokenizer=tokenizer, generate=True, device=device)
    for text, written in zip(PROMPTS["text"], recording.answers["generated"], strict=True):
        ids = tokenizer.encode(text)
        for _ in range(8):
            ids.append(int(model(torch.tensor([ids], device=device)).logits[0, -1].argmax()))
        assert written == tokenizer.decode(ids[-8:], skip_special_tokens=True)
    assert recording.generated_accuracy == recording.answers["generated_correct"].mean()
    assert model.generation_config.suppress_tokens == tastes["suppress_tokens"]


def test_prompts_of_different_lengths_are_continued_together(make_model, tokenizer):
    model, shapes = make_model(), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: shapes.append(x[0].shape))
    record(model, PROMPTS, tokenizer=tokenizer, generate=True)
    assert shapes[-7:] == [(len(PROMPTS), 1)] * 7


def test_batches_are_sized_by_tokens_unless_they_are_capped(make_model, tokenizer):
    model, shapes = make_model(), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: shapes.append(x[0].shape))
    record(model, make_task("date", 300), tokenizer=tokenizer)
    assert 4096 < max(rows * width for rows, width in shapes) <= 8192
    shapes.clear()
    record(model, PROMPTS, tokenizer=tokenizer, batch_size=2)
    assert max(rows for rows, _ in shapes) == 2


def test_generation_stops_at_the_context_limit(make_model, tokenizer):
    prompts = make_task("next_month", 1)
    ids = tokenizer.encode(prompts["text"][0])
    model = make_model("gpt2", n_positions=len(ids) + 2)
    for _ in range(2):
        ids.append(int(model(torch.tensor([ids])).logits[0, -1].argmax()))
    written = record(model, prompts, tokenizer=tokenizer, generate=True).answers["generated"]
    assert written.item() == tokenizer.decode(ids[-2:])


def test_the_first_whole_name_is_the_generated_answer():
    assert first_choice(" Annabel? No, Bob, then Anna", ["Anna", "Bob"]) == "Bob"
    assert first_choice(" nobody", ["Anna", "Bob"]) is None
    assert first_choice(" New York.", ["New", "New York"]) == "New York"


@pytest.mark.parametrize("pool", ["first", "mean", "last"])
def test_chosen_layers_and_a_pooled_span(pool, make_model, tokenizer):
    model, prompts = make_model(), from_templates("Ian saw {it} today", it=["a zebra", "the Zulu"])
    recording = record(model, prompts, tokenizer=tokenizer, layers=[2, 1], pool=pool)
    assert recording.layers == layer_numbers(recording["it"], 2) == [2, 1]
    for row, text in enumerate(prompts["text"]):
        states = alone(model, tokenizer.encode(text.removesuffix(" today")))[:, [2, 1]]
        span = states[len(tokenizer.encode("Ian saw")) :]
        wanted = {"first": span[0], "mean": span.mean(axis=0), "last": span[-1]}
        assert len(span) > 2
        assert_allclose(recording["it"][row], wanted[pool], atol=1e-4)


def test_blocks_after_the_last_layer_asked_for_do_not_run(make_model, tokenizer):
    model = make_model()
    find_blocks(model)[1].register_forward_pre_hook(lambda *_: 1 / 0)
    assert record(model, ["Ian", "Eva"], tokenizer=tokenizer, layers=[1])["LP"].shape == (2, 1, 32)


@pytest.fixture(scope="module")
def uncased():
    words = "[UNK] [CLS] [SEP] [PAD] [MASK] the cafe resume is open".split()
    return BertTokenizer(vocab={word: number for number, word in enumerate(words)})


@pytest.mark.parametrize(
    ("text", "at"),
    [("the \u200b cafe", 4), ("the cafe\u0301 is", 8), ("the re\u0301sume", 6), ("the cafe", 3)],
)
def test_a_site_that_the_tokenizer_drops_is_refused(text, at, make_model, uncased):
    prompts = pd.DataFrame({"text": ["the cafe", text], "X_start": [0, at], "X_end": [3, at + 1]})
    with pytest.raises(ValueError, match=r"Prompt 12: the tokenizer drops .* site X"):
        record(make_model("bert"), prompts.set_axis([11, 12]), tokenizer=uncased)


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_truncated_weights_are_named(name, kept, make_model, tokenizer, tmp_path):
    model, path = make_model(), tmp_path / name
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    if not path.exists():
        (tmp_path / "model.safetensors").unlink()
        torch.save(model.state_dict(), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(OSError, match=r"cut short or damaged|its files are whole"):
        load_model(tmp_path)


def test_a_folder_loads_trained_or_untrained(make_model, tokenizer, tmp_path):
    model = make_model()
    model.model.norm.weight.data *= 2
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert_plain(record(tmp_path, PROMPTS), model, tokenizer, PROMPTS)
    first, again, other = (load_model(tmp_path, untrained=True, seed=seed)[0] for seed in (1, 1, 2))
    assert (first.model.norm.weight == 1).all()
    assert first.lm_head.weight.equal(again.lm_head.weight)
    assert not first.lm_head.weight.equal(other.lm_head.weight)


def test_a_missing_model(tmp_path):
    with pytest.raises(OSError, match=r"Cannot load model '.*nothing'"):
        record(tmp_path / "nothing", ["Hello"])


def test_a_gated_model(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no access") from GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr(AutoConfig, "from_pretrained", refuse)
    with pytest.raises(OSError, match=r"'some/model' is gated.*hf auth login"):
        record("some/model", ["Hello"])


@pytest.mark.parametrize(
    ("prompts", "options", "message"),
    [
        ([], {}, "no prompts"),
        (["Hello", " "], {}, "Prompt 1 has no text"),
        (PROMPTS.assign(TE_end=999), {}, "not inside its text"),
        (PROMPTS[["text", "text"]], {}, "more than one column named 'text'"),
        (PROMPTS.assign(answer="Nobody"), {}, "not among"),
        (PROMPTS, {"sites": ["CC"]}, "these prompts have"),
        (PROMPTS, {"tokenizer": None}, "needs its tokenizer"),
        (PROMPTS, {"batch_size": 0}, "batch_size must be 1 or more"),
        (PROMPTS, {"device": "tpu"}, "not available"),
        (PROMPTS, {"layers": [3]}, "no layer 3: this model has 0 to 2"),
        (PROMPTS, {"layers": []}, "layers is empty"),
        (PROMPTS, {"pool": "max"}, "pool is one of last, mean, first"),
        (PROMPTS, {"revision": "main"}, "already loaded"),
        (PROMPTS.assign(LP_start=0, LP_end=1), {}, "LP is a site already"),
        (["Hello"], {"generate": True}, "prompts with choices"),
        (["on " * 2000], {}, "at most 1024"),
    ],
)
def test_bad_input_names_the_cause(prompts, options, message, make_model, tokenizer):
    with pytest.raises(ValueError, match=message):
        record(make_model("gpt2"), prompts, **{"tokenizer": tokenizer, **options})


def test_a_space_before_the_answer_is_read_as_the_tokenizer_would_have_it(make_model, tokenizer):
    model, prompts = make_model(), make_task("next_month", 4)
    spaced = record(model, prompts.assign(text=prompts["text"] + " "), tokenizer=tokenizer)
    assert spaced.answers.equals(record(model, prompts, tokenizer=tokenizer).answers)

    digits = make_task("recall_hour", 1).assign(answer="0", choices=[["0", "x"]])
    (encoded,) = encode(tokenizer, digits)
    assert [tokenizer.decode(token) for token in encoded.ids[-1:] + encoded.answer] == [" ", "0"]
