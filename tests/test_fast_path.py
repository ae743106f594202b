import copy

import pytest
import torch
from helpers import CAUSAL_ONLY, CORPUS, MASKED, tiny_model
from torch.nn.functional import cross_entropy

from wuglab.engine.dropout import BulkDropout
from wuglab.engine.forward import ChosenLogits
from wuglab.engine.packing import Packing, packed_attention
from wuglab.methods.mlm.causal import NextTokens
from wuglab.methods.mlm.masking import Masker, MaskingRule, Row


def masked_batch(tokenizer, texts):
    rows = [Row(tokenizer(text, add_special_tokens=False).input_ids, index, 0, 0) for index, text in enumerate(texts)]
    return Masker(MaskingRule(mlm_probability=0.3), tokenizer, 0)(rows)


def assert_as_stock(model, batch, stock, expected):
    logits, chosen = ChosenLogits(model), batch["labels"] != -100
    loss = cross_entropy(logits(batch["input_ids"], batch["attention_mask"], chosen), batch["labels"][chosen])
    loss.backward()

    assert logits.fast
    torch.testing.assert_close(loss, expected)
    gradients = [{name: weight.grad for name, weight in own.named_parameters()} for own in (model, stock)]
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-3)


@pytest.fixture(params=["fused attention", "attention for short lines", "attention with dropout"])
def rate(request, monkeypatch):
    if request.param == "fused attention":
        monkeypatch.setattr("wuglab.engine.packing.SHORT_LINE", 0)
    return 1e-12 if request.param == "attention with dropout" else 0.0


@pytest.fixture(params=[False, True], ids=["default products", "oneDNN products"])
def products(request, monkeypatch):
    if request.param and not torch.backends.mkldnn.is_available():
        pytest.skip("This build of torch lacks oneDNN.")
    monkeypatch.setattr("wuglab.engine.linear.CACHED_FLOATS", 2000)  # Some gradients are larger, some smaller.
    monkeypatch.setattr("wuglab.engine.linear.WHOLE_FLOATS", 2000)  # The vocabulary's product goes in slices.
    monkeypatch.setattr("wuglab.engine.linear.SLICE_FLOATS", 1500)
    monkeypatch.setattr("wuglab.engine.forward.onednn_is_faster", lambda: request.param)


@pytest.mark.usefixtures("products")
@pytest.mark.parametrize("model_type", MASKED)
@pytest.mark.parametrize("texts", [CORPUS[:7], CORPUS[:1] * 3], ids=["ragged", "even"])
def test_loss_and_gradients_equal_the_stock_models(tokenizer, model_type, texts, rate):
    rates = dict.fromkeys(["hidden_dropout_prob", "dropout"], 0.0)
    rates |= dict.fromkeys(["attention_probs_dropout_prob", "attention_dropout"], rate)
    stock = tiny_model(model_type, tokenizer, **rates).train()
    model, batch = copy.deepcopy(stock), masked_batch(tokenizer, texts)
    expected = stock(**batch).loss
    expected.backward()

    assert_as_stock(model, batch, stock, expected)


@pytest.mark.parametrize("model_type", [*CAUSAL_ONLY, "bert", "camembert", "electra", "roberta", "xlm-roberta"])
def test_causal_loss_and_gradients_equal_the_stock_models(tokenizer, model_type, rate):
    rates = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": rate, "attention_dropout": rate}
    stock = tiny_model(model_type, tokenizer, is_decoder=True, **rates).train()
    model, whole = copy.deepcopy(stock), tokenizer(CORPUS[:9], padding=True, return_tensors="pt")
    expected = stock(**whole, labels=whole.input_ids.masked_fill(whole.attention_mask == 0, -100)).loss
    expected.backward()

    rows = [Row(ids, 0, 0, 0) for ids in tokenizer(CORPUS[:9], add_special_tokens=False).input_ids]
    assert_as_stock(model, NextTokens(tokenizer)(rows), stock, expected)


@pytest.mark.usefixtures("products")
@pytest.mark.parametrize("model_type", ["gpt2", "albert", "deberta-v2"])
def test_other_models_score_as_they_do_alone(tokenizer, model_type):
    model, batch = tiny_model(model_type, tokenizer), masked_batch(tokenizer, CORPUS[:5])
    chosen, kinds = batch.pop("labels") != -100, list(map(type, model.modules()))
    with torch.no_grad():
        logits = ChosenLogits(model)(batch["input_ids"], batch["attention_mask"], chosen)
        torch.testing.assert_close(logits, model(**batch).logits[chosen], atol=1e-4, rtol=1e-4)
    assert list(map(type, model.modules())) == kinds


@pytest.mark.parametrize("model_type", MASKED)
def test_the_model_still_works_in_the_ordinary_way(tokenizer, model_type, tmp_path):
    model, batch = tiny_model(model_type, tokenizer), masked_batch(tokenizer, CORPUS[:5])
    expected = model(**batch).logits
    ChosenLogits(model)(batch["input_ids"], batch["attention_mask"], batch["labels"] != -100)
    torch.testing.assert_close(model(**batch).logits, expected)
    assert model.config._attn_implementation == "sdpa"
    assert not any(type(module).__module__.startswith("wuglab") for module in model.modules())
    model.save_pretrained(tmp_path)
    assert "wuglab" not in (tmp_path / "config.json").read_text()


@pytest.mark.parametrize("window", [None, 2])
def test_attention_gradients_with_dropout_match_finite_differences(window):
    packing = Packing(torch.arange(4) < torch.tensor([[4], [1], [3]]), 2, torch.device("cpu"))

    def attend(*states):
        torch.manual_seed(0)
        return packed_attention(None, *states, None, dropout=0.4, packing=packing, sliding_window=window)[0]

    assert torch.autograd.gradcheck(attend, [torch.randn(1, 2, 8, 3).double().requires_grad_() for _ in range(3)])


def test_bulk_dropout_has_the_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    layer, ones = BulkDropout(0.1), torch.ones(1001, 999)
    first, second = layer(ones), layer(ones)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=1e-3)
    assert first.mean() == pytest.approx(1, abs=2e-3)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=5e-4)
    assert torch.equal(layer.eval()(ones), ones)
