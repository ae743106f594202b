import re
import zipfile

import datasets
import pytest
from helpers import TINY, values
from hypothesis import given
from hypothesis import strategies as st

from wuglab.data.childes.chat import read_chat

HEADER = """@UTF8
@Begin
@Languages:\teng, spa
@Participants:\tKID Target_Child, MOT Mother,
\tCHI Investigator
@ID:\teng|Toy|KID|{age}|{sex}|||Target_Child|||
@ID:\teng|Toy|MOT||female|||Mother|||
@ID:\teng|Toy|CHI|||||Investigator|||
"""
TABLE = """transcript_id,utterance_order,gloss,type,speaker_role,target_child_age,target_child_sex
7,2,ice+cream now,imperative_emphatic,Mother,900,male
8,1,whoops,declarative,Father,400,female
7,1,is it,trail off question,Mother,900,male
7,3,xxx there,declarative,Mother,900,male
7,4,,declarative,Mother,900,male
7,5,me,declarative,Target_Child,900,male
9,1,no age,declarative,Mother,NA,NA
"""


def chat(*lines, age="2;00.", sex="female"):
    return HEADER.format(age=age, sex=sex) + "".join(f"{line}\n" for line in lines) + "@End\n"


def utterance(line):
    return read_chat(enumerate(chat(f"*MOT:\t{line}").splitlines(keepends=True)), "a", "a.cha").utterances[0]


def rows(folder, split="train"):
    return datasets.load_dataset(str(folder), cache_dir=str(folder.parent / "datasets"))[split].to_dict()


@pytest.fixture
def visits(tmp_path):
    folder = tmp_path / "visits"
    folder.mkdir()
    (folder / "a.cha").write_text(chat("*MOT:\tGimme that\n\tball !", "*KID:\tno .", "*CHI:\twho ?", age="3;06.02"))
    (folder / "b.cha").write_text(chat("*MOT:\t[- spa] hola .", "*MOT:\tsee xxx .", "*MOT:\t0 .", sex="male"))
    (folder / "c.cha").write_text(chat("*MOT:\tone two three .", "%mor:\tnum|one .", "@G:\tplay", age=""))
    return folder


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("&-um (be)cause 0is ice+cream no:: b@l dog@s:eng$n +...", "because ice cream no b dog ."),
        ("+< <I want> [//] we goed [: went] [* m] how_about „ it +/? \x151_2\x15", "we went how about it ?"),
        ("↫b-b↫boy ≠big ⌈yes⌉ °soft° ↑up ba^nana &=laughs (.) uh-oh ! [+ bch]", "boy big yes soft up banana uh-oh !"),
        ("you # know “that” , don't you ?", "you know that don't you ?"),
        ("किताब पढ़ो .", "किताब पढ़ो ."),
    ],
)
def test_codes_are_removed(line, text):
    spoken = utterance(line)
    assert (f"{spoken.words} {spoken.mark}", spoken.flaw) == (text, None)


def test_flaws():
    lines = ("a yyy@a .", "so [= unclosed words .", "fine [= xxx] .")
    assert [utterance(line).flaw for line in lines] == ["unintelligible", "malformed", None]


CODES = ["{}", "{} [!]", "&-uh {}", "zz [/] {}", "<zz q> [//] {}", "zz [: {}]", "{} (.)", "{}@c", "{}::", "{} [= z z]"]


@given(st.lists(st.tuples(st.text("abcé", min_size=1, max_size=5), st.sampled_from(CODES)), min_size=1, max_size=6))
def test_the_spoken_words_survive_any_codes(coded):
    assert utterance(" ".join(code.format(word) for word, code in coded) + " .").words.split() == [w for w, _ in coded]


def test_order_columns_and_counts(wuglab, visits, tmp_path):
    results = wuglab("childes", "--input", visits)
    assert rows(tmp_path / "out") == {
        "text": ["hola .", "gimme that ball !", "who ?", "one two three ."],
        "age_days": [730.5, 1280.375, 1280.375, None],
        "role": ["Mother", "Mother", "Investigator", "Mother"],
        "corpus": ["Toy"] * 4,
        "transcript": ["b", "a", "a", "c"],
    }
    dropped = {name: count for name, count in results["counts"].items() if name.startswith("dropped_")}
    assert dropped == {"dropped_role": 1, "dropped_unintelligible": 1, "dropped_no_words": 1}
    assert (results["counts"]["utterances_read"], results["counts"]["utterances_kept"]) == (7, 4)
    assert values(results, "words", set="all") == [8] and values(results, "words", set="Mother") == [7]


def test_filters_and_an_overwritten_folder_loads_afresh(wuglab, visits, tmp_path):
    for flags, texts in [
        (["--roles", "target_child"], ["no ."]),
        (["--sex", "male", "--keep_unintelligible"], ["hola .", "see ."]),
        (["--languages", "spa"], ["hola ."]),
        (["--min_age_days", 800, "--exclude_roles", "Mother"], ["who ?"]),
        (["--config", "aochildes", "--lowercase", "false"], ["Give me that ball !", "who ?"]),
    ]:
        wuglab("childes", "--input", visits, *flags, "--overwrite_output_dir")
        assert rows(tmp_path / "out")["text"] == texts


def test_a_zip_and_resaved_files_give_the_same(wuglab, visits, tmp_path):
    with zipfile.ZipFile(tmp_path / "visits.zip", "w") as archive:
        for path in visits.iterdir():
            archive.writestr(f"{path.stem}.CHA", "\ufeff" + path.read_text().replace("\n", "\r\n\r\n"))
        archive.writestr("__MACOSX/._a.cha", b"\0")
    wuglab("childes", "--input", visits, out="plain")
    results = wuglab("childes", "--input", tmp_path / "visits.zip", tmp_path / "visits.zip")
    assert rows(tmp_path / "out") == rows(tmp_path / "plain") and results["counts"]["duplicate_files_dropped"] == 3


