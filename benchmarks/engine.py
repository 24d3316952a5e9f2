"""Recording and editing, by the package and by its peers, for `workloads.py` to time.

Each side starts from the prompts' text and a loaded model, and ends with arrays on the host.
"""

from functools import partial

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import shapehappens as sh
from shapehappens.models.load import pick_device

LLAMA_3B = {
    "vocab_size": 128_256,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_hidden_layers": 28,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
NARROW = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
}
CONFIGS = {
    "3B": LLAMA_3B,
    "no_width": LLAMA_3B | NARROW,
    "miniature": LLAMA_3B | NARROW | {"vocab_size": 1000, "num_hidden_layers": 3},
}


def network(model, prompts):
    """Return the 135M model on the CPU, or random weights with a tokenizer of whole words."""
    if model == "135M":
        return sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
    words = Tokenizer(models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    texts = [*prompts["text"], *prompts["choices"].explode()]
    words.train_from_iterator(texts, trainers.WordLevelTrainer(special_tokens=["<unk>", "<pad>"]))
    torch.manual_seed(0)
    with pick_device("cpu" if model == "no_width" else None):
        made = transformers.AutoModelForCausalLM.from_config(
            transformers.LlamaConfig(**CONFIGS[model]),
            dtype="bfloat16" if model == "3B" else "float32",
        )
    return made.eval(), transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>"
    )


def warmed(work, prompts):
    work(prompts[:4])
    return partial(work, prompts)


def batches(tokenizer, prompts, size, with_answer=False):
    """Yield prompts of like length, their tokens padded on the left, and the index of each TE."""
    ordered = prompts.iloc[prompts["text"].str.len().argsort()]
    for start in range(0, len(ordered), size):
        rows = ordered[start : start + size]
        texts = rows["text"] + " " + rows["answer"] if with_answer else rows["text"]
        inputs = tokenizer(list(texts), padding=True, padding_side="left", return_tensors="pt")
        dates = [inputs.char_to_token(row, end - 1) for row, end in enumerate(rows["TE_end"])]
        yield rows, inputs, dates


def chosen(tokenizer, rows, logits):
    """Return the log-probability of each row's choices, which are one token each."""
    spaced = [f" {choice}" for choices in rows["choices"] for choice in choices]
    ids = torch.tensor(tokenizer(spaced, add_special_tokens=False)["input_ids"])
    own = logits.gather(1, ids.view(len(rows), -1).to(logits.device)).float()
    return (own - logits.float().logsumexp(1, keepdim=True)).cpu().numpy()


def record(model, n):
    prompts = sh.make_task("date", n)
    net, tokenizer = network(model, prompts)

    def work(prompts):
        recording = sh.record(net, prompts, tokenizer=tokenizer, progress=False)
        return [list(row.values()) for row in recording.answers["log_probabilities"][:4]]

    return warmed(work, prompts)


def peer_record(model, n, peer, size):
    """The peer ``bare`` only scores. The others also read every layer at TE, LP and A."""
    prompts = sh.make_task("date", n)
    net, tokenizer = network(model, prompts)
    traced = wrapped(net) if peer == "nnsight" else None

    def bare(inputs, _):
        return net(**inputs, logits_to_keep=1, use_cache=False).logits[:, -1], []

    def hidden_states(inputs, sites):
        output = net(**inputs, logits_to_keep=2, use_cache=False, output_hidden_states=True)
        return output.logits[:, 0], [layer[sites] for layer in output.hidden_states]

    def nnsight(inputs, sites):
        kept, logits = [], []
        with traced.trace(**inputs, logits_to_keep=2, use_cache=False):
            kept.append(traced.model.embed_tokens.output[sites])
            for block in traced.model.layers:
                kept.append(block.output[sites])
            logits.append(traced.lm_head.output[:, 0])
        return logits[0], kept

    run = {"bare": bare, "hidden_states": hidden_states, "nnsight": nnsight}[peer]

    @torch.no_grad()
    def work(prompts):
        scores, states = np.empty((len(prompts), 3)), []
        for rows, inputs, dates in batches(tokenizer, prompts, size, with_answer=peer != "bare"):
            sites = torch.arange(len(rows))[:, None], torch.tensor([[at, -2, -1] for at in dates])
            logits, kept = run(inputs.to(net.device), tuple(x.to(net.device) for x in sites))
            scores[rows.index] = chosen(tokenizer, rows, logits)
            states += [torch.stack(kept).cpu().float()] if kept else []
        return scores[:4].tolist()

    return warmed(work, prompts)


