import csv
import gzip
import json

import datasets
import helpers
import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wuglab import InputError
from wuglab.data.corpora import CorpusReader
from wuglab.data.frequencies import read_frequencies
from wuglab.data.lines import read_filled_lines
from wuglab.data.suites import PairColumns, read_suite
from wuglab.data.synthetic import sample

PAIRS = [("Yes, café .", "No; café ."), ("it runs", "it run")]


def write(path, content):
    return str(helpers.write(path, content))


@pytest.mark.parametrize(
    ("name", "suite_format", "content"),
    [
        ("a.txt", "zorro", "No; café .\nYes, café .\nit\u00a0run\nit runs"),
        ("a.TXT", "good-first", "\ufeffYes, café . \r\nNo; café .\r\n\r\nit runs\rit run\r\n"),
        ("a.txt.gz", "good-first", gzip.compress("Yes, café .\nNo; café .\nit runs\nit run\n".encode())),
        ("a.csv", "table", 'good,bad\n"Yes, café .",No; café .\nit runs,it run\n'),
        (
            "a.csv",
            "table",
            '\ufeffMy good pairs, v2;\r\n;\r\nGood;BAD\r\nYes, café .;"No; café ."\r\n;\r\nit runs;it run',
        ),
        ("a.tsv", "table", "bad\tgood\t\nNo; café .\tYes, café .\t\n\nit run\tit runs\t\n"),
        ("a.jsonl", "table", "\n\n".join(json.dumps({"Good": good, "bad": bad}) for good, bad in PAIRS)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, suite_format, content):
    pairs = read_suite(write(tmp_path / name, content), suite_format)
    assert [(pair.good, pair.bad) for pair in pairs] == PAIRS
    assert {pair.paradigm for pair in pairs} == {"a"}


cells = st.text("ab,;|\"' #é", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(pairs=st.lists(st.tuples(cells, cells), min_size=1, max_size=5), separator=st.sampled_from(",;\t|"))
def test_tables_round_trip(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.mktemp("table") / "pairs.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("good", "bad"), *pairs])
    assert [(pair.good, pair.bad) for pair in read_suite(str(path), "table")] == pairs


def test_quotation_marks_in_an_unquoted_tsv_stay(tmp_path):
    (pair,) = read_suite(write(tmp_path / "a.tsv", 'good\tbad\n"Hi," he said.\t"Hi he say.\n'), "table")
    assert (pair.good, pair.bad) == ('"Hi," he said.', '"Hi he say.')


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "good,bad\na,b\nc,d,e\n", "line 3: 3 cells"),
        ("a.csv", "good,bad\na,b\n\nc,\n", "line 4: 'bad' is empty"),
        ("a.csv", 'good,bad\n"a,b\nc,d\n', "line 2: a stray quotation mark"),
        ("a.csv", "right,wrong\na,b\n", "no header names"),
        ("a.csv", "good,bad,Good\na,b,c\n", "repeats"),
        ("a.csv", "good,bad\n", "holds no pairs"),
        ("a.csv", "good,bad\na,b\ncafé,d\n".encode("cp1252"), "line 3: not valid utf-8"),
        ("a.csv", "good,bad\n".encode("utf-16-le"), "NUL bytes"),
        ("a.csv.gz", gzip.compress(b"good,bad\n" + b"a,b\n" * 99)[:-12], "unreadable"),
        ("a.jsonl", '{"good": "a", "bad": "b"}\n{"good"\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"good": "\\ud83d", "bad": "b"}\n', "line 1: not valid JSON"),
        ("a.jsonl", '{"good": 1, "bad": "b"}\n', "not text"),
        ("a.parquet", "text", "not readable as Parquet"),
    ],
)
def test_bad_tables_name_the_place_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_suite(write(tmp_path / name, content), "table")


def test_line_numbers_of_a_late_bad_byte_and_of_an_overlong_line(tmp_path):
    write(tmp_path / "a.txt", b"a line\n" * 9999 + b"caf\xe9\n")
    with pytest.raises(InputError, match="line 10000:"):
        list(read_filled_lines(tmp_path / "a.txt"))
    assert list(read_filled_lines(tmp_path / "a.txt", "cp1252"))[-1] == (10000, "café")
    write(tmp_path / "a.txt", "a\n" + "b" * 10_000_001)
    with pytest.raises(InputError, match="line 2: over 10,000,000"):
        list(read_filled_lines(tmp_path / "a.txt"))


def test_zorro_names_and_max_pairs(tmp_path):
    write(tmp_path / "filler-gap-wh_object.txt", "b\ng\n" * 3)
    write(tmp_path / "LICENSE.txt", "one line")
    pairs = read_suite(str(tmp_path), "zorro", max_pairs=2)
    assert [pair[:3] for pair in pairs] == [("filler-gap-wh_object", "filler-gap", index) for index in range(2)]


def test_suites_from_the_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **options: str(tmp_path / name))
    for language in ("deu", "eng"):
        write(tmp_path / "jumelet/multiblimp" / language / "data.tsv", "sen\twrong_sen\tphenomenon\ng\tb\tSV-#\n")
    assert read_suite("jumelet/multiblimp", "multiblimp", languages=["eng"]) == [("eng", "SV-#", 0, "g", "b")]
    with pytest.raises(InputError, match="no language en"):
        read_suite("jumelet/multiblimp", "multiblimp", languages=["en"])
    for name in ("one", "two"):
        row = {"sentence_good": "g", "sentence_bad": "b", "UID": name, "linguistics_term": "s-selection"}
        (tmp_path / "nyu-mll/blimp" / name).mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist([row]), tmp_path / "nyu-mll/blimp" / name / "train-00000.parquet")
    assert [pair[:2] for pair in read_suite("nyu-mll/blimp", "blimp")] == [
        (n, "argument_structure") for n in ("one", "two")
    ]


