from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import shapehappens as sh
from shapehappens.manifolds.shapes import as_shape

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session", autouse=True)
def no_checkpoint_from_earlier_runs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHAPEHAPPENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def make_tokenizer():
    """Build byte-level tokenizers that keep the words of the date tasks whole."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=1500,
        special_tokens=["<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tasks = ("date", "date_season", "date_temperature", "next_month")
    core.train_from_iterator([text for task in tasks for text in sh.make_task(task).text], trainer)

    def make(template="<s> $A", trim=False, **options):
        copy = Tokenizer.from_str(core.to_str())
        wrap = processors.TemplateProcessing(template, special_tokens=[("<s>", 0), ("</s>", 1)])
        copy.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=trim), wrap])
        return PreTrainedTokenizerFast(
            tokenizer_object=copy, bos_token="<s>", eos_token="</s>", **options
        )

    return make


@pytest.fixture(scope="session")
def tokenizer(make_tokenizer):
    return make_tokenizer()


@pytest.fixture(scope="session")
def make_model():
    """Build a model of two blocks from the config of a real architecture."""
    import torch
    import transformers

    def make(kind="llama", quantisable=False, **options):
        sizes = {
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "intermediate_size": 64,
        }
        if kind in ("llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text"):
            sizes |= {"num_key_value_heads": 2, "head_dim": 8}
        if kind == "smollm3":  # its second block gets no positions
            sizes |= {"num_key_value_heads": 2, "no_rope_layer_interval": 2, "pad_token_id": 1}
        if kind == "phi3":
            sizes |= {"pad_token_id": 1}
        if quantisable:  # CPUs with bfloat16 need whole blocks of 64 weights in a 4-bit row
            sizes |= {"hidden_size": 64, "head_dim": 16}
        tokens = {"vocab_size": 1500, "bos_token_id": 0, "eos_token_id": 1}
        options = {"initializer_range": 0.2, **tokens, **sizes, **options}
        config = transformers.AutoConfig.for_model(kind, **options)
        torch.manual_seed(0)
        family = transformers.AutoModel if kind == "bert" else transformers.AutoModelForCausalLM
        attention = "eager" if kind == "gemma2" else None  # the only one that has its soft cap
        return family.from_config(config, attn_implementation=attention).eval()

    return make


@pytest.fixture
def draw_labels(rng):
    """Labels that cover a shape evenly. They run from 1 to 100, so that any shape is a rival."""

    def draw(shape, n):
        if shape == "cluster":
            return rng.integers(1, 5, n)
        if as_shape(shape).n_columns == 2:
            latitudes = np.degrees(np.arcsin(rng.uniform(-1, 1, n)))
            return np.column_stack([latitudes, rng.uniform(-180, 180, n)])
        return 100 ** rng.uniform(0, 1, n) if shape.startswith("log_") else rng.uniform(1, 100, n)

    return draw


@pytest.fixture(scope="session")
def beside():
    """Return the names in the study cells of a study's chapter."""
    from shapehappens.experiments.runner.notebooks import defined_study

    return lambda study: SimpleNamespace(
        **defined_study(study, {"profile": "smoke"}).function.__globals__
    )


@pytest.fixture
def open_curve(beside, rng):
    return lambda y: 2.5 * beside("error_rates").random_curve(y, rng)


@pytest.fixture(scope="session")
def toy():
    from shapehappens.profiles import SMOKE

    return SMOKE.corpus("")
