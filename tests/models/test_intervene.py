import numpy as np
import pytest
import torch

import shapehappens as sh
from shapehappens.models.anatomy import find_blocks
from shapehappens.models.intervene import Replay

# Falling back on the plain pass would hide a fault in the fast one.
pytestmark = pytest.mark.filterwarnings("error:Running .* one prompt at a time")

RESUMING = (
    "llama mistral qwen2 qwen3 gemma2 gemma3_text gpt2 gpt_neox smollm3 granite olmo2".split()
)
PROMPTS = sh.make_task("date", 7)


def plainly(model, tokenizer, row, layer, change):
    """One prompt, one full pass and a hook written here: the last layer at LP, and the logits."""
    tokens = tokenizer(row.text, return_tensors="pt")
    at, blocks, seen = tokens.char_to_token(row.TE_end - 1), find_blocks(model), []

    def add(states):
        states = states.clone()
        states[0, at] += torch.tensor(change, dtype=states.dtype)
        return states

    def after(_, __, out):
        return (add(out[0]), *out[1:]) if isinstance(out, tuple) else add(out)

    with (
        blocks[layer - 1].register_forward_hook(after)
        if layer
        else blocks[0].register_forward_pre_hook(lambda _, args: (add(args[0]), *args[1:])),
        blocks[-1].register_forward_hook(lambda _, __, out: seen.append(out)),
        torch.no_grad(),
    ):
        output = model(input_ids=tokens.input_ids)
    return (seen[0][0] if isinstance(seen[0], tuple) else seen[0])[0, -1], output[0][0, -1]


def hooks(model):
    return sum(
        len(m._forward_hooks) + len(m._forward_pre_hooks) + ("forward" in vars(m))
        for m in model.modules()
    )


@pytest.mark.parametrize(
    "kind, options",
    [
        *((kind, {}) for kind in [*RESUMING, "bert", "gptj"]),
        ("gemma2", {"sliding_window": 4}),
    ],
)
def test_an_edit_matches_a_plain_hook_at_every_layer(kind, options, make_model, tokenizer, rng):
    model = make_model(kind, **options, **({"rotary_dim": 4} if kind == "gptj" else {}))
    replay = Replay(model, PROMPTS, tokenizer=tokenizer, batch_size=4, logits=kind != "bert")
    for layer in (2, 0, 1):
        change = 3 * rng.normal(size=(len(PROMPTS), 32))
        run = replay.run(change, layer)
        np.testing.assert_allclose(
            run["TE"][:, layer], replay.clean["TE"][:, layer] + change, atol=1e-5
        )
        np.testing.assert_array_equal(run["TE"][:, :layer], replay.clean["TE"][:, :layer])
        for row in PROMPTS.itertuples():
            state, logits = plainly(model, tokenizer, row, layer, change[row.Index])
            np.testing.assert_allclose(run["LP"][row.Index, -1], state, atol=2e-4)
            if kind != "bert":
                np.testing.assert_allclose(run.logits[row.Index], logits, atol=2e-4)
                ids = [tokenizer.encode(f" {name}")[1] for name in row.choices]
                wanted = logits[ids].softmax(0)[row.choices.index(row.answer)].item()
                assert run.answers["probability"][row.Index] == pytest.approx(wanted, abs=1e-4)
    assert hooks(model) == 0


@pytest.mark.parametrize("kind", [*RESUMING, "bert"])
@pytest.mark.parametrize("site", ["TE", "LP"])
def test_a_zero_edit_changes_nothing(kind, site, make_model, tokenizer):
    model = make_model(kind)
    recorded = sh.record(model, PROMPTS, tokenizer=tokenizer, progress=False)
    replay = Replay(model, PROMPTS, site=site, tokenizer=tokenizer)
    for edit in (np.zeros(32), lambda states: states):
        run = replay.run(edit, 1)
        for name in run:
            np.testing.assert_array_equal(run[name], replay.clean[name])
            np.testing.assert_allclose(run[name], recorded[name], atol=2e-4)
        assert run.accuracy == recorded.accuracy


