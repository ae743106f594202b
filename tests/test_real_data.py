"""Published data and pretrained models. These run when WUGLAB_DATA is set."""

import pytest
from helpers import TINY, plain_scores, predictions, values

from wuglab import Scorer
from wuglab.data.suites import read_suite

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
