import hashlib

import numpy as np
import pandas as pd
import pooch
import pytest

from shapehappens.experiments.corpora import files, labelled
from shapehappens.experiments.corpora.authors_prompts import authors_prompts
from shapehappens.experiments.corpora.stand_in import stand_in
from shapehappens.experiments.corpora.treebanks import read_treebank, treebank
from shapehappens.experiments.poster import curricula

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
        not all(map(files.at_hand, files.checksums(prefix))),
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


def test_gaze_is_sorted_scaled_and_split_by_text():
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
    less_mean = labelled.with_centred_targets(seen, held_out)[1]["targets"].item()
    np.testing.assert_allclose(less_mean, [[200 - 125 / 3] * 5])


def test_shuffled_targets_are_the_same_targets_on_other_words():
    seen, _ = labelled.gaze("en_3", stand_in)
    true, dealt = (
        np.concatenate(list(t["targets"])) for t in (seen, labelled.with_shuffled_targets(seen))
    )
    assert sorted(map(tuple, true)) == sorted(map(tuple, dealt))
    assert abs(np.corrcoef(true[:, 2], dealt[:, 2])[0, 1]) < 0.15


def test_a_folder_is_read_only_if_its_file_is_the_published_one(tmp_path, monkeypatch):
    registry = {"a.txt": hashlib.sha256(b"right").hexdigest()}
    downloads = pooch.create(tmp_path / "cache", "https://example.invalid/", registry=registry)
    monkeypatch.setattr(files, "_downloads", lambda: downloads)
    monkeypatch.setenv(files.FOLDER, str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"a\.txt is missing"):
        files.published("a.txt")
    (tmp_path / "a.txt").write_bytes(b"wrong")
    with pytest.raises(ValueError, match="another sha256"):
        files.published("a.txt")
    (tmp_path / "a.txt").write_bytes(b"right")
    assert files.published("a.txt") == b"right"


def test_gulpease_by_hand():
    assert curricula.gulpease("Il gatto è sul tetto .") == pytest.approx(89 + (300 - 160) / 5)


def test_orders():
    lines = [
        "a b c d e f g",
        "too short",
        "molto lunghissime parole formano questa",
        "a b c d e f",
    ] * 2
    table = curricula.usable_sentences(lines, [2, 9, 3, 1] * 2)
    orders = {"length": [2, 3, 0], "gulpease": [3, 0, 2], "own score": [3, 0, 2]}
    for name, rows in orders.items():
        assert list(curricula.sorted_by(table, name, 0).index) == rows
        assert list(curricula.sorted_by(table, f"{name}, inverted", 0).index) == rows[::-1]
    with pytest.raises(ValueError, match="2 scores for 8 sentences"):
        curricula.usable_sentences(lines, [1, 2])


@pytest.mark.parametrize("saved", [b"1.5\n2\n", b"\xef\xbb\xbf1.5\r\n 2 \r\n\r\n", b"1.5\r2"])
def test_scores_as_users_save_them(saved, tmp_path):
    (tmp_path / "scores").write_bytes(saved)
    assert curricula.read_scores(tmp_path / "scores") == [1.5, 2]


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
        curricula.read_scores(tmp_path / "scores")


@pytest.mark.parametrize(
    ("split", "fewest"),
    [
        pytest.param(labelled.sentiment, 10_662, marks=needs("sentence_polarity")),
        pytest.param(labelled.complexity, 1_050, marks=needs("onestopenglish")),
        pytest.param(labelled.entities, 22_000, marks=needs("wikineural/en")),
        pytest.param(lambda: labelled.gaze("it_3"), 90, marks=needs("meco/it/it_3.")),
    ],
)
def test_published_corpora_are_read_whole_and_split_cleanly(split, fewest):
    seen, held_out = split()
    assert len(seen) + len(held_out) >= fewest
    trained, tested = (set(t.filter(["text", "rival"]).stack()) for t in (seen, held_out))
    assert not trained & tested


def test_either_sentence_of_a_pair_comes_first_as_often():
    pairs = pd.concat(labelled.complexity(stand_in))
    assert (pairs["targets"].str[0] == "harder").mean() == pytest.approx(0.5, abs=0.02)
    assert labelled.accuracy_by_length(pairs) == 1  # the toy rewrites only drop adjectives


@needs("ud_italian_isdt")
def test_italian_sentences_are_rebuilt_as_the_treebank_prints_them():
    printed = files.published("ud_italian_isdt/it_isdt-ud-test.conllu").decode()
    assert all(f"# text = {text}\n" in printed for text in treebank("it", "test")["text"])


def test_an_authors_date_is_not_found_inside_another():
    context = "Al ran on the 21st of May. Bo ran on the 1st of May. The first person that ran was"
    file = (
        "name_1,name_2,name_3,context,correct_date,correct_date_str,correct_answer\n"
        f"Al,Bo,Cy,{context},2019-05-01,1st of May,Bo"
    )
    (row,) = authors_prompts("date", lambda name: file.encode()).itertuples()
    assert (row.label, row.group, row.choices) == (121, "May", ["Al", "Bo", "Cy"])
    assert row.text[: row.TE_end].endswith("Bo ran on the 1st of May")


@needs("shape_happens")
def test_the_authors_dates_belong_to_their_answers_and_come_in_no_order():
    prompts = authors_prompts("date")
    for row in prompts.itertuples():
        assert row.text[: row.TE_start].split(". ")[-1].startswith(f"{row.answer} ")
    assert prompts["group"][:100].nunique() == 12
