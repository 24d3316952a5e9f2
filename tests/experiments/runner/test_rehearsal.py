"""Every chapter on the paper profile's code path, with tiny models of its architectures.

The profile keeps its filter, device map, precisions and 4 bits. `make rehearsal` runs this.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from shapehappens.data.tasks.names import NAMES
from shapehappens.experiments import solver
from shapehappens.experiments.corpora.labelled import wikineural
from shapehappens.experiments.corpora.stand_in import stand_in
from shapehappens.experiments.runner.chapters import find_chapters
from shapehappens.profiles import PROFILES

pytestmark = pytest.mark.rehearsal

KINDS = {"Llama": "llama", "Qwen2": "qwen2", "gemma": "gemma2"}

# Python imports this as it starts, so the command and its kernels all see the same profile.
SHRINK = """
from dataclasses import replace
from shapehappens.profiles import PROFILES

paper, smoke = PROFILES["paper"], PROFILES["smoke"]

def tiny(models):
    return tuple(replace(model, name=FOLDER + model.label) for model in models)

lead = tiny(paper.families)[0]
PROFILES["paper"] = replace(
    paper, n=30, scale_n=30, pool=120, n_permutations=99, runs=2, twins=1,
    families=tiny(paper.families), sizes=tiny(paper.sizes), cue_models=tiny(paper.cue_models),
    tuning=tuple(map(tiny, paper.tuning)), control=replace(lead, untrained=True),
    edits=replace(smoke.edits, models=(lead,), tasks=paper.edits.tasks, n=24),
    solvers=smoke.solvers, larger=smoke.larger, windows=smoke.windows,
    own_prompts=smoke.own_prompts,
    unnamed=replace(smoke.unnamed, models=(lead,)),
    poster=replace(smoke.poster, needs_corpus=True, decoder=lead),
)

# Random weights solve nothing, and the edits would rightly be refused.
from shapehappens.experiments.paper import subspace_noise
honest = subspace_noise.baseline
subspace_noise.baseline = lambda *given: honest(*given).assign(above_chance=True)
"""


def test_every_chapter_runs_and_builds_a_site_of_its_own(
    make_model, make_tokenizer, checkout, tmp_path
):
    # Each model writes a token that lists all the names, so the filter keeps a third of the rows.
    tokenizer = make_tokenizer()
    tokenizer.add_tokens([" ".join(NAMES), *(f" {name}" for name in NAMES)])
    everyone = tokenizer.convert_tokens_to_ids(" ".join(NAMES))
    for model in PROFILES["paper"].models[:-1]:
        kind = KINDS[model.label[:5]]
        network = make_model(
            kind, quantisable=model.four_bit, vocab_size=len(tokenizer), tie_word_embeddings=False
        )
        network.get_input_embeddings().weight.data[:, 0] = 20  # outlasts what the blocks add
        network.get_output_embeddings().weight.data[everyone, 0] = 5
        for part in (network, tokenizer):
            part.save_pretrained(tmp_path / "models" / model.label)
    (tmp_path / "sitecustomize.py").write_text(f"FOLDER = '{tmp_path}/models/'\n{SHRINK}")

    book = tmp_path / "book"
    ignore = shutil.ignore_patterns(".*", "_build", "_runs", "results", "tests", "__pycache__")
    shutil.copytree(checkout, book, ignore=ignore)
    fixed = [*solver.STUDIES, "formats", "larger", "wordcounts", "deciding", "windows"]
    for name in fixed:  # none uses the paper's models
        shutil.copytree(checkout / "tests/references" / name, book / "_runs/paper/results" / name)
    sentences = wikineural("it", "val", stand_in)["text"]
    (book / "corpus.txt").write_text("\n".join(sentences))
    (book / "scores.txt").write_text("\n".join(str(len(text)) for text in sentences))
    for command in (
        "run --profile paper -p corpus corpus.txt -p scores scores.txt",
        "build _runs/paper",
    ):
        subprocess.run(
            [sys.executable, "-m", "shapehappens", *command.split()],
            cwd=book,
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            check=True,
        )
    assert len(list(book.glob("_runs/paper/*.ipynb"))) == len(find_chapters())
    assert (book / "_runs/paper/site/_build/html/index.html").exists()
    assert not (book / "results").exists()
    (largest,) = book.glob("_runs/paper/results/temporal/Llama-3.1-70B-Instruct-date-*/prov*.json")
    key = json.loads(largest.read_text())["key"]
    assert key["only_correct"] and key["model"]["four_bit"]
