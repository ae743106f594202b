from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wuglab.data.corpora import CorpusReader
from wuglab.methods.mlm.inputs import InputRules, Inputs
from wuglab.methods.mlm.masking import Masker, MaskingRule, Row
from wuglab.methods.mlm.randomness import hashed, permuted
from wuglab.methods.mlm.rows import RowOrder, StoredRows, StreamedRows
from wuglab.methods.mlm.sentences import SentenceRules, Sentences


def rows_of(length, count=20_000):
    return [Row([50] * length, example, 0, 0) for example in range(count)]


@given(st.integers(1, 3000), st.integers(0, 99))
def test_the_order_is_a_permutation(size, key):
    assert sorted(permuted(np.arange(size), size, hashed(key))) == list(range(size))


@given(lengths=st.lists(st.integers(1, 30), min_size=1, max_size=8), probabilistic=st.booleans())
def test_a_mask_ignores_the_rest_of_its_batch_and_has_a_target(tokenizer, lengths, probabilistic):
    masker = Masker(MaskingRule(probabilistic, mlm_probability=0.01), tokenizer, 7)
    rows = [Row(list(range(10, 10 + length)), index, 1, 0) for index, length in enumerate(lengths)]
    together = masker(rows)
    for index, row in enumerate(rows):
        alone = masker([row])
        assert all(torch.equal(alone[name][0], together[name][index, : len(row.ids) + 2]) for name in alone)
        targets = (together["labels"][index] != -100).nonzero()
        assert 1 <= targets.min() <= targets.max() <= len(row.ids)


def test_seed_pass_and_example_each_change_the_mask(tokenizer):
    keys = [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)]
    masks = [Masker(MaskingRule(), tokenizer, seed)([Row([50] * 99, *rest)])["labels"] for seed, *rest in keys]
    assert len({tuple(mask[0].tolist()) for mask in masks}) == len(keys)


@pytest.mark.parametrize(("setting", "chance"), [(0.15, 0.15), ("auto", 0.5), (1.0, 1.0)])
def test_choices_are_distributed_as_with_redrawing(tokenizer, setting, chance):
    chosen = Masker(MaskingRule(mlm_probability=setting), tokenizer, 0)(rows_of(4))["labels"][:, 1:-1] != -100
    for pattern, count in Counter(map(tuple, chosen.tolist())).items():
        expected = chance ** sum(pattern) * (1 - chance) ** (4 - sum(pattern)) / (1 - (1 - chance) ** 4)
        assert count / len(chosen) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("progress", "unmasked"), [(0, 0), (0.5, 0.1), (1, 0.2)])
def test_fates_follow_the_schedule(tokenizer, progress, unmasked):
    rule = MaskingRule(leave_unmasked_prob_start=0, leave_unmasked_prob=0.2)
    batch = Masker(rule, tokenizer, 0)(rows_of(20), progress)
    shown = batch["input_ids"][batch["labels"] != -100]
    assert (shown == 50).float().mean() == pytest.approx(unmasked, abs=0.006)
    assert (shown == 0).float().mean() == pytest.approx(0.9 - unmasked, abs=0.006)
    assert set(shown.tolist()) == {0, *range(5, len(tokenizer))}


@pytest.mark.parametrize(("length", "copies"), [(1, 1), (3, 3), (4, 6), (9, 10)])
def test_fixed_patterns_are_capped_and_distinct(tokenizer, length, copies):
    rule = MaskingRule(probabilistic_masking=False, num_mask_patterns=10)
    assert rule.copies(length) == copies
    chosen = Masker(rule, tokenizer, 0)([Row([50] * length, 0, 0, copy) for copy in range(copies)])["labels"] != -100
    assert len(chosen.unique(dim=0)) == copies
    assert set(chosen.sum(1).tolist()) == {min(2, length)}


@pytest.fixture
def inputs(tmp_path, tokenizer):
    def build(lines, sentence_rules=None, **rules):
        (tmp_path / "lines.txt").write_text("\n".join(lines))
        corpus = CorpusReader().files([tmp_path / "lines.txt"])
        return Inputs(Sentences(corpus, sentence_rules or SentenceRules()), tokenizer, InputRules(**rules))

    return build


