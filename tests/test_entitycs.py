import bz2
import gzip
import json
import random
import sqlite3
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import datasets
import pyarrow.parquet as pq
import pytest
from helpers import two_processes, values, write
from hypothesis import given
from hypothesis import strategies as st

from wuglab import InputError
from wuglab.data.wiki import bzip2, dumps
from wuglab.data.wiki.pages import WikipediaDump
from wuglab.data.wiki.synthetic import wikidata_json, wikipedia_xml
from wuglab.methods.codeswitch.languages import PRESETS, LabelRules
from wuglab.runs import entitycs as stages

MANY = "de fr it es pt nl pl sv".split()
ITEMS = {
    "Ferry": {"de": "Fähre", "fr": "bac"},
    "Venice": {"de": "Venedig", "it": "Venezia"},
    "Red Hat": {"de": "Firma"},
    "Gondola": {"de": "Gondel"},
    "Nameless": {},
    "Europe": {code: f"Europa-{code}" for code in MANY},
}
PAGES = [
    ("One", "A [[ferry]] sails from [[Venezia|the city]] to [[Pier 9]] daily. He wore a [[red hat]] all day long."),
    ("Venezia", "#REDIRECT [[La Serenissima]]"),
    ("La Serenissima", "#REDIRECT [[Venice]]"),
    ("Gondola", "#REDIRECT [[Venice]]"),
    ("Old Venice", "#REDIRECT [[Venice#History]]"),
    ("Loop", "#REDIRECT [[Loop]]"),
    ("Talk:One", "A [[ferry]] is not a topic for this page."),
    ("Two", "Two [[gondola]]s left [[Old Venice]] in a [[loop]]. The [[ferry]] is called [[Nameless]] here."),
    ("Empty", ""),
]


def files(folder, pages=PAGES, items=ITEMS, site="en"):
    return [
        *("--wikipedia", write(folder / "pages.xml.bz2", bz2.compress(wikipedia_xml(pages, site).encode()))),
        *("--wikidata", write(folder / "items.json.gz", gzip.compress(wikidata_json(items, site).encode()))),
    ]


def rows(folder, language):
    return pq.read_table(folder / "data" / language).to_pylist()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in [*folder.glob("data/*/*"), folder / "README.md"]}


def long_pages(count):
    rng = random.Random(0)
    return [
        (f"P{n}", " ".join(f"In [[Europe]] it is {rng.randbytes(20).hex()} today." for _ in range(50)))
        for n in range(count)
    ]


def test_records(wuglab, tmp_path):
    results = wuglab("entitycs", *files(tmp_path))
    load = {"split": "train", "cache_dir": str(tmp_path / "cache")}
    first, second = datasets.load_dataset(str(tmp_path / "out"), data_dir="data/de", **load)
    assert first == {
        "id": 0,
        "en_sentence": "A <en>ferry</en> sails from <en>the city</en> to <en>Pier 9</en> daily.",
        "cs_sentence": "A <de>Fähre</de> sails from <de>Venedig</de> to <en>Pier 9</en> daily.",
        "language": "de",
        "text": "A Fähre sails from Venedig to Pier 9 daily.",
        "spans": [[2, 7], [19, 26], [30, 36]],
        "qids": ["Q1", "Q2", None],
        "page_id": 1,
    }
    assert (second["id"], second["cs_sentence"]) == (
        2,
        "Two <de>Gondel</de> left <en>Old Venice</en> in a <en>loop</en>.",
    )
    assert sorted(path.name for path in (tmp_path / "out/data").iterdir()) == ["de", "en"]
    assert [row["cs_sentence"] for row in rows(tmp_path / "out", "en")] == [None] * 4
    expected = {"articles": 3, "redirects": 5, "pages_of_other_namespaces": 1, "sentences": 4}
    expected |= {"unswitched_no_link_resolved": 1, "unswitched_blocked_by_one_entity": 1}
    assert expected.items() <= results["counts"].items() and values(results, "switched_entities", set="de") == [3]

    wuglab("entitycs", *files(tmp_path), "--section_links", "--overwrite_output_dir")
    again = datasets.load_dataset(str(tmp_path / "out"), data_dir="data/de", **load)
    assert "<de>Venedig</de>" in again[1]["cs_sentence"]


def test_five_languages_are_drawn_evenly_by_the_seed(wuglab, tmp_path):
    inputs = files(tmp_path, long_pages(20))
    one, other = (values(wuglab("entitycs", *inputs, "--seed", seed, out=str(seed)), "sentences") for seed in (1, 2))
    assert one != other and one[-1] == other[-1] == 6 * 1000
    assert all(size == pytest.approx(625, abs=60) for size in one[:-1] if size != 1000)


