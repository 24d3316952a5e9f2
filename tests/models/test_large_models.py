import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tqdm.auto import tqdm

import shapehappens as sh
from shapehappens.models import load
from shapehappens.models.anatomy import find_blocks
from shapehappens.models.load import load_model

PROMPTS = sh.make_task("date", 9)
CALLS = {
    "record": lambda model, **given: sh.record(model, PROMPTS, generate=True, **given)["LP"],
    "intervene": lambda model, **given: sh.intervene(
        model, PROMPTS.iloc[[0] * 9], np.ones(model.config.hidden_size), layer=1, **given
    )["LP"],
    "layer_profile": lambda model, **given: sh.layer_profile(model, PROMPTS, **given)["isoscore"],
}


def with_room_for(model, rows, message="CUDA out of memory. Tried to allocate 2.00 GiB"):
    def check(_, args):
        if len(args[0]) > rows:
            raise RuntimeError(message)

    return find_blocks(model)[1].register_forward_pre_hook(check)


@pytest.mark.parametrize("name", CALLS)
def test_running_out_of_memory_halves_the_batch(name, make_model, tokenizer):
    model = make_model()
    expected = CALLS[name](model, tokenizer=tokenizer)
    with with_room_for(model, 2), pytest.warns(UserWarning, match="batches of 2"):
        np.testing.assert_allclose(CALLS[name](model, tokenizer=tokenizer), expected, atol=2e-4)
    with (
        with_room_for(model, 0),
        pytest.warns(UserWarning),
        pytest.raises(RuntimeError, match="single"),
    ):
        CALLS[name](model, tokenizer=tokenizer)


@pytest.mark.parametrize(
    "message", ["CUDA error: out of memory\nCUDA kernel errors", "CUBLAS_STATUS_ALLOC_FAILED when"]
)
def test_cudas_other_words_for_it_do_too(message, make_model, tokenizer):
    with with_room_for(model := make_model(), 2, message), pytest.warns(match="batches of 2"):
        CALLS["record"](model, tokenizer=tokenizer)


@pytest.mark.parametrize("kind", ["llama", "gptj"])
def test_an_edit_that_runs_out_of_memory_halves_the_batch_for_good(
    kind, make_model, tokenizer, rng
):
    model = make_model(kind, **({"rotary_dim": 4} if kind == "gptj" else {}))
    replay, edit = sh.Replay(model, PROMPTS, tokenizer=tokenizer), rng.normal(size=(9, 32))
    expected = replay.run(edit, 1)
    with with_room_for(model, 2):
        with pytest.warns(UserWarning, match="Out of memory"):
            halved = replay.run(edit, 1)
        with warnings.catch_warnings(action="error"):
            again = replay.run(edit, 1)
    for run in (halved, again):
        np.testing.assert_allclose(run["LP"], expected["LP"], atol=2e-4)
        np.testing.assert_allclose(
            run.answers["probability"], expected.answers["probability"], atol=1e-4
        )


@pytest.mark.parametrize("layers", [None, [3]])
def test_the_bar_moves_within_the_first_batch(layers, make_model, tokenizer, monkeypatch):
    model, shown, update = make_model(num_hidden_layers=4), [], tqdm.update
    monkeypatch.setattr(tqdm, "update", lambda bar, n: (update(bar, n), shown.append(bar.n)))
    sh.record(model, list(PROMPTS["text"][:6]), tokenizer=tokenizer, layers=layers)
    steps = [0, 2, 4, 6] if layers else [0, 1.5, 3, 4.5, 6]
    assert shown == pytest.approx([*steps, 6])


@pytest.mark.parametrize("kind", ["llama", "qwen2", "gemma2"])
def test_four_bits_and_a_device_map_follow_the_full_model(kind, make_model, tokenizer, tmp_path):
    full = make_model(kind, quantisable=True, initializer_range=0.02)
    full.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    small, _ = load_model(tmp_path, dtype="bfloat16", device="auto", four_bit=True)
    assert type(find_blocks(small)[0].mlp.up_proj).__name__ == "Linear4bit"
    for run in (CALLS["record"], CALLS["intervene"]):
        ours, exact = run(small, tokenizer=tokenizer), run(full, tokenizer=tokenizer)
        assert 0 < np.linalg.norm(ours - exact) < 0.3 * np.linalg.norm(exact)


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize(("native", "used"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_only_where_the_device_has_it(device, native, used, monkeypatch):
    has_it = {"cuda": not native, "cpu": not native, device: native}
    monkeypatch.setattr(load, "pick_device", lambda: SimpleNamespace(type=device))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: has_it["cuda"])
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_it["cpu"])
    assert load.usable_dtype("bfloat16") == used