def test_workers_read_one_zip_as_a_single_process_does(wuglab, visits, tmp_path):
    with zipfile.ZipFile(tmp_path / "visits.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, path in enumerate(sorted(visits.iterdir()) * 100):
            archive.writestr(f"{number}.cha", f"{path.read_text()}@Comment:\t{number}\n")
    for cores in (1, 2):
        wuglab("childes", "--input", tmp_path / "visits.zip", "--num_threads", cores, out=str(cores))
    assert rows(tmp_path / "1") == rows(tmp_path / "2") and len(set(rows(tmp_path / "2")["transcript"])) == 300


def test_a_table(wuglab, tmp_path, monkeypatch):
    monkeypatch.setattr("wuglab.data.childes.database.ROWS_AT_ONCE", 2)
    (tmp_path / "Toy.csv").write_text(TABLE)
    wuglab("childes", "--input", tmp_path / "Toy.csv")
    table = rows(tmp_path / "out")
    assert table["text"] == ["whoops .", "is it ?", "ice cream now !", "no age ."]
    assert table["transcript"] == ["Toy/8", "Toy/7", "Toy/7", "Toy/9"] and table["age_days"] == [400, 900, 900, None]


def test_whole_transcripts_are_held_out_and_a_model_trains_on_the_rest(wuglab, tmp_path):
    wuglab("childes", "--sample", "--validation_split_percentage", 25, out="corpus")
    train, validation = (rows(tmp_path / "corpus", split) for split in ("train", "validation"))
    assert len(set(validation["transcript"])) == 3 and set(train["transcript"]).isdisjoint(validation["transcript"])
    counts = wuglab("lm", "--dataset_name", tmp_path / "corpus", *TINY, "--max_steps", 1)["counts"]
    assert (counts["train_inputs"], counts["validation_inputs"]) == (len(train["text"]), len(validation["text"]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.cha", b"just text\n", "no @Participants"),
        ("a.cha", chat("*MOT:\tcafé .").encode("cp1252"), "line 9: not valid utf-8"),
        ("a.cha", chat("*MOT:\tone", "two .").encode(), "line 10: starts with none"),
        ("a.cha", chat("*KID:\tme .").encode(), "No utterance is left (dropped_role 1)"),
        ("a.cha", 2 * chat("*MOT:\tone .").encode(), "line 14: a second transcript"),
        ("a.zip", b"<html>", "not a zip file"),
        ("a.csv", TABLE.replace("400", "old").encode(), "line 3: target_child_age is 'old'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(refusal, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in refusal("childes", "--input", tmp_path / name) and not (tmp_path / "out").exists()


def test_real_transcripts(wuglab, data, tmp_path):
    counts = wuglab("childes", "--input", data / "childes/chat_samples")["counts"]
    table, files = rows(tmp_path / "out"), (data / "childes/chat_samples").rglob("*.cha")
    assert counts["files_read"] == 39 and counts["utterances_read"] == sum(f.read_text().count("\n*") for f in files)
    assert all(re.fullmatch(r"([^\W_]|['-])+( ([^\W_]|['-])+)* [.?!]", text) for text in table["text"])
    lines = (data / "childes/childes_age_ordered.txt").read_text().splitlines()
    own = [text for text, name in zip(table["text"], table["transcript"], strict=True) if name == "Brown/Eve/010600a"]
    own.remove("well we can't find it because there isn't one .")  # That corpus lost it to a mark without a space.
    assert own == lines[195_556 : 195_556 + 834]


def test_real_tables(wuglab, data):
    counts = wuglab("childes", "--input", *sorted((data / "childes").glob("childesdb_*.csv")))["counts"]
    dropped = sum(count for name, count in counts.items() if name.startswith("dropped_"))
    assert counts["utterances_read"] == 2155 + 1628 == counts["utterances_kept"] + dropped
    assert counts["dropped_role"] == 128


def test_a_mark_without_a_space_is_kept():
    assert [utterance(line).mark for line in ("look at that!", 'is it "big"?', "so [?]")] == ["!", "?", "."]


def test_overlapping_tables_give_each_utterance_once(wuglab, tmp_path):
    (tmp_path / "all.csv").write_text(TABLE)
    (tmp_path / "some.csv").write_text("".join(TABLE.splitlines(keepends=True)[:3]))
    counts = wuglab("childes", "--input", tmp_path / "all.csv", tmp_path / "some.csv")["counts"]
    assert (counts["utterances_kept"], counts["dropped_duplicate"], counts["transcripts_kept"]) == (4, 2, 3)


def test_months_are_not_taken_for_days(wuglab, refusal, tmp_path):
    (tmp_path / "a.csv").write_text(TABLE.replace("900", "24").replace("400", "12"))
    assert "days or months" in refusal("childes", "--input", tmp_path / "a.csv")
    wuglab("childes", "--input", tmp_path / "a.csv", "--age_unit", "months")
    assert rows(tmp_path / "out")["age_days"] == [365.25, 730.5, 730.5, None]


def test_several_workers_give_what_one_does(wuglab, refusal, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(200):
        (tmp_path / f"many/{number}.cha").write_text(chat(f"*MOT:\tline {number} .", age=f"{number % 5};01."))
    command = ["childes", "--input", tmp_path / "many", "--num_threads"]
    assert wuglab(*command, 2)["counts"] == wuglab(*command, 1, out="one")["counts"]
    assert rows(tmp_path / "out") == rows(tmp_path / "one")
    (tmp_path / "many/7.cha").write_text("prose\n")
    assert "7.cha: has no @Participants" in refusal(*command, 2, out="bad")