def wrapped(net):
    from nnsight import NNsight

    return NNsight(net)


def noise(net, k, n):
    return np.random.default_rng(0).normal(0, 0.3, (k, n, net.config.hidden_size)).astype("float32")


def edit(model, n, k):
    prompts = sh.make_task("next_month", n)
    net, tokenizer = network(model, prompts)
    edits = noise(net, k, n)

    def work(prompts):
        replay = sh.Replay(net, prompts, layers=[1], tokenizer=tokenizer)
        return replay.log_probabilities(edits[:, : len(prompts)], 1)[0, :4].tolist()

    work(prompts[:1])
    return partial(work, prompts)


def peer_edit(model, n, k, peer, size):
    """A full pass over batches of the prompts for each edit, with ``hooks`` or ``nnsight``."""
    prompts = sh.make_task("next_month", n)
    net, tokenizer = network(model, prompts)
    edits, last = noise(net, k, n), {"logits_to_keep": 1, "use_cache": False}
    traced = wrapped(net) if peer == "nnsight" else None

    def hooks(inputs, site, change):
        def add(_, __, states):
            states[site] += change

        with net.model.layers[0].register_forward_hook(add):
            return net(**inputs, **last).logits[:, -1]

    def nnsight(inputs, site, change):
        logits = []
        with traced.trace(**inputs, **last):
            traced.model.layers[0].output[site] += change
            logits.append(traced.lm_head.output[:, -1])
        return logits[0]

    run = {"hooks": hooks, "nnsight": nnsight}[peer]

    @torch.no_grad()
    def work(prompts, k):
        scores = np.empty((k, len(prompts), 12))
        for rows, inputs, dates in batches(tokenizer, prompts, size):
            site = torch.arange(len(rows)), torch.tensor(dates)
            for number in range(k):
                change = torch.from_numpy(edits[number, rows.index]).to(net.device, net.dtype)
                logits = run(inputs.to(net.device), site, change)
                scores[number, rows.index] = chosen(tokenizer, rows, logits)
        return scores[0, :4].tolist()

    work(prompts[:4], 1)
    return partial(work, prompts, k)


def arithmetic(model, n):
    """The products of every block's weights with all the tokens, and nothing else."""
    prompts = sh.make_task("date", n)
    net, tokenizer = network(model, prompts)
    count = sum(len(ids) + 1 for ids in tokenizer(list(prompts["text"]))["input_ids"])
    weights = [weight for weight in net.model.layers.parameters() if weight.ndim == 2]
    inputs = {w.shape[1]: torch.randn(min(count, 16_384), w.shape[1]).to(w) for w in weights}

    @torch.no_grad()
    def work():
        for start in range(0, count, 16_384):
            for weight in weights:
                product = inputs[weight.shape[1]][: count - start] @ weight.T
        return product[0, 0].item()

    work()
    return work


def unit(model, n):
    """One unit of the study ``temporal``. Its result is the seconds that recording took."""
    from time import perf_counter
    from types import SimpleNamespace

    from shapehappens.experiments.prompts import OurPrompts
    from shapehappens.experiments.runner.notebooks import defined_study

    net, tokenizer = network(model, sh.make_task("date", n))
    temporal, seconds = defined_study("temporal", {}), []

    def timed(prompts):
        started = perf_counter()
        recording = sh.record(net, prompts, tokenizer=tokenizer, progress=False)
        seconds.append(perf_counter() - started)
        return recording

    def work():
        temporal(SimpleNamespace(record=timed), "date", OurPrompts(), n)
        return seconds[-1]

    return work