def test_labels_fall_back_on_variants_and_mul():
    def chosen(labels, **rules):
        return {
            code: label for code, (label, _) in LabelRules(["de", "ru", "zh", "no"], **rules).choose(labels).items()
        }

    labels = {"mul": "Ada", "zh-hant": "艾達", "zh-hans": "艾达", "no": "Åda", "yue": "x"}
    assert chosen(labels) == {"de": "Ada", "nb": "Åda", "zh": "艾达"}
    assert chosen(labels, mul="none", language_variants=False) == chosen({"mul": "Ада"}) == {}
    assert chosen(labels, mul="all", fallbacks=["zh=zh-hant"]) == {"de": "Ada", "nb": "Åda", "ru": "Ada", "zh": "艾達"}
    assert {name: len(set(codes.split())) for name, codes in PRESETS.items()} == {"93": 93, "39": 39}


def test_another_wiki_is_the_source(wuglab, tmp_path):
    inputs = files(
        tmp_path, [("A", "Viele [[Fähre]]n fahren heute nicht.")], {"Fähre": {"de": "Fähre", "en": "ferry"}}, "de"
    )
    wuglab("entitycs", *inputs)
    (row,) = rows(tmp_path / "out", "en")
    assert (row["en_sentence"], row["text"]) == (
        "Viele <de>Fähren</de> fahren heute nicht.",
        "Viele ferry fahren heute nicht.",
    )


def test_the_label_store_is_reusable_and_holds_only_what_is_needed(wuglab, refusal, tmp_path):
    inputs = files(tmp_path)
    lines = ['{"id": "P1", "labels": []}', '  {"id": "Q9", "labels": {"de": {"value": "enwiki"}}, "sitelinks": []}']
    lines.append(json.dumps({"id": "Q8", "labels": {"xx": {"value": "x"}}, "sitelinks": {"enwiki": {"title": "X"}}}))
    wuglab("entitycs", *inputs, write(tmp_path / "more.jsonl", "\r\n".join(lines)), out="first")
    store = ["--label_store", tmp_path / "first/labels.sqlite"]
    stored = dict(sqlite3.connect(store[1]).execute("SELECT title, labels FROM items"))
    assert stored.keys() == {*ITEMS, "X"} and stored["X"] == b"{}"
    wuglab("entitycs", *inputs[:2], *store, "--languages", "39")
    assert contents(tmp_path / "out") == contents(tmp_path / "first")
    assert "without the labels of yo" in refusal("entitycs", *inputs[:2], *store, "--languages", "yo", out="a")
    assert "from other dumps" in refusal("entitycs", *inputs, *store, out="a")
    assert "would remove this input" in refusal("entitycs", *inputs[:2], *store, "--overwrite_output_dir", out="first")
    assert "not a whole label store" in refusal("entitycs", *inputs[:2], "--label_store", inputs[1], out="a")


