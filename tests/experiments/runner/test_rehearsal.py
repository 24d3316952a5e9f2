"""Every chapter on the paper profile's code path, with tiny models of its architectures.

The profile keeps its filter, device map, precisions and 4 bits. `make test-slow` runs this.
"""

import os
import shutil
import subprocess
import sys

import pytest

from shapehappens.data.tasks.names import NAMES
from shapehappens.experiments.corpora.labelled import wikineural
from shapehappens.experiments.runner.notebooks import find_chapters
from shapehappens.profiles import PAPER, SMOKE
from shapehappens.store import open_unit

pytestmark = pytest.mark.slow

KINDS = {"Llama": "llama", "Qwen2": "qwen2", "gemma": "gemma2"}

# Python imports this as it starts, so the command and its kernels all see the same profile.
SHRINK = """
from dataclasses import replace
from shapehappens.profiles import PAPER, PROFILES, SMOKE

tiny = {
    role: tuple(replace(model, name=FOLDER + model.label) for model in getattr(PAPER, role))
    for role in ("families", "searched", "sizes", "bases")
}
lead = tiny["families"][0]
PROFILES["paper"] = replace(
    SMOKE, **tiny, name="paper", control=lead.twin(), decoder=lead, pool=120, n_edited=24,
    noise_tasks=PAPER.noise_tasks, needs_corpus=True,
)
"""


def test_every_chapter_runs_and_builds_a_site_of_its_own(
    make_model, make_tokenizer, checkout, toy, tmp_path
):
    # Each model writes a token that lists all the names, so that prompts pass the filter.
    tokenizer = make_tokenizer()
    tokenizer.add_tokens(
        [" ".join(NAMES), *(f" {word}" for word in [*NAMES, *SMOKE.scanned.split()])]
    )
    everyone = tokenizer.convert_tokens_to_ids(" ".join(NAMES))
    for model in {*PAPER.families, *PAPER.sizes, *PAPER.bases}:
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

    def command(words):
        return subprocess.run(
            [sys.executable, "-m", "shapehappens", *words.split()],
            cwd=book,
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
        ).returncode

    # With no corpus, only the claim that needs one goes unanswered.
    assert command("run scoreboard --profile paper") == 1
    board = (book / "_runs/paper/15_scoreboard.ipynb").read_text()
    assert "claims on Llama-3.2-3B-Instruct, Qwen2.5" in board and "Name a corpus" in board
    assert board.count("Not run") == 1

    sentences = wikineural("val", toy)["text"]
    (book / "corpus.txt").write_text("\n".join(sentences))
    (book / "scores.txt").write_text("\n".join(str(len(text)) for text in sentences))
    assert command("run --profile paper -p corpus corpus.txt -p scores scores.txt") == 0
    assert command("build _runs/paper") == 0
    assert len(list(book.glob("_runs/paper/*.ipynb"))) == len(find_chapters())
    assert (book / "_runs/paper/site/_build/html/index.html").exists()
    assert not (book / "results").exists()
    assert "no more than luck" in (book / "_runs/paper/07_table_four.ipynb").read_text()
    (largest,) = book.glob("_runs/paper/results/temporal/Llama-3.1-70B-Instruct-date-authors-*/")
    unit = open_unit(largest)
    assert "filter" in unit.tables and unit.provenance["key"]["arguments"]["model"]["four_bit"]
