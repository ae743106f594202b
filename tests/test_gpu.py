"""What only a GPU runs. All other tests use one too, where there is one."""

import copy

import pytest
import torch
from helpers import CAUSAL_ONLY, CORPUS, MASKED, TINY, tiny_model, values, weights
from test_fast_path import masked_batch

from wuglab.engine.forward import ChosenLogits
from wuglab.engine.graphs import GraphedLogits

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


@pytest.mark.parametrize("model_type", [*MASKED, *CAUSAL_ONLY])
def test_replayed_graphs_give_the_plain_gradients(tokenizer, model_type, monkeypatch):
    monkeypatch.setattr("wuglab.engine.graphs.MAX_TOKENS", 300)
    plain = tiny_model(model_type, tokenizer).cuda()
    graphed = GraphedLogits(copy.deepcopy(plain))
    parts = {"small": CORPUS[:5], "other": CORPUS[5:9], "larger": CORPUS[:25], "too large": CORPUS}
    for step in (["small"], ["larger", "other"], ["too large", "small"], ["other", "too large", "larger"]):
        for logits in (graphed, ChosenLogits(plain, fast_path=False)):
            logits.model.zero_grad()
            for batch in (masked_batch(tokenizer, parts[name]) for name in step):
                chosen = batch["labels"] != -100
                inputs, labels = (batch["input_ids"], batch["attention_mask"], chosen), batch["labels"][chosen].cuda()
                torch.nn.functional.cross_entropy(logits(*inputs), labels).backward()
        gradients = [{name: own.grad for name, own in model.named_parameters()} for model in (graphed.model, plain)]
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
    assert len(graphed.steps) >= 2


def test_each_replay_draws_new_dropout(tokenizer):
    graphed, batch = GraphedLogits(tiny_model("roberta", tokenizer).cuda().train()), masked_batch(tokenizer, CORPUS[:5])
    first, second = (graphed(batch["input_ids"], batch["attention_mask"], batch["labels"] != -100) for _ in range(2))
    assert not torch.allclose(first, second)


def test_training_ends_with_the_plain_paths_weights(wuglab, corpus, tmp_path):
    command = ["lm", "--train_file", corpus, *TINY, "--max_steps", 12, "--dropout", 0, "--adam_epsilon", 1e-4]
    wuglab(*command, "--gradient_accumulation_steps", 2, out="fast")
    wuglab(*command, "--gradient_accumulation_steps", 2, "--fast_path", "false", out="plain")
    torch.testing.assert_close(weights(tmp_path / "fast"), weights(tmp_path / "plain"), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("flags", [["--bf16"], ["--fp16"], ["--bf16", "--muon_learning_rate", 0.02]])
def test_mixed_precision_learns(wuglab, corpus, flags):
    results = wuglab("lm", "--train_file", corpus, *TINY, "--max_steps", 200, "--logging_steps", 50, *flags)
    assert values(results, "loss")[-1] < 0.7 * values(results, "loss")[0]
