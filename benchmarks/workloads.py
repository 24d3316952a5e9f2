"""One timed piece of work per process: python workloads.py [engine.]NAME KEY=VALUE...

It prints JSON: the seconds, the process's peak memory, and a `result` by which two programs can be
checked to have done the same work. Imports are local, so that the peer's environment needs only
what the peer does, and no workload is charged for another's libraries.
"""

import json
import resource
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

ALPHA = 0.1
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The paper's Table 1 for days of the year, with the dimension of each shape.
DISTANCES = {
    "linear": (lambda a, b: abs(a - b), 1),
    "log_linear": (lambda a, b: abs(np.log(a / b)), 1),
    "semicircular": (lambda a, b: 2 * np.sin(np.pi / 2 * abs(a - b) / 364), 2),
    "circular": (lambda a, b: 2 * np.sin(np.pi * abs(a - b) / 365), 2),
    "discrete_circular": (lambda a, b: np.minimum(abs(a - b), 365 - abs(a - b)), 2),
}


def activations(n, layers, d):
    """A faint calendar in noise. Each layer is the same however many there are."""
    days = np.random.default_rng(0).permutation(np.arange(n) % 365 + 1)
    X = np.empty((n, layers, d), dtype=np.float32)
    for layer in range(layers):
        X[:, layer] = np.random.default_rng(layer + 1).standard_normal((n, d), dtype=np.float32)
    X[:, :, 0] += 3 * np.cos(2 * np.pi * days / 365)[:, None]
    X[:, :, 1] += 3 * np.sin(2 * np.pi * days / 365)[:, None]
    return X, days


def folds(n):
    return [(np.flatnonzero(np.arange(n) % 5 != k), np.arange(k, n, 5)) for k in range(5)]


def our_shapes():
    from shapehappens import shapes

    scaled = [shapes.Semicircular((1, 365)), shapes.Circular(365), shapes.DiscreteCircular(365)]
    return ["linear", "log_linear", *scaled]


def peer_estimator(shape):
    from smds import ComputedSMDSParametrization, SupervisedMDS

    distance, dimensions = DISTANCES[shape]
    ideal = ComputedSMDSParametrization(lambda y: distance(y[:, None], y).astype(float), dimensions)
    return SupervisedMDS(ideal, alpha=ALPHA)


def stress(points, days, shape):
    from scipy.spatial.distance import pdist

    ideal = DISTANCES[shape][0](days[:, None], days)[np.triu_indices(len(days), 1)]
    return float(np.sum((pdist(points) - ideal) ** 2) / np.sum(ideal**2.0))


def sweep(n, layers, d):
    from shapehappens import sweep

    X, days = activations(n, layers, d)
    call = partial(sweep, X, days, our_shapes(), ALPHA, folds(n), n_components=2)
    return lambda: call().query("layer == 0")["stress"].tolist()


def peer_sweep(n, layers, d):
    X, days = activations(n, layers, d)
    X = X[:, 0].astype(float)

    def fold_stress(shape, train, test):
        fitted = peer_estimator(shape).fit(X[train], days[train])
        return stress(fitted.transform(X[test]), days[test], shape)

    peer_estimator("linear")
    return lambda: [np.mean([fold_stress(s, *fold) for fold in folds(n)]) for s in DISTANCES]


def gram(n, layers, d):
    X = np.ascontiguousarray(activations(n, layers, d)[0].swapaxes(0, 1), dtype=float)
    return lambda: [float((layer @ layer.T)[0, 0]) for layer in X]


def _fit(estimator, n, d):
    X, days = activations(n, 1, d)
    X = X[:, 0].astype(float)
    return lambda: stress(estimator.fit(X, days).transform(X[:200]), days[:200], "circular")


def fit(n, d):
    from shapehappens import SMDS, shapes

    return _fit(SMDS(shapes.Circular(365), alpha=ALPHA), n, d)


def peer_fit(n, d):
    return _fit(peer_estimator("circular"), n, d)


def default_search(n, layers, d, search):
    """The hardest case: default settings, and a different label on nearly every row."""
    import shapehappens

    X, days = activations(n, layers, d)
    labels, call = days + np.random.default_rng(0).random(n).round(2), getattr(shapehappens, search)
    if search == "discover":
        return lambda: call(X, labels).table["score"].tolist()
    return lambda: call(X, labels)["score"].tolist()


def _calendar():
    """The README's example."""
    from shapehappens import make_task
    from shapehappens.experiments.catalogue import SMALL

    prompts = make_task("date", n=500, seed=0)
    return SMALL.record(prompts)["TE"], prompts["label"], prompts["group"]


def calendar_search(read="verdict"):
    """Its `table` costs more than its `verdict`: the scores, and the shuffles of the rows."""
    from shapehappens import discover

    states, days, months = _calendar()

    def work():
        found = discover(states, days, groups=months)
        getattr(found, read)
        return found.best

    return work