XML, JSON = wikipedia_xml(PAGES).encode(), wikidata_json(ITEMS).encode()
CUTS = 0, XML.index(b"<page>"), XML.rindex(b"<page>"), len(XML)
STREAMS = [bz2.compress(XML[start:end]) for start, end in pairwise(CUTS)]
NOISE = bz2.compress(wikipedia_xml(long_pages(90)).encode(), 1)


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("--wikipedia", "a.xml.bz2", NOISE[:-500]),
        ("--wikipedia", "a.xml.bz2", NOISE[:60_000] + bytes(9) + NOISE[60_009:]),
        ("--wikipedia", "a.xml.bz2", NOISE[:60_000] + NOISE[90_000:]),
        ("--wikipedia", "a.xml.bz2", bz2.compress(XML[: XML.rindex(b"<page>")])),
        ("--wikipedia", "a.xml.bz2", STREAMS[0] + STREAMS[1][:5] + b"?" + STREAMS[1][6:] + STREAMS[2]),
        ("--wikipedia", "a.xml", XML[:-80]),
        ("--wikipedia", "a.xml.gz", gzip.compress(XML)[:-9]),
        ("--wikidata", "a.json", JSON[:-3]),
        ("--wikidata", "a.json", JSON[2:-30]),
        ("--wikidata", "a.json.bz2", bz2.compress(JSON)[:-4]),
        ("--wikidata", "a.json.gz", gzip.compress(JSON)[:-20]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_dump_is_an_error(refusal, tmp_path, flag, name, content):
    message = refusal("entitycs", *files(tmp_path), flag, write(tmp_path / name, content))
    assert name in message and "Download it again" in message and not (tmp_path / "out/data").exists()


@given(st.lists(st.integers(0, 400), max_size=5), st.integers(7, 300), st.sampled_from([".xml", ".xml.bz2"]))
def test_pieces_hold_each_record_once_wherever_they_are_cut(tmp_path_factory, cuts, size, suffix):
    ends = sorted({XML.index(b"<page>"), *(XML.index(b"<page>") + 3 * cut for cut in cuts), len(XML)})
    streams = b"".join(bz2.compress(XML[start:end]) for start, end in zip([0, *ends], ends, strict=False))
    dump = WikipediaDump(write(tmp_path_factory.getbasetemp() / f"cut{suffix}", XML if suffix == ".xml" else streams))
    dump.piece_bytes = size
    head, *pages = XML.split(b"<page>")
    assert [record for piece in dump.pieces() for record in piece] == [head, *(b"<page>" + page for page in pages)]


def test_blocks_are_found_at_any_bit_and_chance_magic_is_passed_over(tmp_path, monkeypatch):
    path, real = write(tmp_path / "a.bz2", NOISE), bzip2._marks
    monkeypatch.setattr(bzip2, "SEARCH_BYTES", 35_000)
    found = list(bzip2.blocks(path, 0))
    assert len(found) > 3 and b"".join(content for _, content in found) == bz2.decompress(NOISE)
    monkeypatch.setattr(bzip2, "_marks", lambda data: sorted([*real(data), (8001, bzip2.BLOCK)]))
    assert list(bzip2.blocks(path, 0)) == found and list(bzip2.blocks(path, found[0][0] + 1)) == found[1:]


def test_any_division_and_a_resumed_run_give_the_same_corpus(wuglab, refusal, tmp_path, monkeypatch):
    pages = [*long_pages(90), *PAGES]
    xml = wikipedia_xml(pages).encode()
    inputs = ["entitycs", *files(tmp_path, pages)]
    whole = wuglab(*inputs, out="whole")
    monkeypatch.setattr(dumps, "MIN_PIECE_BYTES", 20_000)
    monkeypatch.setattr(dumps, "STREAM_PIECE_BYTES", 50_000)
    monkeypatch.setattr(stages, "MIN_SHARD_SENTENCES", 900)
    for name, content in (("a.xml", xml), ("a.xml.gz", gzip.compress(xml)), ("a.xml.bz2", bz2.compress(xml, 1))):
        inputs[2] = write(tmp_path / name, content)
        assert wuglab(*inputs, "--num_threads", 3, out=f"out-{name}")["scores"] == whole["scores"]
        assert all(rows(tmp_path / f"out-{name}", code) == rows(tmp_path / "whole", code) for code in ("en", "de"))

    write_piece = stages._write_piece

    def failing(path, counts, **lists):
        if "sentences" in lists and int(path.name) == 2:
            raise InputError("Stopped.")
        write_piece(path, counts, **lists)

    with monkeypatch.context() as patch:
        patch.setattr(stages, "_write_piece", failing)
        refusal(*inputs, "--num_threads", 1)
    assert "--resume_from_checkpoint" in refusal(*inputs)
    assert "--seed was 42" in refusal(*inputs, "--resume_from_checkpoint", "--seed", 1)
    (tmp_path / "finished").hardlink_to(next(tmp_path.glob("out/checkpoint-0/*/articles/0000001")))
    before = (tmp_path / "finished").stat().st_mtime_ns, (tmp_path / "out/labels.sqlite").stat().st_mtime_ns
    assert wuglab(*inputs, "--resume_from_checkpoint", "--num_threads", 2)["counts"] == whole["counts"]
    assert before == ((tmp_path / "finished").stat().st_mtime_ns, (tmp_path / "out/labels.sqlite").stat().st_mtime_ns)
    assert (
        contents(tmp_path / "out") == contents(tmp_path / "out-a.xml.bz2")
        and len(list(tmp_path.glob("out/data/en/*"))) > 2
    )
    assert not (tmp_path / "out/checkpoint-0").exists()


def test_a_mended_dump_is_resumed_with_its_labels_and_pages_are_not_repeated(wuglab, refusal, tmp_path):
    inputs = ["entitycs", *files(tmp_path)]
    assert "twice" in refusal(*inputs, "--wikipedia", inputs[2], write(tmp_path / "a.xml", XML))
    built = (tmp_path / "out/labels.sqlite").stat().st_mtime_ns
    assert wuglab(*inputs, "--resume_from_checkpoint")["counts"]["sentences"] == 4
    assert (tmp_path / "out/labels.sqlite").stat().st_mtime_ns == built


def test_parts_and_two_processes(wuglab, tmp_path):
    texts = (wikipedia_xml(PAGES[n::2]).replace("</ns><id>", f"</ns><id>{n + 1}") for n in range(2))
    parts = [write(tmp_path / f"{n}.xml", text) for n, text in enumerate(texts)]
    inputs = ["entitycs", *files(tmp_path), "--wikipedia", *parts]
    assert wuglab(*inputs, out="one")["counts"]["sentences"] == 4
    wuglab("entitycs", "--sample", out="two")
    command = two_processes("-m", "wuglab", *inputs, "--output_dir", tmp_path / "two", "--overwrite_output_dir")[:-1]
    subprocess.run(command, check=True, timeout=120)
    assert contents(tmp_path / "two") == contents(tmp_path / "one")
    assert json.loads((tmp_path / "two/results.json").read_text())["settings"]["num_processes"] == 2


def test_it_needs_no_torch(tmp_path):
    program = "import sys; from wuglab.cli import main; main(); assert 'torch' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", program, "entitycs", "--sample", "--output_dir", tmp_path / "out"], check=True
    )
    assert Path(tmp_path, "out/data/ru").is_dir()
