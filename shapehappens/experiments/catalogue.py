"""The models that the book runs, each at a fixed commit where it has been run."""

from functools import partial

from .subjects import Model

_SMOL = "HuggingFaceTB/SmolLM2"
SMALL = Model(f"{_SMOL}-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac")
UNTRAINED = SMALL.twin()
MEDIUM = Model(f"{_SMOL}-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951")
MEDIUM_BASE = Model(f"{_SMOL}-360M", "f8027fd0eaeea54caa13c31d31b9fdc459c38b49")
GPT2 = Model("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e")
PYTHIA = Model("EleutherAI/pythia-410m", "9879c9b5f8bea9051dcb0e68dff21493d67e9d4f")
ROBERTA = Model("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
XLM_ROBERTA = Model("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
DISTILBERT = Model("distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be")
MINI = Model("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")

# Three instruction-tuned families of about the paper's size.
_in_bfloat16 = partial(Model, dtype="bfloat16")
SMOLLM3 = _in_bfloat16("HuggingFaceTB/SmolLM3-3B", "fcdab600285a1a9288ed2b08a38e2499bb9cca79")
GRANITE = _in_bfloat16(
    "ibm-granite/granite-3.3-2b-instruct", "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
)
OLMO = _in_bfloat16("allenai/OLMo-2-0425-1B-Instruct", "48d788eca847d4d7548f375ad03d3c9312f6139e")

# The paper's own, at their newest commits.
LLAMA_3B = _in_bfloat16("meta-llama/Llama-3.2-3B-Instruct")
LLAMA_8B = _in_bfloat16("meta-llama/Llama-3.1-8B-Instruct", four_bit=True)
LLAMA_70B = _in_bfloat16("meta-llama/Llama-3.1-70B-Instruct", four_bit=True)
LLAMA_BASE = _in_bfloat16("meta-llama/Llama-3.2-3B")
QWEN = _in_bfloat16("Qwen/Qwen2.5-3B-Instruct")
QWEN_BASE = _in_bfloat16("Qwen/Qwen2.5-3B")
GEMMA = _in_bfloat16("google/gemma-2-2b-it")
GEMMA_BASE = _in_bfloat16("google/gemma-2-2b")
