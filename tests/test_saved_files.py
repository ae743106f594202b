"""Files as people save them give what the clean file gives, or a message."""

import gzip
import json
from collections import Counter
from itertools import permutations

import pytest
from helpers import conllu, write

from wuglab import InputError
from wuglab.data.conversion import tagged_columns
from wuglab.data.corpora import CorpusReader
from wuglab.data.dataset_folder import write_split
from wuglab.data.idiom_lists import listed_usages
from wuglab.data.lines import read_lines
from wuglab.data.sentence_pairs import read_pairs
from wuglab.data.tasks.idioms import IdiomReader
from wuglab.data.tasks.layouts import Layout
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tagged import TaggedReader
from wuglab.data.tasks.wic import read_wic
from wuglab.data.treebanks import hub_rows
from wuglab.data.triples import read_triples
from wuglab.data.vectors import read_vectors
from wuglab.data.wiki.pages import WikipediaDump
from wuglab.data.wiki.wikidata import WikidataDump
from wuglab.data.wmt import WmtFolder

JUDGED = "LP DATA SYSTEM SID HUMAN\nde-en newstest a+b 1 0.5\n"
TEXTS = "sid\tsource\treference\ta\n"
TRIPLE = "0\ta b\tb a\n1\ta b\tc d\n"


def saved(path, text):
    return write(path, gzip.compress(text.encode()) if path.suffix == ".gz" else text)


def wmt(folder, files):
    for name, text in files.items():
        saved(folder / name, text)
    return WmtFolder(str(folder), "newstest", "utf-8")


def texts(folder, files):
    return [(*key[1:], *pair[:2]) for key, pair in wmt(folder, files).texts("de-en")]


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\r\r\n"])
def test_line_ends(tmp_path, end):
    path = write(tmp_path / "a.txt", end.join(["a", "", "b", "c"]))
    assert list(read_lines(path)) == [(1, "a\n"), (2, "\n"), (3, "b\n"), (4, "c")]


@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_the_line_end_does_not_count_towards_the_limit(tmp_path, monkeypatch, end):
    monkeypatch.setattr("wuglab.data.lines.MAX_LINE_CHARACTERS", 3)
    assert len(list(read_lines(write(tmp_path / "a.txt", "abc" + end)))) == 1
    with pytest.raises(InputError, match="line 1: over 3"):
        list(read_lines(write(tmp_path / "a.txt", "abcd" + end)))


@pytest.mark.parametrize("read", [lambda path: list(read_lines(path)), WikipediaDump])
def test_a_damaged_zstd_file_is_named(tmp_path, read):
    with pytest.raises(InputError, match=r"a\.zst"):
        read(write(tmp_path / "a.zst", "a login page\n"))


def test_a_folder_gives_each_text_once(tmp_path):
    write(tmp_path / "a.txt", "a cat\n")
    write(tmp_path / "~$a.txt", b"\0\5")
    assert list(CorpusReader().folder(tmp_path)["train"].read()) == [("a cat", None)]
    saved(tmp_path / "a.txt.gz", "a cat\n")
    with pytest.raises(InputError, match="one file twice"):
        CorpusReader().folder(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        JUDGED.replace(" ", "  ").replace("\n", " \n"),
        JUDGED.replace(" ", ",").replace(",1,", ",1.0,"),
        "My ratings\n\n" + JUDGED.replace(" ", ";").replace(".", ",") + ";;;;\n",
        JUDGED.replace(" ", "\t").replace("de-en", "DE-EN"),
        '"LP" "SYSTEM" "SID" "HUMAN"\n"de-en" "a+b" 1 0.5\n',
    ],
)
def test_wmt_judgements(tmp_path, text):
    assert wmt(tmp_path, {"DA-seglevel.csv": text}).judgements()["de-en"].segments == [(["a", "b"], "1", 0.5)]


def test_wmt_raw_scores_under_a_name_in_capitals(tmp_path):
    folder = wmt(tmp_path, {"DE-EN.DA-RAW.CSV": "SYS SEGID RAW.SCR\na 1 10\nb 1 90\n"})
    assert folder.judgements()["de-en"].rankings == [("1", "b", "a")]


def test_wmt_judgements_do_not_count_twice(tmp_path):
    with pytest.raises(InputError, match="one file twice"):
        wmt(tmp_path, {"DA-seglevel.csv": JUDGED, "DA-seglevel.csv.gz": JUDGED})


@pytest.mark.parametrize(
    ("text", "output", "reference"),
    [
        ("Title\n\n" + (TEXTS + "1\ts\tr\to\n").replace("\n", "\t\n"), "o", "r"),
        (TEXTS + '1\ts\t"r"\t"o"\n', '"o"', '"r"'),
        (TEXTS + '1\ts\t"r"" x"\t"o\n', '"o', '"r"" x"'),
        (TEXTS + '1\ts\t"""r"""\t"o ""p"""\n', 'o "p"', '"r"'),
        ('"sid"\t"source"\t"reference"\t"a"\n1\t"s"\t"r"\t""\n', "", "r"),
    ],
)
def test_wmt_text_tables(tmp_path, text, output, reference):
    assert texts(tmp_path, {"de-en.texts.tsv": text}) == [("a", "1", output, reference)]


@pytest.mark.parametrize("name", ["newstest.a.de-en", "newstest.a.DE-EN", "newstest.a.de-en.txt"])
def test_wmt_outputs_keep_their_empty_lines(tmp_path, name):
    files = {name: "o\n\n\n\n", "txt/newstest-deen-ref.en": "r\ns\n\n", "sgm/newstest-deen-ref.en.sgm": "<refset>\n"}
    assert texts(tmp_path, files) == [("a", "1", "o", "r"), ("a", "2", "", "s")]
    with pytest.raises(InputError, match="has 1 lines"):
        texts(tmp_path, {name: "o\n"})


