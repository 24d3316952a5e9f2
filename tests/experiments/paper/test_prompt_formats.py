"""The formats in which the larger model is asked, and the rules that chose its studies."""

import pytest

from shapehappens import make_task
from shapehappens.experiments import results
from shapehappens.experiments.every_claim import every_claim
from shapehappens.experiments.paper.prompt_formats import in_format
from shapehappens.experiments.paper.settings import Larger
from shapehappens.profiles import PROFILES

TEMPLATE = "{{ strftime_now('%Y') }} User: {{ messages[0].content }} Bot:"


@pytest.mark.parametrize("form", Larger.formats)
@pytest.mark.parametrize("task", Larger.tasks)
def test_a_format_keeps_the_sites_and_the_cue(task, form, make_tokenizer):
    prompts, examples = make_task(task, 6), make_task(task, 2, seed=1)
    put = in_format(prompts, examples, form, make_tokenizer(chat_template=TEMPLATE))
    for old, new in zip(prompts.itertuples(), put.itertuples(), strict=True):
        assert new.text[new.TE_start : new.TE_end] == old.text[old.TE_start : old.TE_end]
        assert new.text.endswith(old.text.split(". ")[-1])
        assert (f"{examples.text[1]} {examples.answer[1]}." in new.text) == ("examples" in form)
        assert new.text.startswith("01 January 2025 User:") == ("template" in form)
        assert (new.text == old.text) == (form == "plain")


def test_the_profile_names_what_the_stated_rules_choose():
    accuracy = results("formats")["answers"].groupby("format", sort=False)["correct"].mean()
    assert accuracy.index[accuracy >= accuracy.max() - 0.05][0] == Larger.chosen
    solved = set(results("larger")["exam"].query("above_chance")["task"])
    assert set(Larger.studied) == solved


def test_a_gap_between_harmless_edits_meets_no_rule():
    tables = results("larger")
    for name in ("noise", "repeat"):
        tables[name] = tables[name].assign(change_high=0.1, gap_high=-0.1)
    found = every_claim({"larger": tables}, PROFILES["book"])["found"]["larger"]
    outcomes = [(each.tally, each.control) for each in found.filter(regex="noise|fair")]
    assert outcomes == [("0 of 4", "")] * 3
