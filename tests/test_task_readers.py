import gzip
import json
import re
import tarfile

import datasets
import huggingface_hub
import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from wuglab import InputError
from wuglab.data.tasks.layouts import Layout, gold_name
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tagged import TaggedReader
from wuglab.data.tasks.tags import tags_by_overlap
from wuglab.data.tasks.wic import read_wic

SENTENCES = [(["Anna", "#", '"'], ["B-PER", "O", "O"]), (["#", "New", "York", ":"], ["O", "B-LOC", "I-LOC", "O"])]
TABBED = 'Anna\tB-PER\n#\tO\n"\tO\n\n#\tO\nNew\tB-LOC\nYork\tI-LOC\n:\tO\n'


def tagged(path, split="test", **columns):
    return TaggedReader(**columns)(Source(path, split))


def mtop_line(slots, tokens):
    starts = [sum(len(token.encode()) + 1 for token in tokens[:index]) for index in range(len(tokens))]
    spans = [{"start": start, "length": len(token.encode())} for start, token in zip(starts, tokens, strict=True)]
    words = json.dumps({"tokens": tokens, "tokenSpans": spans})
    return "\t".join(["1", "IN:ASK", slots, " ".join(tokens), "weather", "en_XX", "[IN:ASK ]", words]) + "\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", TABBED),
        ("a.tsv", "\ufeff\n\n" + TABBED.replace("\n\n", "\n\t\n \n").replace("\n", "\r\n")),
        ("a.txt", TABBED.replace("\t", "  ")),
        ("a.tsv", "token\ttag\n" + TABBED.replace("B-", "b-").replace("\tO", "\to")),
        ("a.csv", "Word;Label\n" + TABBED.replace('"', '""""').replace("\t", ";").replace("\n\n", "\n;\n")),
        ("a.conll", "-DOCSTART- -X- -X- O\n\n" + TABBED.replace("\t", " NN B-NP ")),
        ("a.conll", "# sent_id = 1\n# made by hand\n" + TABBED),
        ("a.iob2", "".join(f"7\t{line}\t-\n" if line else "\n" for line in TABBED.splitlines())),
        ("test", "".join(f"en:{line}\n" if line else "\n" for line in TABBED.splitlines())),
        ("a.tsv", "tokens\tner_tags\n" + TABBED),
        ("a.txt", "\n".join(" ".join(line.split()[::-1]) for line in TABBED.splitlines())),
        ("a.tsv", "".join(f"s{n}\t{w}\t{t}\n" for n, row in enumerate(SENTENCES) for w, t in zip(*row, strict=True))),
        (
            "a.tsv",
            "".join(f"{n}\t{w}\t{t}\n" for row in SENTENCES for n, (w, t) in enumerate(zip(*row, strict=True), 1)),
        ),
        ("a.csv", 'sentence_id,words,labels\n0,Anna,B-PER\n,#,O\n,"""",O\n1,#,O\n1,New,B-LOC\n1,York,I-LOC\n1,:,O\n'),
        ("a.tsv", "tokens\ttags\n" + "".join(f"{words}\t{tags}\n" for words, tags in SENTENCES)),
        ("a.jsonl", "".join(json.dumps({"tokens": words, "label": tags}) + "\n" for words, tags in SENTENCES)),
        ("a.tsv", re.sub("(.+)\t(.+)", r'"\1"\t"\2"', TABBED.replace('"', '""'))),
        ("a.tsv.gz", gzip.compress(TABBED.encode())),
        ("a.jsonl", "".join(json.dumps({"Tokens": words, "ner_tags": tags}) + "\n" for words, tags in SENTENCES)),
        ("a.tsv", "A title\ntext\ttags\n" + "".join(f"{' '.join(w)}\t{' '.join(t)}\n" for w, t in SENTENCES)),
    ],
)
def test_saved_forms_give_the_same_sentences(tmp_path, name, content):
    assert [row[1:3] for row in tagged(write(tmp_path / name, content))] == SENTENCES


