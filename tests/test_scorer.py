import math

import pytest
import torch
from helpers import CORPUS, MASKED, plain_scores, tiny_model
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from wuglab import InputError, Scorer
from wuglab.engine.windows import window_start

TEXTS = [*CORPUS[:4], "Unheard-of words split .", "the dog runs .", "the wug runs .", CORPUS[0]]
CASES = [(name, method) for name in [*MASKED, "albert"] for method in ("holistic", "pll", "pll_word_l2r")]


@pytest.mark.parametrize(("model_type", "method"), [*CASES, ("gpt2", "causal"), ("llama", "causal")])
def test_scores_equal_a_plain_loop(tokenizer, model_type, method):
    model = tiny_model(model_type, tokenizer)
    plain = [plain_scores(model, tokenizer, text, method) for text in TEXTS]
    expected = [sum(scores) / (len(scores) if method == "holistic" else 1) for scores in plain]
    for options in ({"fast_path": False}, {}, {"batch_tokens": 24}):
        assert Scorer(model, tokenizer, method=method, **options).sequence_score(TEXTS) == pytest.approx(
            expected, abs=1e-3
        )


def test_chunks_do_not_change_the_scores(saved, monkeypatch):
    expected = Scorer(saved["masked"]).sequence_score(TEXTS)
    monkeypatch.setattr("wuglab.engine.encoder.CHUNK_TOKENS", 30)
    assert Scorer(saved["masked"]).sequence_score(TEXTS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("kind", "method"), [("masked", "pll"), ("causal", "causal")])
def test_tokens_words_and_prefixes_agree(saved, kind, method):
    scorer, text = Scorer(saved[kind]), "the zebras runs ."
    plain = plain_scores(scorer.model, scorer.tokenizer, text, method)
    assert scorer.method == method
    assert [token.score for token in scorer.token_score(text)[0]] == pytest.approx(plain, abs=1e-4)
    (words,) = scorer.word_score(text, surprisal=True, base_two=True)
    assert [word.word for word in words] == text.split() and words[1].tokens > 1
    assert words[1].score == pytest.approx(-sum(plain[1 : 1 + words[1].tokens]) / math.log(2), abs=1e-4)
    given_the = scorer.conditional_score(["the", "the ", "the"], ["zebras runs .", "zebras runs .", " zebras runs ."])
    assert given_the == pytest.approx([sum(plain[1:])] * 3, abs=1e-4)
    assert scorer.sequence_score(text, reduction="mean") == pytest.approx([sum(plain) / len(plain)], abs=1e-4)
    assert scorer.sequence_score([]) == [] and math.isnan(scorer.sequence_score("")[0])


def test_ranks_and_scores_without_a_start_token(saved):
    scorer = Scorer(saved["causal"], add_bos=False)
    ids = scorer.tokenizer("the dog", add_special_tokens=False).input_ids
    logits = scorer.model(torch.tensor([ids])).logits[0, 0]
    first, second = scorer.token_score("the dog")[0]
    assert first.score is None and scorer.word_score("the dog")[0][0].score is None
    assert second.rank == logits.argsort(descending=True).tolist().index(ids[1]) + 1
    assert second.score == pytest.approx(logits.log_softmax(-1)[ids[1]].item(), abs=1e-5)


@given(st.integers(2, 20), st.integers(1, 50), st.booleans(), st.booleans())
def test_every_position_is_in_its_window(room, extra, causal, own_window):
    length = room + extra
    for position in range(length):
        start = window_start(position, length, room, 1 if own_window else room // 2, causal)
        assert 0 <= start <= position < start + room <= length
        assert not causal or position - start >= min(position, room // 2)


@pytest.mark.parametrize(
    ("kind", "method", "window"),
    [("masked", "pll", (6, 14)), ("masked", "holistic", (8, 16)), ("causal", "causal", (4, 13))],
)
def test_long_texts_are_windowed_not_cut(saved, kind, method, window):
    words = ["the", "dog", "and", "a", "wug"] * 5
    scorer = Scorer(saved[kind], method=method, max_seq_length=10)
    (tokens,) = scorer.token_score(" ".join(words))
    plain = plain_scores(scorer.model, scorer.tokenizer, " ".join(words[slice(*window)]), method)
    assert len(tokens) == len(words)
    assert tokens[10].score == pytest.approx(plain[10 - window[0] + (method == "holistic")], abs=1e-4)
    assert scorer.coverage([" ".join(words), "a"])["windowed_sentences"] == 1


def test_refusals(saved, tokenizer, tmp_path):
    with pytest.raises(InputError, match="does not suit a causal"):
        Scorer(saved["causal"], method="pll")
    AutoModel.from_pretrained(saved["masked"]).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="scores would be random"):
        Scorer(tmp_path)