@pytest.mark.parametrize(
    "text", [TRIPLE.replace("\n", "\t\t\n"), "anchor\tparaphrase\tadversary\na\u00a0b\tc d\tb a\n"]
)
def test_triples(tmp_path, text):
    assert read_triples(write(tmp_path / "a.tsv", text), "utf-8") == ([("a b", "c d", "b a")], {})


@pytest.mark.parametrize(("text", "cause"), [("", "no triples"), (TRIPLE + "0\te\tf\n", "line 3: an odd row")])
def test_bad_triples(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_triples(write(tmp_path / "a.tsv", text), "utf-8")


def test_pairs_with_empty_columns_after_the_last(tmp_path):
    (pair,) = read_pairs(write(tmp_path / "a.tsv", "1.5\ta\tb\t\t\n"), None, "utf-8", None, None)
    assert pair[:4] == ("b", "a", None, 1.5)


def test_names_of_vectors(tmp_path):
    path = write(tmp_path / "a.vec", "1990 1 2 \n\nthe\t3\t4\nthe\u00a0 5 6\n\u00a0 7 8\ncatch 22 9 0\n")
    firsts = {name: vector[0] for name, vector in read_vectors(path, "utf-8").items()}
    assert firsts == {"1990": 1, "the": 3, "the\u00a0": 5, "\u00a0": 7, "catch 22": 9}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no vectors"), ("1 2\na 0.1 0.2 0.3\n", "line 2: not a name and 2"), ("a 1 2\na 3 4\n", "line 2: a second")],
)
def test_bad_vectors(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(write(tmp_path / "a.vec", text), "utf-8")


@pytest.mark.parametrize(("data", "gold"), [("txt.gz", "txt"), ("txt", "txt.gz"), ("TXT", "txt")])
def test_labels_are_found_however_their_file_was_saved(tmp_path, data, gold):
    saved(tmp_path / f"wic/test.data.{data}", "cat\tN\t1-1\ta cat\tthe cat\n")
    saved(tmp_path / f"wic/test.gold.{gold}", "T\n")
    (source,) = Layout(str(tmp_path / "wic"), None, None, "en").sources("en", "test", "utf-8")
    assert [pair.label for pair in read_wic(source)] == [1]
    path = saved(tmp_path / f"dev.{data}", "ID,MWE,Target\n7,red tape,a red tape\n")
    saved(tmp_path / f"dev_gold.{gold}", "ID,Label\n7,literal\n")
    assert [usage.label for usage in IdiomReader()(Source(path, "validation"))] == [1]


def test_a_title_above_a_list_of_idioms(tmp_path):
    path = write(tmp_path / "a.csv", "My list\n\nidiom,count\nred tape,3\n")
    assert [usage.idiom for usage in listed_usages([str(path)], "utf-8")] == ["red tape"]


def test_spaces_after_a_word_of_a_treebank(tmp_path):
    path = write(tmp_path / "a.conllu", conllu("1 a 0").replace("\n", " \n"))
    assert [row["misc"] for row in hub_rows(Source(path, "test"))] == [["_"]]


def test_mtop_as_pandas_quotes_it(tmp_path):
    words = '"{""tokens"": [""hi""], ""tokenSpans"": [{""start"": 0, ""length"": 2}]}"'
    path = write(tmp_path / "test.txt", f"1\tIN:GREET\t\thi\tchat\ten_XX\t[IN:GREET ]\t{words}\n")
    assert [own[1:4] for own in TaggedReader()(Source(path, "test"))] == [(["hi"], ["O"], "GREET")]


def test_misaligned_rows_stay_so_when_converted(tmp_path):
    path = write(tmp_path / "a.tsv", "utterance\tslot_labels\tintent\nto la\tO B-to\tgo\nto la\tO\tgo\nto la\t\tgo\n")
    published = TaggedReader()(Source(path, "test"))
    columns = tagged_columns(published)
    write_split(tmp_path, "test", columns.features.arrow_schema, columns.tables(published))
    converted = TaggedReader()(Source(tmp_path / "data/test.parquet", "test"))
    assert [(own.labelled, own.misaligned) for own in converted] == [(True, False), (False, True), (False, False)]
    assert "misaligned" not in tagged_columns(published[:1]).features


@pytest.mark.parametrize("order", list(permutations(["id", "labels", "descriptions", "sitelinks"])))
def test_an_entitys_keys_may_come_in_any_order(tmp_path, order):
    parts = {
        "id": "Q1",
        "labels": {"de": {"value": ',"descriptions": Wug'}},
        "descriptions": {"de": {"value": ',"sitelinks":'}},
        "sitelinks": {"enwiki": {"title": "Wug"}},
    }
    line = json.dumps({key: parts[key] for key in order}, separators=(",", ":")).encode()
    (item,) = WikidataDump(write(tmp_path / "items.json", line)).items([line], "enwiki", ["de"], Counter())
    assert (item.title, item.qid, json.loads(item.labels)) == ("Wug", "Q1", {"de": ',"descriptions": Wug'})


def test_the_splits_of_idioms_are_read_in_the_datas_encoding(tmp_path):
    rows = write(tmp_path / "rows.csv", "sentence,idiom,label\nà la carte,à la carte,i\n".encode("cp1252"))
    splits = write(tmp_path / "splits.csv", "idiom,split\nà la carte,test\n".encode("cp1252"))
    read = IdiomReader(idiom_splits_file=str(splits))
    assert [len(read(Source(rows, split, "cp1252"))) for split in ("train", "test")] == [0, 1]
