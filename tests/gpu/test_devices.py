"""`make gpu-check`: each way of placing a tiny model gives what the CPU gives in float32."""

import gc
from contextlib import contextmanager

import accelerate
import numpy as np
import pytest
import torch
from accelerate.utils import get_max_memory, send_to_device

import shapehappens as sh
from shapehappens.data.tasks.names import NAMES
from shapehappens.experiments.corpora import labelled
from shapehappens.experiments.training import loop, pretrain
from shapehappens.experiments.training.finetune import finetune
from shapehappens.experiments.training.schedule import Architecture, Schedule
from shapehappens.models.load import pick_device

# Falling back on the plain pass would hide a fault in the fast one.
pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

GPU = pick_device().type
needs_gpu = pytest.mark.skipif(GPU == "cpu", reason="there is no GPU")
needs_cuda = pytest.mark.skipif(GPU != "cuda", reason="there is no CUDA GPU")
needs_two = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are not two GPUs")

PROMPTS = sh.make_task("date", 6)
# The share of their length by which states may differ from the CPU's.
FLOAT32, BFLOAT16, FOUR_BITS = 1e-4, 0.03, 0.3


@pytest.fixture(scope="module")
def tokenizer(make_tokenizer):
    tokenizer = make_tokenizer()
    tokenizer.add_tokens([f" {name}" for name in NAMES])
    return tokenizer


@pytest.fixture
def save(make_model, tokenizer, tmp_path):
    def save(kind="llama", **options):
        options = {"vocab_size": len(tokenizer), "initializer_range": 0.05, **options}
        for part in (make_model(kind, **options), tokenizer):
            part.save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


def load(folder, device="cpu", **options):
    return sh.load_model(folder, device=device, **options)[0]


def readings(model, tokenizer):
    """Record, edit at every layer, profile, generate, and edit two sites at once."""
    rng, given = np.random.default_rng(0), {"tokenizer": tokenizer, "logits": True}
    recording = sh.record(model, PROMPTS, generate=True, progress=False, **given)
    replay, width = sh.Replay(model, PROMPTS, **given), model.config.hidden_size
    edited = [replay.run(rng.normal(size=width) / 4, layer) for layer in (2, 0, 1)]
    profile = sh.layer_profile(model, PROMPTS, tokenizer=tokenizer, progress=False)
    both = PROMPTS.assign(N_start=0, N_end=PROMPTS["text"].str.index(" "))
    edits = rng.normal(size=(len(both), 2, width))
    twice = sh.intervene(model, both, edits, layer=1, site=["N", "TE"], tokenizer=tokenizer)
    numbers = {
        "recorded states": np.stack(list(recording.values())),
        "recorded logits": recording.logits,
        "edited states": np.stack([run[site] for run in edited for site in run]),
        "edited logits": np.stack([run.logits for run in edited]),
        "profile": profile["isoscore"].to_numpy(),
    }
    choices = {
        "generated": recording.answers["generated"].to_numpy(),
        "edited twice": twice.answers["predicted"].to_numpy(),
    }
    return numbers, choices


def assert_agree(found, expected, tolerance):
    for name, exact in expected[0].items():
        gap = np.linalg.norm(found[0][name] - exact) / np.linalg.norm(exact)
        print(f"{name}: {gap:.1e}")
        assert gap < tolerance, name
    for name, exact in expected[1].items():  # rounding may turn a close choice
        assert tolerance > FLOAT32 or list(found[1][name]) == list(exact), name


