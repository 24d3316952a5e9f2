import hashlib
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from shapehappens.experiments.corpora import files, labelled
from shapehappens.experiments.corpora.sentences import OwnText, read_scores
from shapehappens.experiments.corpora.treebanks import read_treebank, treebank
from shapehappens.experiments.prompts import AuthorsPrompts

PUBLISHED = files.Corpus(("",))
ROWS = """1-2 Don't _ _ _
1 Do AUX 3 _
2 n't PART 3 _
3 speak VERB 0 _
3.1 ghost VERB _ _
4-5 della _ _ _
4 di ADP 6 _
5 la DET 6 _
6 casa NOUN 3 SpaceAfter=No
7 ! PUNCT 3 _

1 Too ADV 2 _
2 short ADJ 0 _
"""


def needs(prefix):
    return pytest.mark.skipif(
        not all(map(files.at_hand, files.Corpus((prefix,)).key)),
        reason=f"The corpus {prefix} is not at hand. Name a folder that has it in {files.FOLDER}.",
    )


def test_a_treebank_keeps_the_text_as_written():
    lines = (
        "{}\t{}\t_\t{}\t_\t_\t{}\t_\t_\t{}".format(*row.split()) if row else ""
        for row in ROWS.split("\n")
    )
    (sentence,) = read_treebank("\n".join(lines)).itertuples()
    assert sentence.text == "Don't speak della casa!"
    assert [sentence.text[a:b] for a, b in sentence.spans] == "Do n't speak della casa !".split()
    assert sentence.tags == ["AUX", "PART", "VERB", "ADP", "NOUN", "PUNCT"]
    assert sentence.distances == [2, 1, 0, 2, -3, -4]


def test_gaze_is_sorted_scaled_and_split_by_text(beside):
    header = ",trialid,sentnum,ianum,ia," + ",".join(labelled.GAZE_MEASURES)
    rows = [
        "1.0,1.0,2.0,null,0",
        "6.0,1.0,1.0,held,800",
        "1.0,1.0,1.0,first,400",
        "1.0,2.0,3.0,next,100",
    ]
    text = "\n".join([header, *(f"0,{row}" + 4 * f",{row.split(',')[-1]}" for row in rows)])
    seen, held_out = labelled.gaze("en_3", lambda name: text.encode())
    assert list(seen["text"]) == ["first null", "next"]
    assert [np.array(row)[:, 0].tolist() for row in seen["targets"]] == [[100, 0], [25]]
    assert held_out["targets"].item() == [[200] * 5]
    less_mean = (
        beside("finetuning")
        .examples("centred gaze", "en_3", lambda name: text.encode(), None)[1]["targets"]
        .item()
    )
    np.testing.assert_allclose(less_mean, [[200 - 125 / 3] * 5])


def test_shuffled_targets_are_the_same_targets_on_other_words(beside, toy):
    true, dealt = (
        np.concatenate(list(beside("finetuning").examples(task, "en_3", toy, None)[0]["targets"]))
        for task in ("gaze", "shuffled gaze")
    )
    assert sorted(map(tuple, true)) == sorted(map(tuple, dealt))
    assert abs(np.corrcoef(true[:, 2], dealt[:, 2])[0, 1]) < 0.15


def test_a_folder_is_read_only_if_its_file_is_the_published_one(tmp_path, monkeypatch):
    monkeypatch.setitem(files.CHECKSUMS, "a.txt", hashlib.sha256(b"right").hexdigest())
    monkeypatch.setitem(files.URLS, "a.txt", "https://example.invalid/a.txt")
    monkeypatch.setenv(files.FOLDER, str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"a\.txt is missing"):
        PUBLISHED("a.txt")
    (tmp_path / "a.txt").write_bytes(b"wrong")
    with pytest.raises(ValueError, match="another sha256"):
        PUBLISHED("a.txt")
    (tmp_path / "a.txt").write_bytes(b"right")
    assert PUBLISHED("a.txt") == b"right"


def test_gulpease_by_hand(beside):
    table = beside("pretraining").with_difficulty(
        pd.DataFrame({"text": ["Il gatto è sul tetto ."]})
    )
    assert -table["gulpease"].item() == pytest.approx(89 + (300 - 160) / 5)