@pytest.mark.parametrize("kind", RESUMING)
def test_an_opening_that_all_prompts_share_is_read_once(kind, make_model, tokenizer, rng):
    opening = "Ian signed a contract on the 3rd of"
    frames = [f"{opening}{more} {{TE}} and then" for more in ("", " May, not of", " June or")]
    model, prompts = make_model(kind), sh.from_templates(frames, TE=["July", "August"])
    shapes, embeddings = [], model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: shapes.append(ids[0].shape)):
        replay = Replay(model, prompts, tokenizer=tokenizer, logits=True)
    assert shapes[0] == (1, len(tokenizer.encode(opening)))
    change = 3 * rng.normal(size=(len(prompts), 32))
    run = replay.run(change, 1)
    for row in prompts.itertuples():
        logits = plainly(model, tokenizer, row, 1, change[row.Index])[1]
        np.testing.assert_allclose(run.logits[row.Index], logits, atol=2e-4)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "bloom"])
@pytest.mark.parametrize("batch_size", [None, 3])
@pytest.mark.parametrize("site", ["TE", ["TE", "LP"]])
def test_stacked_edits_equal_one_at_a_time(kind, batch_size, site, make_model, tokenizer, rng):
    choices = [["New York", "New Delhi", "May"], ["May", "June"]] * 2
    model, prompts = make_model(kind), PROMPTS[:4].assign(answer="May", choices=choices)
    replay = Replay(model, prompts, site=site, tokenizer=tokenizer, batch_size=batch_size)
    edits = 3 * rng.normal(size=(5, 4, *np.shape(site), 32))
    for layer in (0, 1, 2):
        runs = [replay.run(edit, layer).answers["log_probabilities"] for edit in edits]
        expected = [[[*row.values(), np.nan][:3] for row in run] for run in runs]
        passes = []
        with model.register_forward_pre_hook(lambda *_, seen=passes: seen.append(1)):
            np.testing.assert_allclose(replay.log_probabilities(edits, layer), expected, atol=1e-4)
        assert len(passes) == 1 or batch_size
    given = replay.predicted(replay.log_probabilities(edits, 1))
    for edit, numbers in zip(edits, given, strict=True):
        named = [own[number] for own, number in zip(choices, numbers, strict=True)]
        assert named == list(replay.run(edit, 1).answers["predicted"])


def test_a_model_whose_blocks_pass_on_more_than_states_is_not_resumed(make_model, tokenizer, rng):
    model, shortcut = make_model(num_hidden_layers=3), {}
    first, _, last = find_blocks(model)
    model.model.embed_tokens.register_forward_hook(lambda *_: shortcut.clear())
    first.mlp.register_forward_hook(lambda _, __, added: shortcut.update(added=added))
    last.self_attn.o_proj.register_forward_hook(lambda _, __, x: x + shortcut.get("added", 0))
    change = rng.normal(size=32)
    run = Replay(model, PROMPTS, tokenizer=tokenizer, logits=True).run(change, 1)
    for row in PROMPTS.itertuples():
        logits = plainly(model, tokenizer, row, 1, change)[1]
        np.testing.assert_allclose(run.logits[row.Index], logits, atol=2e-4)


def test_a_function_replaces_the_states(make_model, tokenizer):
    model = make_model()
    run = sh.intervene(model, PROMPTS, lambda x: x[::-1], layer=1, tokenizer=tokenizer)
    recorded = sh.record(model, PROMPTS, tokenizer=tokenizer, progress=False)
    np.testing.assert_allclose(run["TE"][:, 1], recorded["TE"][::-1, 1], atol=1e-4)


def test_an_edit_may_be_a_tensor(make_model, tokenizer):
    replay = Replay(make_model(), PROMPTS, tokenizer=tokenizer)
    edit = torch.linspace(-1, 1, 32, dtype=torch.bfloat16, requires_grad=True)
    expected = replay.run(edit.detach().float().numpy(), 1)["LP"]
    np.testing.assert_array_equal(replay.run(edit, 1)["LP"], expected)


@pytest.mark.parametrize("kind", ["llama", "opt"])
@pytest.mark.parametrize("site", ["TE", "LP"])
def test_whole_answers_are_scored_under_an_edit(kind, site, make_model, tokenizer, rng):
    model, cities = make_model(kind), ["New York", "New Delhi", "May"]
    prompts = PROMPTS[2:5].assign(answer="New Delhi", choices=[cities] * 3)
    change = 3 * rng.normal(size=(3, 32))
    run = sh.intervene(model, prompts, change, layer=1, site=site, tokenizer=tokenizer)
    assert list(run.answers.index) == [2, 3, 4]
    for row, edit, scores in zip(
        prompts.itertuples(), change, run.answers["log_probabilities"], strict=True
    ):
        start = len(tokenizer.encode(row.text))
        at = len(tokenizer.encode(row.text[: row.TE_end])) - 1 if site == "TE" else start - 1
        for city in cities:
            ids = torch.tensor(tokenizer.encode(f"{row.text} {city}"))
            added = torch.zeros(len(ids), 32).index_put(
                (torch.tensor(at),), torch.tensor(edit).float()
            )
            with find_blocks(model)[0].register_forward_hook(lambda _, __, x, by=added: x + by):
                each = model(ids[None]).logits[0, start - 1 : -1].log_softmax(-1)
            assert scores[city] == pytest.approx(
                each.gather(1, ids[start:, None]).sum().item(), abs=1e-3
            )