@needs_gpu
@pytest.mark.parametrize("kind", ["llama", "qwen2", "gemma2", "gpt2"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", FLOAT32), ("bfloat16", BFLOAT16)])
def test_recording_and_editing(kind, dtype, tolerance, save, tokenizer):
    folder = save(kind)
    model = load(folder, None, dtype=dtype)
    assert model.device.type == GPU
    assert_agree(readings(model, tokenizer), readings(load(folder), tokenizer), tolerance)


@needs_cuda
@pytest.mark.parametrize("kind", ["llama", "qwen2", "gemma2"])
@pytest.mark.parametrize("width", [64, 96])
def test_four_bits(kind, width, save, tokenizer):
    pytest.importorskip("bitsandbytes")
    folder = save(kind, hidden_size=width, head_dim=16, initializer_range=0.02)
    model = load(folder, "auto", dtype="bfloat16", four_bit=True)
    assert model.is_loaded_in_4bit and model.device.type == "cuda"
    assert_agree(readings(model, tokenizer), readings(load(folder), tokenizer), FOUR_BITS)


@needs_gpu
def test_a_lora_folder(save, tokenizer, tmp_path):
    from peft import LoraConfig, get_peft_model

    adapted = get_peft_model(load(save()), LoraConfig("CAUSAL_LM", init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "lora")
    found = sh.record(load(tmp_path / "lora", "auto"), PROMPTS, tokenizer=tokenizer)
    expected = sh.record(adapted, PROMPTS, tokenizer=tokenizer)
    np.testing.assert_allclose(found["LP"], expected["LP"], atol=1e-4)


def split(model, first, second, **options):
    """Put the last block and the final norm on another device than the rest."""
    devices = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], first)
    devices |= {"model.layers.1": second, "model.norm": second, "lm_head": first}
    return accelerate.dispatch_model(model, devices, **options)


@pytest.mark.parametrize(
    "spread",
    [
        pytest.param(lambda m: split(m, 0, 1), id="two GPUs", marks=needs_two),
        pytest.param(
            lambda m: split(m, 0, "cpu", main_device="cpu"),
            id="a GPU, and then the CPU",
            marks=needs_cuda,
        ),
        pytest.param(lambda m: accelerate.cpu_offload(m, GPU), id=f"offloaded from the {GPU}"),
    ],
)
def test_a_device_map(spread, save, tokenizer):
    folder = save()
    expected = readings(load(folder), tokenizer)
    assert_agree(readings(spread(load(folder)), tokenizer), expected, FLOAT32)


@pytest.mark.skipif(GPU != "cpu", reason="the pretence is for machines without a GPU")
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", FLOAT32), ("bfloat16", BFLOAT16)])
def test_two_pretended_gpus(dtype, tolerance, save, tokenizer, pretended_gpus):
    folder = save()
    expected = readings(load(folder), tokenizer)
    model = load(folder, dtype=dtype).to("cuda:0")
    ends = {model.model.layers[1]: "cuda:1", model.model.norm: "cuda:1", model.lm_head: "cuda:0"}
    for part, device in ends.items():  # as accelerate's hooks do

        def forward(*args, own=part.forward, device=device, **kwargs):
            return own(*send_to_device(args, device), **send_to_device(kwargs, device))

        part.to(device).forward = forward
    with pytest.raises(RuntimeError, match="tensors on"):
        model.model.norm.weight[model.lm_head.weight.argmax(dim=1)]
    assert_agree(readings(model, tokenizer), expected, tolerance)


def test_a_replay_stays_on_the_gpu_until_memory_runs_out(gpu, make_model, tokenizer, rng):
    model = make_model(vocab_size=len(tokenizer)).to(gpu)
    replay, edits = sh.Replay(model, PROMPTS, tokenizer=tokenizer), rng.normal(size=(3, 6, 32))
    expected, (batch,) = replay.log_probabilities(edits, 1), replay._batches

    def places():
        return {x.device.type for x in (batch._kept[1], batch._past[0].keys)}

    def full_until_spilt(*_):
        if places() != {"cpu"}:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    assert places() == {gpu.partition(":")[0]}
    model.model.layers[1].register_forward_pre_hook(full_until_spilt)
    np.testing.assert_allclose(replay.log_probabilities(edits, 1), expected, atol=1e-4)
    assert replay._batches == [batch]  # it was not split


def test_a_part_of_a_replay_that_does_not_fit_is_halved_again(gpu, make_model, tokenizer, rng):
    model = make_model(vocab_size=len(tokenizer)).to(gpu)
    replay, edits = sh.Replay(model, PROMPTS, tokenizer=tokenizer), rng.normal(size=(1, 6, 32))
    expected, failures = replay.log_probabilities(edits, 1), []

    def room_for_two(_, __, logits):
        if logits.shape[1] > 2:
            failures.append(logits.shape[1])
            assert len(failures) < 10, "it tries one size for ever"
            raise torch.OutOfMemoryError("CUDA out of memory.")

    model.lm_head.register_forward_hook(room_for_two)
    with pytest.warns(UserWarning, match="batches of"):
        np.testing.assert_allclose(replay.log_probabilities(edits, 1), expected, atol=1e-4)


@contextmanager
def spare_memory(megabytes):
    """Let this process take only so much more of each GPU."""
    gc.collect()
    torch.cuda.empty_cache()
    devices = range(torch.cuda.device_count())
    for device in devices:
        allowed = torch.cuda.memory_reserved(device) + megabytes * 2**20
        total = torch.cuda.get_device_properties(device).total_memory
        torch.cuda.set_per_process_memory_fraction(allowed / total, device)
    try:
        yield
    finally:
        for device in devices:
            torch.cuda.set_per_process_memory_fraction(1.0, device)


@needs_cuda
def test_out_of_memory_in_recording_and_in_an_edit(save, tokenizer):
    folder, prompts = (
        save(intermediate_size=2**15, initializer_range=0.02),
        sh.make_task("date", 32),
    )
    model, given = load(folder, "cuda"), {"tokenizer": tokenizer, "batch_size": 32}
    expected = sh.intervene(load(folder), prompts, np.ones(32), layer=0, **given)
    replay = sh.Replay(model, prompts, **given)
    second = sh.Replay(model, prompts, **given)
    with spare_memory(120):
        with pytest.warns(UserWarning, match="Out of memory"):
            recording = sh.record(model, prompts, **given)
        with pytest.warns(UserWarning, match="Out of memory"):
            edited = replay.run(np.ones(32), 0)
    np.testing.assert_allclose(recording["LP"], second.clean["LP"], atol=1e-4)
    np.testing.assert_allclose(edited["LP"], expected["LP"], atol=1e-4)


@needs_cuda
def test_a_model_too_large_for_the_gpu(save, tokenizer, monkeypatch):
    folder = save(hidden_size=64, intermediate_size=2**15, num_hidden_layers=6)  # 150 MB
    with spare_memory(20), pytest.raises(OSError, match="does not fit"):
        load(folder, "cuda")
    only_this_much(monkeypatch, 80)
    model = load(folder, "auto")
    assert {0, "cpu"} <= set(model.hf_device_map.values())
    assert_agree(readings(model, tokenizer), readings(load(folder), tokenizer), FLOAT32)


@needs_cuda
def test_a_model_too_large_in_four_bits(save, monkeypatch):
    pytest.importorskip("bitsandbytes")
    folder = save(hidden_size=64, intermediate_size=2**15, num_hidden_layers=6)
    only_this_much(monkeypatch, 12)
    with pytest.raises(OSError, match="does not fit"):
        load(folder, "auto", dtype="bfloat16", four_bit=True)


def only_this_much(monkeypatch, megabytes):
    """Have the device map see one GPU, and a small one."""
    memory = {0: megabytes * 2**20, "cpu": get_max_memory()["cpu"]}
    monkeypatch.setattr(
        "transformers.integrations.accelerate.get_max_memory", lambda *_: dict(memory)
    )


@pytest.fixture(params=["a pretended GPU" if GPU == "cpu" else GPU])
def gpu(request):
    if GPU != "cpu":
        return GPU
    request.getfixturevalue("pretended_gpus")
    return "cuda:0"


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()


@pytest.fixture(scope="module")
def sentences(toy):
    return list(labelled.wikineural("val", toy)["text"])


@pytest.fixture
def in_float32(monkeypatch):
    monkeypatch.setattr(loop, "precision_on", lambda device: "float32")


def test_training_in_bfloat16_follows_float32(sentences, monkeypatch):
    pieces = pretrain.train_tokenizer(sentences, 400)

    def loss(precision):
        monkeypatch.setattr(loop, "precision_on", lambda device: precision)
        model = pretrain.new_bert(Architecture(1, 64, 400, dropout=0), len(pieces), 0)
        pretrain.pretrain(model, pieces, sentences, Schedule(2, 12, 3e-3), list, 1)
        assert model.dtype == torch.float32
        return pretrain.held_out_loss(model, pieces, sentences)

    assert 0 < abs(loss("bfloat16") / loss("float32") - 1) < 0.02


def test_pretraining(gpu, sentences, in_float32):
    pieces = pretrain.train_tokenizer(sentences, 400)

    def losses(device):
        # Without dropout, which each device draws in its own way.
        model = pretrain.new_bert(Architecture(1, 128, 400, dropout=0), len(pieces), 0).to(device)

        def measure():
            return [{"loss": pretrain.held_out_loss(model, pieces, sentences)}]

        log = pretrain.pretrain(model, pieces, sentences, Schedule(2, 12, 1e-3), measure, 2)
        return np.array([row["loss"] for row in log])

    found, expected = losses(gpu), losses("cpu")
    print(f"loss: {np.abs(found / expected - 1).max():.1e}")
    assert found[-1] < found[0]
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.parametrize("task", ["parts_of_speech", "sentiment", "complexity", "gaze"])
def test_fine_tuning(gpu, task, sentences, make_model, toy, in_float32):
    pieces = pretrain.train_tokenizer(sentences, 400)
    tables = labelled.gaze("en_3", toy) if task == "gaze" else getattr(labelled, task)(toy)

    def change(device):
        model = make_model("bert", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
        before = weights(model)
        finetune(model.to(device), pieces, *tables, Schedule(2, 16, 1e-3))
        return weights(model) - before

    found, expected = change(gpu), change("cpu")
    print(f"change of the weights: {(gap := (found - expected).norm() / expected.norm()):.1e}")
    assert gap < 0.05
