from collections import Counter

import pytest

from shapehappens.experiments import subjects
from shapehappens.experiments.runner import chapters as book
from shapehappens.experiments.runner import plan
from shapehappens.experiments.runner.notebooks import defined_study
from shapehappens.experiments.subjects import Model
from shapehappens.experiments.tables import store_for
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
    monkeypatch.setattr(plan, "download_size", lambda name, revision: "at hand")
    lines = list(book.dry_run(["cities"], with_models("book", "mine"), {}, False))
    to_do = [line for line in lines if line.startswith("to do")]
    assert Counter(line.split()[2].partition("-")[0] for line in to_do) == {
        "cities/mine": 1,
        "duration_plane/mine": 1,
    }
    stored = 2 * (len(PROFILES["book"].families) + 1)  # two studies, and the untrained network
    assert f"{stored + 2} units: {stored} done, 2 to do." in lines
    assert store_for(with_models("book", "mine")).root.is_relative_to(checkout / "_runs")
    assert run("run cities --dry-run").endswith("at hand")


def test_a_dry_run_says_how_much_room_the_activations_take(run, make_model):
    make_model(hidden_size=4096, intermediate_size=8, num_hidden_layers=15).save_pretrained("wide")
    lines = book.dry_run(["cities"], with_models("book", "wide"), {}, False)
    (line,) = [line for line in lines if "wide: " in line]
    size = 500 * 4 * 16 * 4096 * 4 / 1e9  # prompts, sites, layers, dimensions, bytes
    assert line.endswith(f"up to {size:.1f} GB in memory, and {2 * size:.1f} GB in the cache")


def test_a_dry_run_of_the_paper_profile_needs_no_access_to_its_models(run, monkeypatch):
    monkeypatch.setattr(subjects, "newest_commit", lambda name: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: [])
    lines = "\n".join(book.dry_run(["scoreboard"], "paper", {}, False))
    assert "to do  temporal/Llama-3.1-70B-Instruct-date-authors-" in lines
    assert "google/gemma-2-2b-it: cannot be reached" in lines
    assert "stuck  pretraining: ValueError: Name a corpus" in lines


@pytest.mark.parametrize(
    "study", ["temporal", "cues", "noise", "steering", "cities", "duration_plane"]
)
def test_every_study_of_the_paper_runs_on_the_chosen_models(study, run, monkeypatch):
    def models(profile):
        units = defined_study(study, {"profile": profile}).units(store_for(profile))
        return {unit.about["model"] for unit in units}

    monkeypatch.setattr(subjects, "newest_commit", lambda name: "abc")
    assert {model.label for model in PROFILES["paper"].families} <= models("paper")
    assert "mine" in models(with_models("book", "org/mine"))


def test_a_readers_own_models_get_a_folder_of_their_own():
    choice = with_models("smoke", "a/b", "c")
    assert get_profile(choice) != PROFILES["smoke"]
    assert store_for(choice).root.parent.name == "smoke-model-a-b-encoder-c"


@pytest.mark.parametrize("name", ["org/tuned-1.5", "/models/tuned-1.5/", r"C:\models\tuned-1.5"])
def test_a_model_is_labelled_by_the_last_part_of_its_name(name):
    assert Model(name).label == "tuned-1.5"
