"""Published data and pretrained models. These run when WUGLAB_DATA is set."""

import re

import pyarrow.parquet as pq
import pytest
from helpers import TINY, plain_scores, predictions, tiny_model, values, write
from seqeval.metrics import f1_score

from wuglab import Scorer
from wuglab.data.suites import read_suite
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tagged import TaggedReader
from wuglab.engine.alignment import space_pieces, span_positions, tokenize, tokenize_words
from wuglab.engine.loading import Checkpoint

ROBERTA = "FacebookAI/roberta-base"


def test_holistic_scores_match_the_published_ones(wuglab, data, tmp_path):
    suite = ["--suite", data / "zorro/zorro", "--suite_format", "zorro", "--max_pairs", 3]
    wuglab("minimal-pairs", "--model_name_or_path", ROBERTA, *suite, "--methods", "holistic")
    rows = predictions(tmp_path / "out")
    assert len(rows) == 69
    for row in rows:
        published = (data / f"zorro/roberta_base_holistic/{row['set']}.txt").read_text().split()[2 * row["id"] :]
        assert [-row["bad_score"], -row["good_score"]] == pytest.approx(list(map(float, published[:2])), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "method"),
    [(ROBERTA, "pll"), ("answerdotai/ModernBERT-base", "pll_word_l2r"), ("HuggingFaceTB/SmolLM2-135M", "causal")],
)
def test_pretrained_models_equal_a_plain_loop(data, name, method):
    texts = [pair.good for pair in read_suite(str(data / "blimp"), "blimp", max_pairs=1)[:3]]
    scorer = Scorer(name, method=method, device="cpu")
    expected = [sum(plain_scores(scorer.model, scorer.tokenizer, text, method)) for text in texts]
    assert scorer.sequence_score(texts) == pytest.approx(expected, abs=1e-3)
    assert [sum(word.score for word in words) for words in scorer.word_score(texts)] == pytest.approx(
        expected, abs=1e-3
    )


def test_zorros_frequency_baseline(wuglab, data):
    suite = ["--suite", data / "zorro/zorro", "--suite_format", "zorro"]
    results = wuglab(
        "minimal-pairs", *suite, "--methods", "frequency", "--frequency_file", data / "zorro/word_frequencies.csv"
    )
    assert values(results, "accuracy", "test", set="all") == pytest.approx([0.561], abs=5e-4)
    assert len(values(results, "accuracy", "test", level="phenomenon")) == 13


def test_blimps_phenomena(data):
    pairs = read_suite(str(data / "blimp"), "blimp")
    assert len(pairs) == 22_000 and len({pair.phenomenon for pair in pairs}) == 12
    assert sum(pair.good == pair.bad for pair in pairs) == 7


def test_childes_lines_are_all_accounted_for(wuglab, data):
    corpus = data / "childes/childes_age_ordered.txt"
    counts = wuglab(
        "lm", "--config", "babyberta", "--train_file", corpus, *TINY, "--vocab_size", 8192, "--max_steps", 1
    )["counts"]
    assert counts["train_inputs"] + counts.get("train_long_inputs_dropped", 0) == 775_762
    assert counts["train_short_sentences_dropped"] == 966_260 - 775_762


def test_a_published_tagger_is_scored_as_by_seqeval(wuglab, data, tmp_path):
    test = ["--test_file", data / "wikiann/prefixed/en/dev", "--max_predict_samples", 60]
    results = wuglab("ner", "--model_name_or_path", "dslim/bert-base-NER", *test)
    expected = f1_score(*([row[key] for row in predictions(tmp_path / "out")] for key in ("gold", "predicted")))
    assert values(results, "f1", "test", set="dev") == pytest.approx([expected]) and expected > 0.3


