import csv
import subprocess

import pytest
import torch
from helpers import ROOT, predictions, tiny_model, two_processes, values

from wuglab import Scorer
from wuglab.data.suites import Pair
from wuglab.methods.grammar.minimal_pairs import PairTest, accuracies
from wuglab.results.statistics import proportion


def test_minimal_pairs_with_every_masked_method(wuglab, saved, tmp_path):
    methods = ["holistic", "pll", "pll_word_l2r"]
    results = wuglab(
        "minimal-pairs", "--model_name_or_path", saved["masked"], "--sample", "--max_pairs", 3, "--methods", *methods
    )
    rows, scorer = predictions(tmp_path / "out"), Scorer(saved["masked"])
    for method in methods:
        own = [row for row in rows if row["method"] == method]
        expected = scorer.sequence_score([row["good"] for row in own], method=method)
        assert len(own) == 18 and [row["good_score"] for row in own] == pytest.approx(expected, abs=1e-3)
        share = sum(row["good_score"] > row["bad_score"] for row in own) / 18
        assert values(results, "accuracy", "test", set="all", method=method) == pytest.approx([share])
    assert (results["format"], results["command"]) == (1, "minimal-pairs")
    assert all(row["low"] <= row["value"] <= row["high"] for row in results["scores"])


def test_two_processes_give_the_same_predictions(wuglab, saved, tmp_path):
    flags = ["--model_name_or_path", saved["causal"], "--sample", "--max_pairs", 5, "--batch_tokens", 100]
    assert wuglab("minimal-pairs", *flags)["settings"]["methods"] == ["causal", "frequency"]
    script = ROOT / "probing/run_minimal_pairs.py"
    subprocess.run(two_processes(script, *flags, "--output_dir", tmp_path / "two"), check=True, timeout=200)
    one, two = ([row["good_score"] for row in predictions(tmp_path / name)] for name in ("out", "two"))
    assert two == pytest.approx(one, abs=1e-4)


@pytest.mark.parametrize("method", ["holistic", "pll", "pll_word_l2r", "causal"])
def test_constant_logits_tie(tokenizer, method):
    model = tiny_model("gpt2" if method == "causal" else "roberta", tokenizer)
    with torch.no_grad():
        for weight in model.parameters():
            weight.zero_()
    pairs = [Pair("p", None, 0, "the dog runs", "the wug runs"), Pair("p", None, 1, "a dog", "dog a")]
    pairs += [Pair("p", None, 2, "a dog and a wug runs", "dog")] * (method == "holistic")
    overall = accuracies(PairTest(pairs, [method]).predict(Scorer(model, tokenizer)))[-1]
    assert (overall["value"], overall["ties"]) == (0, len(pairs))


def test_means_are_over_paradigms_and_baseline_ties_count_half():
    pairs = [Pair("a", "x", index, "one", "two") for index in range(9)]
    pairs += [Pair("b", "x", 0, "two", "one"), Pair("c", "y", 0, "One", "unknown")]
    rows = accuracies(PairTest(pairs, ["frequency"], {"one": 2, "two": 1}).predict(None))
    assert {row["set"]: row["value"] for row in rows} == {"a": 1, "b": 0, "c": 0.5, "x": 0.5, "y": 0.5, "all": 0.5}


def test_wilson_interval():
    assert proportion(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert proportion(0, 20)[1:] == pytest.approx((0, 0.1611), abs=1e-4)


def test_surprisal_table(wuglab, saved, tmp_path):
    (tmp_path / "items.csv").write_text("id;context;text\nA;the dog;runs =1+1\nB;;the wug\n")
    flags = ["--test_file", tmp_path / "items.csv", "--prefix_column", "context"]
    results = wuglab("surprisal", "--model_name_or_path", saved["causal"], *flags)
    with (tmp_path / "out/words.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["input_id"], row["word"]) for row in rows] == [
        ("A", "runs"),
        ("A", "'=1+1"),
        ("B", "the"),
        ("B", "wug"),
    ]
    first, second = Scorer(saved["causal"]).word_score(["the dog runs =1+1", "the wug"], surprisal=True, base_two=True)
    expected = [word.score for word in first[2:] + second]
    assert [float(row["surprisal"]) for row in rows] == pytest.approx(expected, abs=1e-3)
    assert values(results, "surprisal", "test", set="all") == pytest.approx([sum(expected) / 4], abs=1e-3)