@pytest.mark.parametrize(
    "content", ["a\n#\n\nb\nc\n", "a #\nb c\n", "a\t_\n#\t_\n\nb\t_\nc\t_\n", "1\ta\n2\t#\n\n1\tb\n2\tc\n"]
)
def test_unlabelled_files(tmp_path, content):
    assert [row[1:3] for row in tagged(write(tmp_path / "a.txt", content))] == [(["a", "#"], None), (["b", "c"], None)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\n"eu vi o mar,"\nele tem o sol\n'),
        ("a.tsv", "\ttext\n0\teu vi o mar,\n1\tele tem o sol\n"),
        ("a.txt", "eu vi o mar,\nele tem o sol\n"),
    ],
)
def test_unlabelled_sentences(tmp_path, name, content):
    assert [" ".join(row.tokens) for row in tagged(write(tmp_path / name, content))] == [
        "eu vi o mar,",
        "ele tem o sol",
    ]


words = st.text(st.characters(exclude_characters="\t\n\r\0\ufeff ", exclude_categories=["Cs"]), max_size=4)
tags = st.sampled_from(["O", "B-PER", "I-PER", "B-a.b/c"])


@given(st.lists(st.lists(st.tuples(words, tags), min_size=1, max_size=4), min_size=1, max_size=4))
def test_any_word_survives_a_conll_file(tmp_path_factory, sentences):
    text = "\n".join("".join(f"{word}\t{tag}\n" for word, tag in sentence) for sentence in sentences)
    rows = tagged(write(tmp_path_factory.getbasetemp() / "any.tsv", text))
    assert [list(zip(row.tokens, row.tags, strict=True)) for row in rows] == sentences


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tO\nb\tPERSON\n", "line 2: unknown tag 'PERSON'"),
        ("a.tsv", "a\tNOUN\nb\tVERB\n", "line 1: unknown tag 'NOUN'"),
        ("a.tsv", "a\tO\nb\tO\nc\tO\tO\n", "line 3: 3 column"),
        ("a.txt", "a 0\nb 1\nc 0\n", "line 1: unknown tag '0'"),
        ("a.tsv", "My corpus\na\tO\nb\tO\n", "line 1: 1 column"),
        ("a.jsonl", '\n{"tokens": ["a"], "tags": ["O", "O"]}', "line 2: 2 tags for 1 words"),
        ("a.jsonl", '{"tokens": ["a"], "tags": [3]}', "line 1: the tag 3 has no name"),
        ("a.jsonl", '{"body": "a"}', "line 1: no words under"),
        ("a.jsonl", '{"annot_utt": "a [b c", "utt": "a c"}', "line 1: annot_utt has a stray bracket"),
        ("a.txt", mtop_line("", ["a"]) + mtop_line("2:9:SL:X", ["a", "b"]), "line 2: the slot X at 2:9 is outside"),
        ("a.txt", mtop_line("two:SL:X", ["a"]), "line 1: the slot 'two:SL:X' is not"),
    ],
)
def test_bad_rows_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}, {message}"):
        tagged(write(tmp_path / name, content))


def test_numbered_tags_and_named_columns(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"w": ["a", "b"], "t": [1, 0]}')
    assert tagged(path, text_column="w", label_column="t", tag_names=["O", "U-X"])[0].tags == ["S-X", "O"]
    path = write(tmp_path / "a.tsv", "a\tB-OUTER\tB-INNER\n")
    assert tagged(path, label_column="2")[0].tags == ["B-OUTER"]


def test_mtop_slots_go_by_overlap_in_bytes(tmp_path):
    line = mtop_line("1:8:SL:PLACE，10:12:SL:TIME,", ["café", "new", "day", "now"])
    assert tagged(write(tmp_path / "a.txt", line))[0][2:4] == (["B-PLACE", "I-PLACE", "B-TIME", "O"], "ASK")