def test_column_flags(tmp_path):
    path = write(tmp_path / "a.csv", "x,y,kind\ng,b,k\n")
    assert read_suite(path, "table", PairColumns("x", "y", "kind")) == [("k", None, 0, "g", "b")]


def test_frequencies_keep_words_that_look_missing(tmp_path):
    path = write(tmp_path / "f.csv", ',NN,total-frequency\nnull,0,3\nNA,0,4.0\n",",1,5\n')
    assert read_frequencies(path) == {"null": 3, "NA": 4, ",": 5}
    with pytest.raises(InputError, match="no column 'word'"):
        read_frequencies(write(tmp_path / "f.csv", "total-frequency\n12\n"))
    with pytest.raises(InputError, match=r"line 2.*thousands"):
        read_frequencies(write(tmp_path / "f.csv", "word;total-frequency\na;12.000\n"))


def test_corpus_formats_and_folders(tmp_path):
    write(tmp_path / "train/a.txt", "one\n\ntwo\n")
    write(tmp_path / "train/b.jsonl", '{"text": "three"}\n{"text": null}\n')
    pq.write_table(pa.table({"text": ["four"]}), tmp_path / "dev-0.parquet")
    write(tmp_path / "val.txt", "five\n")
    write(tmp_path / "wiki.test", "six\n")
    (tmp_path / "train/c.csv").write_text('text\n"x,\ny"\nz, z\n')
    found = {split: [text for text, _ in corpus.read()] for split, corpus in CorpusReader().folder(tmp_path).items()}
    assert found == {"train": ["one", "two", "three", "x,\ny", "z, z"], "validation": ["four", "five"], "test": ["six"]}


@pytest.mark.parametrize("streaming", [False, True])
def test_corpus_from_the_hub(tmp_path, monkeypatch, streaming):
    path = write(tmp_path / "rows.jsonl", '{"text": "one"}\n{"text": ""}\n{"text": "two"}\n')

    def load(name, config, revision, streaming):
        return datasets.packaged_load("json", data_files=path, streaming=streaming, cache_dir=str(tmp_path / "cache"))

    monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets, "packaged_load", datasets.load_dataset, raising=False)
    monkeypatch.setattr(datasets, "load_dataset", load)
    monkeypatch.setattr("wuglab.data.corpora.note_streamed", lambda *named: None)
    first, second = (CorpusReader().hub("some/corpus", None, None, streaming)["train"] for _ in range(2))
    assert [text for text, _ in first.read()] == ["one", "two"]
    assert first.identity() == second.identity()


def test_the_samples_pairs_are_not_in_its_corpus():
    corpus = {text for text, _ in CorpusReader().files([sample().corpus]).read()}
    pairs = read_suite(sample().suite, "zorro")
    assert len(pairs) == 300 and not corpus & {text for pair in pairs for text in (pair.good, pair.bad)}
