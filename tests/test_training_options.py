import pytest
import torch
from helpers import CORPUS, TINY, plain_scores, values, weights
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from wuglab.engine.muon import MuonWithAdamW

WORDS = sum(len(text.split()) for text in CORPUS)


def test_muon_follows_torchs_and_leaves_the_rest_to_adamw():
    torch.manual_seed(0)
    start = [torch.randn(12, 8), torch.randn(8, 20), torch.randn(8)]
    ours, theirs = ([torch.nn.Parameter(weight.clone()) for weight in start] for _ in range(2))
    optimizers = [
        MuonWithAdamW([{"params": ours[:2], "muon": True}, {"params": ours[2:]}], lr=0.1, weight_decay=0.1),
        torch.optim.Muon(theirs[:2], lr=0.1, weight_decay=0.1),
        torch.optim.AdamW(theirs[2:], lr=0.1, weight_decay=0.1),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.006, rtol=0)  # Theirs rounds to bfloat16.


@pytest.mark.parametrize("objective", ["masked", "causal"])
def test_the_fast_recipe_is_the_same_on_the_plain_path_and_when_resumed(wuglab, corpus, tmp_path, objective):
    command = ["lm", "--config", "babyberta_fast", "--train_file", corpus, *TINY, "--objective", objective]
    command += ["--max_steps", 6, "--save_steps", 3, "--logging_steps", 1, "--per_device_train_batch_size"]
    fast = wuglab(*command, 32)
    plain = wuglab(*command, 16, "--gradient_accumulation_steps", 2, "--fast_path", "false", out="plain")
    assert values(plain, "loss") == pytest.approx(values(fast, "loss"), rel=1e-4)
    unbroken = weights(tmp_path / "out")
    wuglab(*command, 32, "--resume_from_checkpoint", tmp_path / "out/checkpoint-3")
    torch.testing.assert_close(weights(tmp_path / "out"), unbroken, atol=0, rtol=0)


@pytest.mark.parametrize("model_type", ["roberta", "modernbert", "gpt2"])
def test_causal_losses_are_the_stock_models(wuglab, corpus, tmp_path, model_type):
    results = wuglab(
        *("lm", "--objective", "causal", "--model_type", model_type, "--train_file", corpus, "--test_file", corpus),
        *(*TINY, "--learning_rate", 0, "--dropout", 0, "--max_steps", 1, "--per_device_train_batch_size", len(CORPUS)),
    )
    model, tokenizer = (own.from_pretrained(tmp_path / "out") for own in (AutoModelForCausalLM, AutoTokenizer))
    batch = tokenizer([text + tokenizer.eos_token for text in CORPUS], padding=True, return_tensors="pt")
    loss = model(**batch, labels=batch.input_ids.masked_fill(batch.attention_mask == 0, -100)).loss
    assert values(results, "loss") == pytest.approx([loss.item()], rel=1e-5)
    scores = [score for text in CORPUS for score in plain_scores(model, tokenizer, text, "causal")]
    assert values(results, "loss", "test") == pytest.approx([-sum(scores) / len(scores)], rel=1e-5)


def test_milestones_and_the_budget_count_words(wuglab, corpus, tmp_path):
    results = wuglab(
        *("lm", "--config", "babylm", "--train_file", corpus, "--sample", "--probe_max_pairs", 1, *TINY),
        *("--max_words_seen", "2.5k", "--milestone_words", 100, "--per_device_train_batch_size", 4),
        *("--training_order", "original"),
    )
    seen = [0]
    for _ in range(5):
        for start in range(0, len(CORPUS), 4):
            seen.append(seen[-1] + len(" ".join(CORPUS[start : start + 4]).split()))
    curve = [row for row in results["scores"] if row.get("level") == "overall" and row["method"] == "pll"][1:]
    assert [row["milestone"] for row in curve] == [*range(100, 1001, 100), 2000, 2500]
    assert all(row["words_seen"] == seen[row["step"]] <= row["milestone"] < seen[row["step"] + 1] for row in curve)
    assert len(list((tmp_path / "out/milestones").iterdir())) == 11
    assert AutoModelForMaskedLM.from_pretrained(tmp_path / "out/milestones/2K").config.model_type == "modernbert"


def test_split_inputs_keep_their_words(wuglab, corpus):
    results = wuglab("lm", "--train_file", corpus, *TINY, "--max_seq_length", 6, "--num_train_epochs", 1)
    assert results["counts"]["train_words"] == results["scores"][-1]["words_seen"] == WORDS


def test_repeats_and_the_corpus_limit(wuglab, corpus):
    command = ["lm", "--train_file", corpus, corpus, "--test_file", corpus, corpus, *TINY, "--max_steps", 1]
    counts = wuglab(*command, "--drop_repeats")["counts"]
    assert (counts["train_inputs"], counts["test_inputs"]) == (len(set(CORPUS)), 2 * len(CORPUS))
    counts = wuglab(*command, "--max_corpus_words", WORDS + 1, out="cut")["counts"]
    assert (counts["train_words"], counts["test_words"]) == (WORDS, 2 * WORDS)
