from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from shapehappens.data.words import read_words
from shapehappens.manifolds.planted import plant

RING = ["=1+1", "<b>x</b>", "pear", "Łódź", "{fig}", "kiwi", "lime", "plum", "yam", "oat"]
NOISE = [f"w{letter}" for letter in "abcdfghijk"]


@pytest.fixture(scope="module")
def model(make_model, tmp_path_factory):
    """A model whose embeddings put `RING` on a ring."""
    vocabulary = {word: at for at, word in enumerate(["?", *RING, *NOISE])}
    core = Tokenizer(models.WordLevel(vocabulary, "?"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    folder, network = tmp_path_factory.mktemp("model"), make_model(num_hidden_layers=1)
    ring = plant("circular", np.arange(10), 32, 0.03, np.random.default_rng(0))
    network.get_input_embeddings().weight.data[1:11] = torch.tensor(ring + 0.5)
    network.save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=core, unk_token="?").save_pretrained(folder)
    return folder


def is_the_ring(listed):
    order = listed.removeprefix("'").split(", ")
    return len(order) == 10 and set(np.diff([RING.index(word) for word in order]) % 10) in (
        {1},
        {9},
    )


@pytest.mark.parametrize("command", ["arrange", "scan"])
def test_a_planted_ring_is_found_and_its_words_stay_text(command, model, run):
    Path("words.txt").write_text("\n".join([*sorted(RING), "", "oat"]), encoding="utf-16")
    verdict = run(f"{command} words.txt --model {model} --out out")
    assert "ring" in verdict and is_the_ring(verdict.partition("): ")[2].partition(".")[0])
    assert "10, with repeats counted once" in run.printed.out
    orders = pd.read_csv("out/scores.csv")["order"]
    assert is_the_ring(orders[0]) and not orders.str.startswith("=").any()
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>x" not in page and "&lt;b&gt;x" in page
    assert all(f"<dt>{name}</dt>" in page for name in ("p", "alignment", "tree", "order"))


def test_noise_has_no_order_in_frames_of_ones_own(model, run):
    verdict = run(f"arrange {' '.join(NOISE)} --template {{word}} --model {model} --out out")
    assert verdict.startswith("No order") and "frames: {word}\n" in run.printed.out


def test_a_scan_says_which_words_it_left_out(model, run):
    assert run(f"scan {' '.join(NOISE)} unknown --model {model} --out out").startswith("No order")
    assert "were left out (unknown)" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("arrange a b c", "7 to 64 different words, not 3"),
        ("arrange " + " ".join(map(str, range(65))), "not 65"),
        ("arrange a, b, c, d, e, f, g", "Word 1 is 'a,'"),
        ("arrange a b c d e f g --template {month}", "no values for {month}"),
        ("arrange a b c d e f g --column x", "for a file"),
        ("arrange absent.txt", "There is no file 'absent.txt'"),
        ("arrange table.csv", "with --column"),
        ("arrange out/scores.csv --column word", "would overwrite"),
        ("scan table.csv --column word", "7 to 15,000 different words, not 1"),
        ("scan --column word", "for a file"),
        ("scan --out table.csv/out", "Cannot write to --out"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_sought(command, message, run, monkeypatch):
    monkeypatch.setattr("shapehappens.models.load.load_model", None)
    Path("table.csv").write_text("word\nMay")
    name, rest = command.split(maxsplit=1)
    assert message in run(f"{name} --model none --out out {rest}")


def test_a_list_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes('\ufeff May \r\n\r\n"New  York"\t\r\n1,000\rcafe\u0301\nNA'.encode())
    assert read_words(path) == ["May", "New York", "1,000", "café", "NA"]
    for text, message in {
        "a\nb;2": "Line 2 of words.txt is 'b;2'",
        "a" * 101: "may have 100",
    }.items():
        path.write_text(text)
        with pytest.raises(ValueError, match=message):
            read_words(path)