def test_a_users_own_hook_acts_once_on_a_block_that_is_skipped(make_model, tokenizer):
    model = make_model()
    find_blocks(model)[0].register_forward_hook(lambda _, __, states: states.add_(1))
    replay = Replay(model, PROMPTS, tokenizer=tokenizer)
    for _ in range(2):
        np.testing.assert_array_equal(replay.run(np.zeros(32), 1)["LP"], replay.clean["LP"])


def test_earlier_tokens_and_blocks_are_not_computed_again(make_model, tokenizer):
    model, prompts, widths = make_model(), sh.make_task("next_month", 1), []
    replay = Replay(model, prompts, tokenizer=tokenizer)
    for number, block in enumerate(find_blocks(model), 1):
        block.mlp.register_forward_hook(
            lambda _, x, __, k=number: widths.append((k, x[0].shape[1]))
        )
    replay.run(np.ones(32), 1)
    after = tokenizer.tokenize(prompts["text"][0][prompts["TE_end"][0] :])
    assert widths == [(2, len(after) + 1)]


def test_the_model_is_left_as_it_was_after_an_error(make_model, tokenizer):
    model = make_model().train()
    replay = Replay(model, PROMPTS, tokenizer=tokenizer)
    with model.model.norm.register_forward_hook(lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        replay.run(np.ones(32), 1)
    assert hooks(model) == 0 and model.training
    np.testing.assert_array_equal(replay.run(np.zeros(32), 1)["LP"], replay.clean["LP"])


@pytest.mark.parametrize(
    "edit, options, message",
    [
        (np.zeros(32), {"layer": 3}, "no layer 3: this model has 0 to 2"),
        (np.zeros(32), {"layer": -1}, "no layer -1"),
        (np.zeros(32), {"layer": 1, "site": "A"}, "Cannot edit site 'A'"),
        (np.zeros(31), {"layer": 1}, r"shape \[31\], and the states \[7, 32\]"),
        (lambda states: None, {"layer": 1}, r"shape \[\]"),
        (np.full(32, np.nan), {"layer": 1}, "NaN"),
    ],
)
def test_bad_edits_are_named(edit, options, message, make_model, tokenizer):
    with pytest.raises(ValueError, match=message):
        sh.intervene(make_model(), PROMPTS, edit, tokenizer=tokenizer, **options)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "gptj"])
def test_several_sites_are_edited_at_once(kind, make_model, tokenizer, rng):
    model = make_model(kind, **({"rotary_dim": 4} if kind == "gptj" else {}))
    prompts = PROMPTS.assign(N_start=0, N_end=PROMPTS["text"].str.index(" "))
    replay = Replay(model, prompts, site=["LP", "N"], tokenizer=tokenizer, logits=True)
    change = 3 * rng.normal(size=(len(prompts), 2, 32))
    run = replay.run(change, 1)
    for row in prompts.itertuples():
        tokens = tokenizer(row.text, return_tensors="pt")
        added = torch.zeros(tokens.input_ids.shape[1], 32)
        added[[-1, tokens.char_to_token(row.N_end - 1)]] = torch.tensor(change[row.Index]).float()
        with find_blocks(model)[1].register_forward_pre_hook(
            lambda _, args, added=added: (args[0] + added, *args[1:])
        ):
            logits = model(input_ids=tokens.input_ids).logits[0, -1].detach()
        np.testing.assert_allclose(run.logits[row.Index], logits, atol=2e-4)
    np.testing.assert_allclose(replay.run(lambda x: x + change, 1).logits, run.logits, atol=2e-4)
    with pytest.raises(ValueError, match="end in one token"):
        Replay(model, prompts, site=["N", "N"], tokenizer=tokenizer)