def texts(inputs):
    stored = inputs.store().ids
    return [inputs.tokenizer.decode(stored[index]).strip() for index in range(len(stored))]


def test_sentences_are_filtered_ordered_and_then_joined(inputs):
    lines = ["a b .", "no .", "c d ?", "e f !"]
    rules = SentenceRules(min_sentence_length=3, include_punctuation=False)
    assert texts(inputs(lines, rules, training_order="reversed", num_sentences_per_input=2)) == ["e f c d", "a b"]
    assert texts(inputs(["One ran. Two sat!"], SentenceRules(split_sentences=True))) == ["one ran.", "two sat!"]
    lines = [f"ü {number}" for number in range(30)]
    shuffled = texts(inputs(lines, training_order="shuffled"))
    assert shuffled != lines and sorted(shuffled) == sorted(lines)


@pytest.mark.parametrize(
    ("policy", "kept", "count"),
    [("split", [1, 3, 4], "split"), ("drop", [1], "dropped"), ("truncate", [1, 4], "truncated")],
)
def test_long_inputs(inputs, policy, kept, count):
    stored = inputs(["a", "a a a a a a a"], max_seq_length=6, long_inputs=policy).store()
    assert np.diff(stored.ids.offsets).tolist() == kept
    assert stored.counts[f"long_inputs_{count}"] == 1


def test_the_cache_follows_the_content(inputs):
    assert texts(inputs(["a dog"])) == ["a dog"]
    assert texts(inputs(["a wug"])) == ["a wug"]


def test_no_sentence_or_group_is_on_both_sides_of_the_split(tmp_path):
    path = tmp_path / "grouped.csv"
    path.write_text("text,page\n" + "".join(f"line {number % 50},{number // 10}\n" for number in range(500)))

    def sides(reader):
        return [
            list(Sentences(reader.files([path]), SentenceRules(), 0.3, side).read()) for side in ("train", "validation")
        ]

    train, validation = sides(CorpusReader())
    assert len(train) + len(validation) == 500 and not set(train) & set(validation)
    path.write_text("text,page\n" + "".join(f"{number // 10} {number},{number // 10}\n" for number in range(500)))
    train, validation = ({text.split()[0] for text in side} for side in sides(CorpusReader(group_column="page")))
    assert validation and not train & validation


LINES = ["a a a a", "a", "a a a"]
RULE = MaskingRule(num_mask_patterns=2)


@pytest.mark.parametrize(
    ("consecutive", "expected"),
    [(False, [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1)]), (True, [(0, 0), (0, 1), (1, 0), (2, 0), (2, 1)])],
)
def test_ordered_rows_are_the_same_stored_and_streamed(inputs, consecutive, expected):
    ordered, order = inputs(LINES, training_order="original"), RowOrder(consecutive_masking=consecutive)
    stored = StoredRows(ordered, RULE, order, 2)
    assert stored.size == 5
    for rows in (stored, StreamedRows(ordered, RULE, order)):
        assert [(row.example, row.copy) for row in rows(0)] == expected


def test_each_epoch_shuffles_all_rows_anew(inputs):
    unordered = inputs(LINES * 20)
    for rows in (StoredRows(unordered, RULE, RowOrder(), 2), StreamedRows(unordered, RULE, RowOrder())):
        first, second = ([(row.example, row.copy) for row in rows(epoch)] for epoch in range(2))
        assert first != second and set(first) == set(second) and len(set(first)) == len(first) == 100


def test_sampling_with_replacement_takes_runs_of_adjacent_rows(inputs):
    ordered = inputs(["a a"] * 40, training_order="original")
    rows = StoredRows(ordered, MaskingRule(), RowOrder(sample_with_replacement=True), 4)(0)
    steps = [[row.example for row in islice(rows, 4)] for _ in range(10)]
    assert all(step == [(step[0] + offset) % 40 for offset in range(4)] for step in steps)
    assert len({step[0] % 4 for step in steps}) > 1 and next(rows, None) is None