@given(st.lists(st.integers(1, 4), min_size=1, max_size=6), st.data())
def test_a_slot_opens_with_b_and_covers_what_it_touches(lengths, data):
    spans = [(sum(lengths[:index]), sum(lengths[: index + 1])) for index in range(len(lengths))]
    start = data.draw(st.integers(0, sum(lengths) - 1))
    end = data.draw(st.integers(start + 1, sum(lengths)))
    touched = [bool(set(range(*span)) & set(range(start, end))) for span in spans]
    found = tags_by_overlap(spans, [(start, end, "X")], "")
    assert [tag != "O" for tag in found] == touched
    assert [tag for tag in found if tag != "O"] == ["B-X"] + ["I-X"] * (sum(touched) - 1)


def test_massive_keeps_its_partitions_apart(tmp_path):
    rows = [
        {"locale": "zh-CN", "partition": "dev", "intent": "a", "annot_utt": "播放 [artist : abba 乐队]"},
        {"locale": "zh-CN", "partition": "train", "intent": "b", "annot_utt": "好"},
    ]
    path = write(tmp_path / "zh-CN.jsonl", "\n".join(map(json.dumps, rows)))
    (row,) = TaggedReader()(Source(path, "validation", named=True))
    assert row[1:4] == (["播", "放", "abba", "乐", "队"], ["O", "O", "B-artist", "I-artist", "I-artist"], "a")
    assert tagged(path) == []
    write(path, json.dumps(rows[0] | {"partition": "test"}))
    with pytest.raises(InputError, match="all of the test partition"):
        TaggedReader()(Source(path, "train", named=True))


def test_xsid_and_multiatis(tmp_path):
    path = write(
        tmp_path / "a.conll", "# text = rain O\n# intent = find\n# slots: 0:4\n1\train\tfind\tB-x\n2\t\tfind\tO\n"
    )
    assert tagged(path)[0][1:4] == (["rain", ""], ["B-x", "O"], "find")
    path = write(tmp_path / "a.tsv", "id\tutterance\tslot_labels\tintent\n1\tto oslo\tO B-to\ta#b\n2\thi\tO O\tc\n")
    assert [row[1:] for row in tagged(path)] == [
        (["to", "oslo"], ["O", "B-to"], "a#b", False),
        (["hi"], None, "c", True),
    ]


PAIR = ("bank", '" The bank shut', 6, 10, "Muddy banks", 6, 11, 1)
LOCATIONS = {f"target_word_location_{n}": {"char_start": 6, "char_end": 9 + n} for n in (1, 2)}


@pytest.mark.parametrize(
    "files",
    [
        {"valid.txt": '\ufeffbank\tN\t6\t10\t6\t11\t" The bank shut\tMuddy banks\t1\r\n\r\n'},
        {"ja_test_data.txt": 'bank\tN\t6\t10\t6\t11\t" The bank shut\tMuddy banks\n', "ja_test_gold.txt": "1\n"},
        {"dev.data.txt": 'bank\tN\t2-1\t" The bank shut\tMuddy banks\n', "dev.gold.txt": "T\n"},
        {
            "a.csv": "Word;Sentence1;start1;end1;sentence2;start2;end2;label\n"
            'bank;""" The bank shut";6;10;Muddy banks;6;11;TRUE'
        },
        {
            "a.jsonl": json.dumps(
                {"target_word": "bank", "context_1": PAIR[1], "context_2": PAIR[4], "label": 1} | LOCATIONS
            )
        },
    ],
)
def test_wic_formats(tmp_path, files):
    paths = [write(tmp_path / name, content) for name, content in files.items()]
    assert [pair[1:] for pair in read_wic(Source(paths[0], "test"))] == [PAIR]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0\t1\t0\t9\ta\tb", "offsets 0:9 mark no word"),
        ("0-3\ta\tb", "word 3 is outside"),
        ("0\t1\t0\t1\ta\tb\t2", "unknown label"),
    ],
)
def test_bad_wic_rows_are_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{message}"):
        read_wic(Source(write(tmp_path / "a.txt", f"\nw\tN\t{row}\n"), "test"))


