from collections import Counter

import pytest

from shapehappens.experiments import activations, store_for
from shapehappens.experiments.catalogue import Model
from shapehappens.experiments.runner import chapters as book
from shapehappens.experiments.runner import plan
from shapehappens.profiles import PROFILES, get_profile, with_models


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run nonsense", "Unknown chapter 'nonsense'"),
        ("run --profile huge", "Unknown profile 'huge'"),
        ("run datasets -p colour red", "no chosen chapter has a parameter 'colour'"),
        ("build _runs/absent", "is not a run"),
        ("run cities --model gpt2", "would both be called gpt2"),
        ("run -p n", "a name and a value"),
    ],
)
def test_bad_runs_stop_with_one_message(command, message, run):
    assert message.lower() in run(command).lower()


def test_a_dry_run_lists_what_is_done_and_what_a_model_of_ones_own_adds(
    run, make_model, monkeypatch, checkout
):
    make_model().save_pretrained("mine")
    monkeypatch.setattr(plan, "_download", lambda name, revision: "at hand")
    lines = list(book.dry_run(["cities"], with_models("book", "mine"), {}, False))
    to_do = [line for line in lines if line.startswith("to do")]
    assert Counter(line.split()[2].partition("-")[0] for line in to_do) == {
        "cities/mine": 1,
        "replica/mine": 6,
    }
    done = sum(line.startswith("done") for line in lines)
    assert f"{done + 7} units: {done} done, 7 to do." in lines and done > 8
    assert store_for(with_models("book", "mine")).root.is_relative_to(checkout / "_runs")
    assert run("run cities --dry-run").endswith("at hand")


def test_a_dry_run_of_the_paper_profile_needs_no_access_to_its_models(run, monkeypatch):
    def gated(name):
        return OSError(f"Model '{name}' is gated.")

    monkeypatch.setattr(activations, "_newest", gated)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: [])
    lines = "\n".join(book.dry_run(["shapes", "interventions", "pretraining"], "paper", {}, False))
    assert "to do  temporal/Llama-3.1-70B-Instruct-date-" in lines
    assert "google/gemma-2-2b-it: cannot be reached" in lines
    assert "stuck  pretraining: Name a corpus" in lines
    with pytest.raises(OSError, match="gated"):
        activations.load_afresh(PROFILES["paper"].families[0])


def test_a_readers_own_models_get_a_folder_of_their_own():
    choice = with_models("smoke", "a/b", "c")
    assert get_profile(choice) != PROFILES["smoke"]
    assert store_for(choice).root.parent.name == "smoke-model-a-b-encoder-c"


@pytest.mark.parametrize("name", ["org/tuned-1.5", "/models/tuned-1.5/", r"C:\models\tuned-1.5"])
def test_a_model_is_labelled_by_the_last_part_of_its_name(name):
    assert Model(name).label == "tuned-1.5"