def peer_calendar_search(layers):
    """Its result is the shape that leads at the last of these layers."""
    from rsatoolbox import data, inference, model, rdm

    states, days, months = _calendar()
    order = days.groupby(months).transform("mean").rank(method="dense").to_numpy()
    steps = np.abs(np.subtract.outer(np.arange(12.0), np.arange(12)))[np.triu_indices(12, 1)]
    ideals = {
        "linear": steps,
        "semicircular": np.sin(np.pi * steps / 22),
        "circular": np.sin(np.pi * steps / 12),
    }
    models = [model.ModelFixed(name, distances) for name, distances in ideals.items()]

    def leader(layer):
        rows = data.Dataset(np.asarray(states[:, layer], float), obs_descriptors={"month": order})
        seen = rdm.calc_rdm(rows, descriptor="month")
        result = inference.eval_bootstrap_pattern(models, seen, method="corr", N=1000)
        return list(ideals)[np.nanmean(result.evaluations, axis=0).argmax()]

    return lambda: [leader(layer) for layer in range(1, layers + 1)][-1]


def saved_verdict():
    from shapehappens import Geometry, discover

    states, days, months = _calendar()
    path = Path(tempfile.mkdtemp()) / "months.safetensors"
    discover(states, days, groups=months).geometry.save(path)
    return lambda: discover(Geometry.load(path)).best


def _model_and_prompts(n, cues):
    import pandas as pd

    from shapehappens import make_task
    from shapehappens.models.load import load_model

    tasks = ["date", "date_season", "date_temperature"][:cues]
    prompts = [make_task(task, n // cues, shared_context=cues > 1) for task in tasks]
    return *load_model(MODEL, device="cpu"), pd.concat(prompts, ignore_index=True)


def record(n, cues=1):
    from shapehappens import record

    model, tokenizer, prompts = _model_and_prompts(n, cues)
    call = partial(record, model, tokenizer=tokenizer, progress=False)
    call(prompts[:1])
    return lambda: np.linalg.norm(call(prompts)["LP"][:4, 15], axis=1).tolist()


def peer_record(n, cues=1):
    """One prompt at a time, with the states taken from eight generated tokens."""
    model, tokenizer, prompts = _model_and_prompts(n, cues)
    eight = {"min_new_tokens": 8, "max_new_tokens": 8, "do_sample": False}
    keep = {"output_hidden_states": True, "return_dict_in_generate": True}

    def read(text):
        output = model.generate(**tokenizer(text, return_tensors="pt"), **eight, **keep)
        return output.hidden_states[0][15][0, -1].norm().item()

    read(prompts["text"][0])
    return lambda: [read(text) for text in prompts["text"]][:4]


def _next_month(n):
    from shapehappens import load_model, make_task

    return *load_model(MODEL, device="cpu"), make_task("next_month", n)


def causal(n):
    """Its result is four edited log-probabilities, and how many prompts it ran under an edit."""
    import shapehappens as sh

    model, tokenizer, prompts = _next_month(n)
    edited = sh.intervene(model, prompts[:4], lambda x: x / 2, layer=10, tokenizer=tokenizer)
    sizes, run = [], sh.Replay.log_probabilities

    def counted(replay, edits, layer):
        sizes.append(edits.shape[0] * edits.shape[1])
        return run(replay, edits, layer)

    def work():
        sh.causal_test(model, prompts, sh.shapes.Circular(365), site="TE", tokenizer=tokenizer)
        return [edited.answers["log_probability"].tolist(), sum(sizes)]

    sh.Replay.log_probabilities = counted
    return work


def peer_causal(n):
    """A hook on one block, and a full forward pass for each edit of each prompt."""
    import torch

    model, tokenizer, prompts = _next_month(n)

    def edited(row):
        inputs = tokenizer(row.text, return_tensors="pt")

        def halve(_, __, states):
            states[0, inputs.char_to_token(row.TE_end - 1)] /= 2

        with torch.inference_mode(), model.model.layers[9].register_forward_hook(halve):
            scores = model(**inputs).logits[0, -1].log_softmax(0)
        return scores[tokenizer.encode(f" {row.answer}")[0]].item()

    edited(prompts.iloc[0])
    return lambda: [edited(row) for row in prompts.itertuples()][:4]


def scan():
    """The whole call, with loading the model."""
    from shapehappens import scan

    return lambda: scan("openai-community/gpt2", device="cpu", progress=False)["p"].tolist()


def _cloud(n, d):
    return np.random.default_rng(0).standard_normal((n, d)) * np.geomspace(1, 0.1, d)


def spectrum(n, d):
    from shapehappens import Spectrum

    X = _cloud(n, d)
    return lambda: Spectrum.of(X).summary()["isoscore"]


def peer_spectrum(n, d):
    from IsoScore.IsoScore import IsoScore

    X = _cloud(n, d)
    return lambda: float(IsoScore(X))


if __name__ == "__main__":
    pairs = (word.split("=") for word in sys.argv[2:])
    options = {key: int(value) if value.isdigit() else value for key, value in pairs}
    repeats, seconds = options.pop("repeats", 1), []
    clock = getattr(time, options.pop("clock", "perf_counter"))
    module, _, name = sys.argv[1].rpartition(".")
    work = getattr(import_module(module or "__main__"), name)(**options)
    for _ in range(repeats):
        started = clock()
        result = work()
        seconds.append(clock() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else KiB
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps({"seconds": np.median(seconds), "megabytes": megabytes, "result": result}))