def test_orders(beside, tmp_path):
    lines = [
        "a b c d e f g",
        "too short",
        "molto lunghissime parole formano questa",
        "a b c d e f",
    ] * 2
    (tmp_path / "text").write_text("\n".join(lines))
    (tmp_path / "scores").write_text("2\n9\n3\n1\n" * 2)
    curricula, own = beside("pretraining"), OwnText(tmp_path / "text", tmp_path / "scores")
    table = curricula.with_difficulty(own())
    orders = {"length": [2, 3, 0], "gulpease": [3, 0, 2], "own score": [3, 0, 2]}
    for name, rows in orders.items():
        assert list(curricula.in_order(table, name, 2, 0).index) == rows
        assert list(curricula.in_order(table, f"{name}, inverted", 2, 0).index) == rows[::-1]
    (tmp_path / "scores").write_text("1\n2\n")
    with pytest.raises(ValueError, match="2 scores for 8 sentences"):
        own()


@pytest.mark.parametrize("saved", [b"1.5\n2\n", b"\xef\xbb\xbf1.5\r\n 2 \r\n\r\n", b"1.5\r2"])
def test_scores_as_users_save_them(saved, tmp_path):
    (tmp_path / "scores").write_bytes(saved)
    assert read_scores(tmp_path / "scores") == [1.5, 2]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"score\n1", "Score 1 .* 'score'"),
        (b"1\n2,5", "Score 2 .* decimal"),
        ("1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_scores_are_named(saved, message, tmp_path):
    (tmp_path / "scores").write_bytes(saved)
    with pytest.raises(ValueError, match=message):
        read_scores(tmp_path / "scores")


@pytest.mark.parametrize(
    ("split", "fewest"),
    [
        pytest.param(labelled.sentiment, 10_662, marks=needs("sentence_polarity")),
        pytest.param(labelled.complexity, 1_050, marks=needs("onestopenglish")),
        pytest.param(labelled.entities, 22_000, marks=needs("wikineural/en")),
        pytest.param(
            lambda corpus: labelled.gaze("it_3", corpus), 90, marks=needs("meco/it/it_3.")
        ),
    ],
)
def test_published_corpora_are_read_whole_and_split_cleanly(split, fewest):
    seen, held_out = split(PUBLISHED)
    assert len(seen) + len(held_out) >= fewest
    trained, tested = (set(t.filter(["text", "rival"]).stack()) for t in (seen, held_out))
    assert not trained & tested


def test_either_sentence_of_a_pair_comes_first_as_often(toy):
    pairs = pd.concat(labelled.complexity(toy))
    assert (pairs["targets"].str[0] == "harder").mean() == pytest.approx(0.5, abs=0.02)
    is_longer = pairs["text"].str.len() > pairs["rival"].str.len()
    assert is_longer.equals(pairs["targets"].str[0] == "harder")  # a toy rewrite drops adjectives


@needs("ud_italian_isdt")
def test_italian_sentences_are_rebuilt_as_the_treebank_prints_them():
    printed = PUBLISHED("ud_italian_isdt/it_isdt-ud-test.conllu").decode()
    assert all(
        f"# text = {text}\n" in printed for text in treebank("it", "test", PUBLISHED)["text"]
    )


def test_an_authors_date_is_not_found_inside_another():
    statements = "Al ran on the 21st of May. Bo ran on the 1st of May. Cy ran on the 2nd of May."
    context = f"{statements} The first person that ran was"
    file = (
        "name_1,name_2,name_3,context,correct_date,correct_date_str,correct_answer\n"
        f"Al,Bo,Cy,{context},2019-05-01,1st of May,Bo"
    )
    (row,) = AuthorsPrompts(Mock(is_toy=False, return_value=file.encode()))("date", 1).itertuples()
    assert (row.label, row.choices) == (121, ["Al", "Bo", "Cy"])
    assert row.cue == "The first person that ran was"
    assert row.text[: row.TE_end].endswith("Bo ran on the 1st of May")


@needs("shape_happens")
def test_the_authors_dates_belong_to_their_answers_and_come_in_no_order():
    prompts = AuthorsPrompts(PUBLISHED)("date", 3000)
    for row in prompts.itertuples():
        assert row.text[: row.TE_start].split(". ")[-1].startswith(f"{row.answer} ")
    assert (prompts["day"][:100] // 31).nunique() == 12
