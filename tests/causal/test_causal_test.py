"""Networks with weights set by hand, so that what they read is known."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from typer.testing import CliRunner

import shapehappens as sh
from shapehappens.causal.moves import Moves
from shapehappens.causal.values import Values
from shapehappens.cli import app
from shapehappens.plots.embed import specification

CODE = 24  # dimensions: two for the circle, and the rest for a value's identity
FILLERS = [f"f{k}" for k in range(8)]
WORDS = ["?", *FILLERS, *(f"{kind}{k}" for kind in "va" for k in range(12))]
SEEDS = range(20)


@pytest.fixture(scope="module")
def words():
    core = Tokenizer(models.WordLevel({word: k for k, word in enumerate(WORDS)}, unk_token="?"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core)


def network(reads, seed, count=12, circle=1.0, identity=1.0, answer_of=lambda value: value):
    """One block copies the value's code to the last token. The head reads a part, or "all".

    Under "ranks" it reads the identity, and looks up how near its rank is to each answer's.
    """
    rng, angles = np.random.default_rng(seed), 2 * np.pi * np.arange(count) / count
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    names = rng.normal(size=(count, CODE - 2))
    names /= np.linalg.norm(names, axis=1, keepdims=True)
    turn = np.linalg.qr(rng.normal(size=(CODE, CODE))).Q
    embedding, head = np.zeros((2, len(WORDS), 2 * CODE + 2))
    embedding[:, -1] = 1
    embedding[1:9, :CODE] = 0.03 * rng.normal(size=(8, CODE))
    embedding[9 : 9 + count, :CODE] = np.hstack([circle * ring, identity * names]) @ turn
    keys = (
        np.hstack([ring * (reads in ("circle", "all")), names * (reads in ("identity", "all"))])
        @ turn
    )
    if reads == "ranks":
        keys = ring @ ring.T @ np.linalg.pinv(embedding[9 : 9 + count, :CODE]).T
    for value in range(count):
        head[21 + answer_of(value), CODE : 2 * CODE] += keys[value]
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS), hidden_size=2 * CODE + 2, intermediate_size=2,
        num_hidden_layers=1, num_attention_heads=1,
    )  # fmt: skip
    model = transformers.LlamaForCausalLM(config).eval()
    weights = {
        "embed_tokens": embedding,
        "v_proj": np.eye(2 * CODE + 2),
        "o_proj": np.eye(2 * CODE + 2, k=-CODE) * (np.arange(2 * CODE + 2) < CODE),
        "lm_head": 3 * head,
    }
    for name, parameter in model.named_parameters():
        if "norm" not in name:
            parameter.data[:] = torch.tensor(weights.get(name.split(".")[-2], 0.0))
    return model


def prompts(count=12, answer_of=lambda value: value):
    rows = [
        {"text": f"{filler} v{value} ?", "label": value, "answer": f"a{answer_of(value)}"}
        for value in range(count)
        for filler in FILLERS[:4]
    ]
    return pd.DataFrame(rows).assign(TE_start=3, TE_end=lambda t: t["text"].str.len() - 2)


@pytest.fixture(scope="module")
def run(words):
    def run(model, table=None, shape="circular", **options):
        table = prompts() if table is None else table
        return sh.causal_test(model, table, shape, tokenizer=words, **{"site": "TE", **options})

    return run


@pytest.mark.parametrize(
    ("reads", "circle", "verdict", "fewest"),
    [
        ("circle", 1, "used", 18),
        ("all", 1, "used", 18),
        ("identity", 1, "not used", 16),
        ("identity", 0, "not used", 16),
        ("ranks", 0, "undecided", 16),
    ],
    ids=["reads the circle", "reads it all", "ignores its circle", "a lookup", "ranks, no ring"],
)
def test_only_a_circle_that_is_read_is_used(reads, circle, verdict, fewest, run):
    verdicts = [run(network(reads, s, circle=circle), random_state=s).verdict for s in SEEDS]
    assert verdicts.count(verdict) >= fewest
    assert verdict == "used" or verdicts.count("used") <= 2


def test_the_reason_says_whether_the_shape_is_read_alone(run):
    alone, along = run(network("circle", 0)), run(network("all", 0, circle=0.7))
    assert alone.carried == 1 and "reads it alone" in alone.reason
    assert along.carried < 0.5 and "along with the rest of the value" in along.reason


def test_a_made_up_calendar_is_not_used(run, rng):
    tables = [prompts().assign(label=rng.permutation(12).repeat(4)) for _ in range(5)]
    verdicts = [run(network("all", 0), table).verdict for table in tables]
    assert "used" not in verdicts and verdicts.count("not used") >= 4


def test_values_that_share_an_answer_are_one_value(run):
    def season(value):
        return value // 3

    found = run(network("identity", 0, answer_of=season), prompts(12, season))
    assert found.verdict == "not tested" and "these 4 answers" in found.reason


def test_a_task_that_compares_values_is_not_tested(run, rng):
    table = prompts(8)
    named = table.assign(text=[f"{text[:-1]}v{rng.integers(8)} ?" for text in table["text"]])
    scattered = prompts().assign(label=rng.permutation(48) % 12)
    for each in (named, scattered):
        obstacle = Values.of(each, "circular").obstacle("TE")
        assert "does not follow from one value alone" in obstacle
    assert run(network("circle", 0), scattered).verdict == "not tested"
    examples = table.assign(text=table["text"] + " v1 v2")
    assert Values.of(examples, "circular").obstacle("TE") is None


def test_a_week_with_nothing_but_a_circle_is_used(run):
    assert run(network("circle", 0, count=7, identity=0), prompts(7)).verdict == "used"


@pytest.mark.parametrize("site", ["TE", "LP"])
def test_labels_finer_than_the_words_do_not_make_a_lookup_look_ordered(site, run):
    """As days are finer than months. At LP no word says so, but the answers do."""
    table = prompts().assign(label=lambda t: t["label"] + np.linspace(0, 0.01, len(t)))
    circle, *lookups = (
        run(network(reads, seed), table, sh.shapes.Circular(12), site=site)
        for seed, reads in enumerate(["circle", "identity", "identity"])
    )
    assert circle.verdict == "used"
    assert "used" not in [found.verdict for found in lookups]


def test_the_command_adds_the_test_to_its_report(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in (network("circle", 0), words):
        part.save_pretrained("tiny")
    prompts().assign(word=lambda t: "v" + t["label"].astype(str)).to_csv("in.csv")
    command = (
        "discover in.csv --model tiny --text text --label label --site word --out out --causal"
    )
    assert "go together" in str(CliRunner().invoke(app, command).exception)
    last = CliRunner().invoke(app, f"{command} --answer answer").stdout.splitlines()[-1]
    assert last.startswith("The shape is circular(12)") and "Causal test: Used." in last
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Does the model use the shape?" in page and "<td>shuffled orders</td>" in page


def test_the_tables_show_what_was_planted(run):
    read, unread = (run(network(reads, 0)) for reads in ("circle", "identity"))
    assert read.layer == 0 and read.p == 1 / 40 and read.accuracy == 1
    assert not read.table.duplicated(["layer", "edit", "control"]).any()
    accuracy = read.table.set_index("control")["accuracy"]
    assert accuracy["the shape"] == accuracy["the whole value"] == 1 > accuracy["shuffled orders"]
    assert unread.table.query("control == 'the whole value'")["accuracy"].item() == 1
    assert unread.carried < 0.1
    for found, follows in ((read, True), (unread, False)):
        moved = found.path.query("path == 'the shape'").pivot(index="stop", columns="answer")
        assert np.array_equal(moved["probability"], np.eye(12)) == follows
    assert "shuffled" in str(specification(read.plot(), "A test")) and str(read).startswith(
        "Used. "
    )


@pytest.mark.parametrize("reads", ["circle", "nothing"])
def test_the_figure_for_a_paper_shows_the_measured_numbers(reads, run, tmp_path):
    found = run(network(reads, 0, 12), prompts(12), "circular")
    figure = found.plot(backend="matplotlib")
    figure.savefig(tmp_path / "figure.png")
    if reads == "nothing":
        assert [bar.get_width() for bar in figure.axes[0].patches] == [found.chance, found.accuracy]
        return
    (true,) = [line for line in figure.axes[0].lines if line.get_label() == "true order"]
    assert list(true.get_xdata()) == list(found.orders.query("order == 0")["gain"])
    (cells,) = figure.axes[1].images
    np.testing.assert_array_equal(cells.get_array().filled(0), 100 * np.eye(12)[::-1])


def test_a_site_that_no_answer_reads_is_undecided(run):
    found = run(network("circle", 0), layers=[1])
    assert found.verdict == "undecided" and "moves no answer" in found.reason
    assert run(network("circle", 0), site="LP").verdict == "used"
    assert run(network("circle", 0), site="LP", layers=[0]).verdict == "undecided"


@pytest.mark.parametrize(
    ("reads", "count", "shape", "reason"),
    [
        ("nothing", 12, "circular", "not clearly able"),
        ("circle", 5, "circular", "11 other orders of these 5"),
        ("circle", 12, "cluster", "no order"),
    ],
)
def test_it_says_when_it_cannot_tell(reads, count, shape, reason, run):
    found = run(network(reads, 0, count), prompts(count), shape)
    assert found.verdict == "not tested" and reason in found.reason
    assert found.table.empty and specification(found.plot(), "A test")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (prompts().drop(columns="answer"), {}, "no column `answer`"),
        (prompts().assign(label=3), {}, "same label"),
        (prompts().assign(answer=[["a1"]] * 48), {}, "A list goes under `choices`"),
        (prompts()[[*prompts(), "label"]], {}, "more than one column named 'label'"),
        (prompts()[:5], {}, "5 prompts"),
        (prompts(), {"site": "XX"}, "XX"),
        (prompts(), {"layers": [9]}, "9"),
    ],
)
def test_bad_input_names_its_cause(table, options, message, run):
    with pytest.raises(ValueError, match=message):
        run(network("circle", 0), table, **options)


def test_the_shapes_part_is_the_least_squares_fit(rng):
    points, means = rng.normal(size=(9, 2)), rng.normal(size=(9, 5))
    design = np.column_stack([np.ones(9), points])
    expected = design @ np.linalg.lstsq(design, means)[0] - means.mean(axis=0)
    np.testing.assert_allclose(Moves(None, None, means, 0, "auto").part(points), expected)