@pytest.mark.parametrize(
    ("file", "split", "language"),
    [
        ("panx/dev-zh.tsv.xz", "validation", "zh"),
        ("zh-min-nan/train", "train", "zh-min-nan"),
        ("data/swa/test.txt", "test", "swa"),
        ("mtop/de/eval.txt", "validation", "de"),
        ("MultiATIS++.v0.1/data/train_dev_test/dev_EN.tsv", "validation", "en"),
        ("1.1/data/de-DE.jsonl", "test", "de-DE"),
        ("de-st.valid.conll", "validation", "de-st"),
        ("wic_english/train_en.txt", "train", "en"),
        ("xlwic_wn/japanese_ja/ja_test_data.txt", "test", "ja"),
        ("farsi_fa/valid.txt", "validation", "fa"),
        ("wic/dev/dev.data.txt", "validation", "en"),
        ("PAN-X.de/test-00000-of-00001.parquet", "test", "de"),
        ("en-US/train/0000.parquet", "train", "en-US"),
        ("test-de.gold.tsv", "test", "de"),
        ("eng.testb", "test", "eng"),
        ("train.txt", "train", "mine"),
    ],
)
def test_layouts(tmp_path, file, split, language):
    write(tmp_path / "mine" / file, "")
    write(tmp_path / "mine" / gold_name(file), "")
    assert Layout(str(tmp_path / "mine"), None, None, None).languages(split) == [language]


def test_a_wic_folder_is_english_unless_it_names_a_language(tmp_path):
    for folder, language in (("japanese_ja", "ja"), ("nl", "nl"), ("mine", "en")):
        assert Layout(str(write(tmp_path / folder / "test.txt", "").parent), None, None, "en").languages("test") == [
            language
        ]


def test_ambiguous_layouts_are_refused(tmp_path):
    for name in ("a/test-de.tsv", "de/test.txt", "zh-CN.jsonl", "zh-TW.jsonl"):
        write(tmp_path / name, "")
    layout = Layout(str(tmp_path), None, None, None)
    with pytest.raises(InputError, match="could be the test set of de"):
        layout.sources("de", "test", "utf-8")
    with pytest.raises(InputError, match="zh-CN or zh-TW"):
        layout.find("zh", "test")


def test_wikianns_archives(tmp_path):
    (tmp_path / "panx").mkdir()
    with tarfile.open(tmp_path / "panx/en.tar.gz", "w:gz") as archive:
        archive.add(write(tmp_path / "dev", "en::\tO\nen:en:x\tO\n"), "dev")
    layout = Layout(str(tmp_path / "panx"), None, None, None)
    assert TaggedReader()(*layout.sources("en", "validation", "utf-8"))[0].tokens == [":", "en:x"]
    assert TaggedReader()(*layout.sources("en", "test", "utf-8")) == []


def test_the_hubs_class_order_is_read_and_only_needed_files_fetched(tmp_path, monkeypatch):
    classes = datasets.List(datasets.ClassLabel(names=["B-LOC", "O"]))
    features = datasets.Features({"tokens": datasets.List(datasets.Value("string")), "ner_tags": classes})
    datasets.Dataset.from_dict({"tokens": [["a", "b"]], "ner_tags": [[1, 0]]}, features).to_parquet(
        tmp_path / "rows.parquet"
    )
    files, fetched = [f"{language}/test-0000{n}-of-00002.parquet" for language in ("de", "en") for n in (0, 1)], set()
    monkeypatch.setattr(huggingface_hub, "is_offline_mode", lambda: False)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name, **options: files)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, file, **options: fetched.add(file) or tmp_path / "rows.parquet"
    )
    sources = Layout("unimelb-nlp/wikiann", None, None, None).sources("de", "test", "utf-8")
    assert [row.tags for source in sources for row in TaggedReader()(source)] == [["O", "B-LOC"]] * 2
    assert fetched == set(files[:2])