def test_no_word_or_entity_is_lost_under_xlmrs_tokenizer(wuglab, data, tmp_path):
    tokenizer = Checkpoint("FacebookAI/xlm-roberta-base").tokenizer()
    tiny_model("xlm-roberta", tokenizer).save_pretrained(tmp_path / "tiny")
    tokenizer.save_pretrained(tmp_path / "tiny")
    odd = write(tmp_path / "odd.tsv", "Anna\tB-PER\n\u200b\tO\nOslo\tB-LOC\n")
    files = ["--train_file", odd, "--test_file", data / "wikiann/xtreme/test-zh.tsv", odd]
    counts = wuglab("ner", "--model_name_or_path", tmp_path / "tiny", *files, "--max_seq_length", 128)["counts"]
    *chinese, last = predictions(tmp_path / "out")
    assert sum(tag.startswith("B-") for row in chinese for tag in row["gold"]) == 12_049
    assert all(len(row["tokens"]) == len(row["predicted"]) for row in chinese) and len(last["predicted"]) == 3
    assert counts["test_gold_spans"] == 12_049 + 483 + 2 and counts["test_windowed_sentences"] == 545

    spaces = space_pieces(tokenizer)
    ((ids, _),) = tokenize_words(tokenizer, [["北", "京"]], spaces)
    assert tokenizer.convert_ids_to_tokens(ids) == ["北", "京"]
    (pieces,) = tokenize(tokenizer, ["銀行に行く"])
    assert [tokenizer.decode(pieces.ids[at]) for at in span_positions(pieces, (0, 2), spaces)] == ["銀行"]


@pytest.mark.parametrize(
    ("folder", "rows"),
    [
        ("wikiann/prefixed", {("en", "validation"): 10_000, ("sw", "test"): 1000}),
        ("slots/mtop", {("en", "validation"): 2235, ("en", "test"): 4386}),
        ("slots/massive", {("en-US", "train"): 11_514, ("en-US", "validation"): 2033, ("sw-KE", "test"): 2974}),
        ("slots/xsid", {("zh", "test"): 500, ("ja", "validation"): 150}),
        ("xlwic/wic", {("en", "train"): 5428, ("en", "test"): 1400}),
        ("xlwic/xlwic_wn_xlingual", {("en", "validation"): 638, ("zh", "validation"): 3046, ("ja", "test"): 824}),
    ],
)
def test_the_publishers_layouts(wuglab, data, folder, rows):
    scores = wuglab("convert", "--dataset_name", data / folder)["scores"]
    assert rows.items() <= {(row["set"], row["split"]): row["value"] for row in scores}.items()


def test_mtops_slots_are_all_there(data):
    rows = TaggedReader()(Source(data / "slots/mtop/en/test.txt", "test"))
    assert sum(tag.startswith("B-") for row in rows for tag in row.tags) == 7551


def test_real_dumps_give_clean_sentences_in_any_packing(wuglab, data, tmp_path):
    labels = ["--wikidata", *sorted(data.glob("wikidata/*.json.*"))]
    counts = wuglab("entitycs", "--wikipedia", data / "wikipedia/enwiki-2016-pages-articles.xml.bz2", *labels)["counts"]
    assert (counts["articles"], counts["redirects"], counts["wikidata_entities"]) == (106, 99, 3694)
    texts = pq.read_table(tmp_path / "out/data/en")["text"].to_pylist()
    assert len(texts) > 8000 and not [
        text for text in texts if re.search(r"\[\[|\{\{|''|<ref|thumb\||\(\)|&\w+;", text)
    ]
    for name in ("pages-articles", "pages-articles-multistream"):
        dump = data / f"wikipedia/enwiki-2021-{name}.xml.bz2"
        wuglab("entitycs", "--wikipedia", dump, "--label_store", tmp_path / "out/labels.sqlite", out=name)
    plain, multistream = (pq.read_table(folder / "data/en") for folder in tmp_path.glob("pages-articles*"))
    assert len(plain) > 1000 and plain == multistream


def test_the_linear_baseline_of_chi_et_al(wuglab, data):
    expected = {"cs": (14_941, 0.469, 0.574), "fi": (14_306, 0.501, 0.564), "lv": (19_299, 0.470, 0.543)}
    files = [data / "ud" / own / ("test.conllu" if own == "cs" else "dev.conllu") for own in expected]
    results = wuglab("structural-probe", "--config", "chi2020", "--baseline", "linear", "--test_file", *files)
    edges = [row["n"] for row in results["scores"] if row["metric"] == "uuas"]
    found = zip(edges, values(results, "uuas", "test"), values(results, "dspr", "test"), strict=True)
    assert list(found)[:3] == [pytest.approx(own, abs=5e-4) for own in expected.values()]
