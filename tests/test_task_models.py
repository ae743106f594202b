import copy
from collections import Counter

import evaluate
import pytest
import torch
import transformers
from helpers import CORPUS, MASKED, tiny_model, weights
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2
from torch.nn.functional import cross_entropy

from wuglab import SpanF1, Tagger, WordInContext
from wuglab.data.tasks.tags import Tagged
from wuglab.engine.alignment import tokenize_words
from wuglab.engine.batches import shuffled_batches
from wuglab.engine.loading import Checkpoint
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.engine.windows import windows
from wuglab.methods.tasks import span_f1
from wuglab.methods.tasks.spans import Marked, cropped, trainable_span_model
from wuglab.methods.tasks.tagger import _for_each_word, trainable_tagger

TAGS = {"dog": "B-PET", "cats": "B-PET", "green": "B-HUE"}
DATA = [Tagged("", text.split(), [TAGS.get(word, "O") for word in text.split()], text[0]) for text in CORPUS]
PAIRS = [Marked("", [(text, 0, text.index(" ")), ("a blicketish wug", 2, 12)], len(text) % 2) for text in CORPUS[:6]]


@pytest.fixture
def checkpoint(tmp_path, tokenizer):
    def save(model_type="xlm-roberta"):
        tiny_model(model_type, tokenizer).save_pretrained(tmp_path / model_type)
        return Checkpoint(str(tmp_path / model_type))

    return save


def assert_as_reference(task, rows, reference, tmp_path):
    plain = copy.deepcopy(task.model)
    batch, args = task.collate(rows), FineTuningArguments(str(tmp_path), use_cpu=True)
    expected = reference(plain, batch)
    expected.backward()
    trainer = Trainer(task.model, args, shuffled_batches(rows, task.collate, args), objective=task)
    loss = trainer.compute_loss(task.model, batch, num_items_in_batch=trainer._get_num_items_in_batch([batch], "cpu"))
    loss.backward()
    assert trainer.logits.fast
    torch.testing.assert_close(loss, expected)
    gradients = [{name: weight.grad for name, weight in own.named_parameters()} for own in (task.model, plain)]
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("model_type", MASKED)
def test_the_joint_loss_is_the_sum_of_two_means(checkpoint, tokenizer, tmp_path, model_type):
    tagger = Tagger(trainable_tagger(checkpoint(model_type), DATA, True, 0.0), tokenizer)

    def reference(model, batch):
        states = model.base_model(batch["input_ids"], batch["attention_mask"]).last_hidden_state
        states = model.head(states) if model_type == "modernbert" else states
        tags = states @ model.classifier.weight.T + model.classifier.bias
        intents = cross_entropy(model.intent_classifier(states[:, 0]), batch["intent_labels"][:, 0])
        return cross_entropy(tags.flatten(0, 1), batch["labels"].flatten()) + intents

    assert_as_reference(tagger, tagger.training_rows(DATA[:6], False, Counter()), reference, tmp_path)


@pytest.mark.parametrize(("model_type", "pooling"), [*((name, "mean") for name in MASKED), ("bert", "first")])
def test_the_span_head_is_one_layer_on_the_joined_states(checkpoint, tokenizer, tmp_path, model_type, pooling):
    if segments := model_type == "bert":
        tokenizer = copy.deepcopy(tokenizer)
        tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    wic = WordInContext(trainable_span_model(checkpoint(model_type), ["a", "b"], 2, 0.0), tokenizer, pooling=pooling)
    rows = wic.rows(PAIRS, Counter())
    assert tokenizer.decode([rows[0].ids[at] for at in rows[0].spans[1]]) == (
        " blicketish" if pooling == "mean" else " blicket"
    )

    def logits(model):
        joined = []
        for row in rows:
            ids = torch.tensor([row.ids])
            second = torch.arange(len(row.ids))[None] > row.ids.index(tokenizer.sep_token_id)
            states = model.base_model(ids, **{"token_type_ids": second.long()} if segments else {}).last_hidden_state[0]
            joined.append(torch.cat([states[span].mean(0) for span in row.spans]))
        return model.span_classifier(torch.stack(joined))

    expected = logits(wic.model).softmax(1)[:, 1].tolist()
    assert wic.predict([pair.texts for pair in PAIRS]) == pytest.approx(expected, abs=1e-5)
    assert_as_reference(wic, rows, lambda model, batch: cross_entropy(logits(model), batch["labels"]), tmp_path)


def test_all_weights_end_as_with_the_stock_trainer(checkpoint, tokenizer, tmp_path):
    tagger = Tagger(trainable_tagger(checkpoint(), DATA, False, 0.0), tokenizer)
    stock, start = copy.deepcopy(tagger.model), tagger.model.get_input_embeddings().weight.clone()
    options = {"max_steps": 30, "weight_decay": 0.01, "learning_rate": 2e-3, "per_device_train_batch_size": 3}
    options |= {"use_cpu": True, "adam_epsilon": 1e-6, "save_steps": 14}
    rows, args = tagger.training_rows(DATA, False, Counter()), FineTuningArguments(str(tmp_path / "ours"), **options)
    batches, used = shuffled_batches(rows, tagger.collate, args), {piece for row in rows for piece in row.ids}
    trainer = Trainer(tagger.model, args, batches, objective=tagger, used_ids=used)
    trainer.train()
    transformers.Trainer(
        stock,
        transformers.TrainingArguments(str(tmp_path / "stock"), train_sampling_strategy="sequential", **options),
        lambda indices: tagger.collate([in_order[index] for index in indices]),
        train_dataset=list(range(len(in_order := list(batches.rows(0))))),
    ).train()

    assert len(trainer.used_rows.ids) < len(start) / 4
    torch.testing.assert_close(tagger.model.state_dict(), stock.state_dict(), atol=1e-4, rtol=0)
    unused = sorted(set(range(len(start))) - used)
    tables = [own.get_input_embeddings().weight[unused] for own in (tagger.model, stock)]
    torch.testing.assert_close(*tables, atol=1e-6, rtol=0)
    assert (tables[0] - start[unused]).abs().max() > 1e-4
    torch.testing.assert_close(
        *(weights(tmp_path / own / "checkpoint-28") for own in ("ours", "stock")), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("model_type", ["xlm-roberta", "modernbert", "albert", "gpt2"])
def test_predictions_equal_one_plain_pass_for_each_sentence(checkpoint, tokenizer, model_type):
    model = trainable_tagger(checkpoint(model_type), DATA, True, None)
    tagger, sentences = Tagger(model, tokenizer, batch_tokens=40), [*CORPUS[:9], CORPUS[0], "blicketish wugs"]
    for text, tagging in zip(sentences, tagger.predict(sentences), strict=True):
        encoding = tokenizer(text, return_tensors="pt")
        logits, size = model(**encoding).logits[0], len(tagger.labels)
        firsts = [encoding.word_ids().index(word) for word in range(len(text.split()))]
        assert tagging.tags == [tagger.labels[tag] for tag in logits[firsts, :size].argmax(1)]
        assert tagging.intent == tagger.intents[logits[0, size:].argmax()]


def test_long_sentences_are_windowed_and_every_word_is_tagged_and_trained_once(checkpoint, tokenizer):
    tagger = Tagger(trainable_tagger(checkpoint(), DATA, True, None), tokenizer, max_seq_length=10)
    words, counts = ["dog", "blicketish", "the"] * 20, Counter()
    assert [len(own.tags) for own in tagger.predict([words, [], ["a", "", "b"]], counts)] == [60, 0, 3]
    assert counts["windowed_sentences"] == 1
    rows = tagger.training_rows([Tagged("", words, ["B-PET", "B-HUE", "O"] * 20, "t")], False, counts)
    seen = [
        (tokenizer.decode(row.ids[at]), tagger.labels[label])
        for row in rows
        for at, label in zip(row.positions, row.labels, strict=True)
    ]
    assert seen == [(" dog", "B-PET"), (" blicket", "B-HUE"), (" the", "O")] * 20
    assert max(len(row.ids) for row in rows) == 10 and sum(row.intent >= 0 for row in rows) == 1
    (row,) = tagger.training_rows([Tagged("", ["blicketish"], ["B-HUE"])], True, counts)
    assert [tagger.labels[label] for label in row.labels] == ["B-HUE"] + ["I-HUE"] * (len(row.ids) - 3)


def test_a_word_without_subwords_does_not_cut_an_entity():
    present = [False, True, False, True, False, True]
    assert _for_each_word(["B-X", "I-X", "B-X"], present) == ["O", "B-X", "I-X", "I-X", "O", "B-X"]


def test_a_head_for_other_labels_starts_afresh(checkpoint, tmp_path):
    first = trainable_tagger(checkpoint(), DATA, False, None)
    first.save_pretrained(tmp_path / "first")
    again = Checkpoint(str(tmp_path / "first"))
    assert torch.equal(trainable_tagger(again, DATA, True, None).classifier.weight, first.classifier.weight)
    other = trainable_tagger(again, [Tagged("", ["a", "b"], ["B-X", "B-Y"])], False, None)
    assert other.classifier.weight.shape == first.classifier.weight.shape
    assert not torch.equal(other.classifier.weight, first.classifier.weight)


@given(st.lists(st.text(st.sampled_from("abé北.<>"), min_size=1, max_size=5), min_size=1, max_size=6))
def test_each_word_gets_its_own_subwords(tokenizer, words):
    ((ids, positions),) = tokenize_words(tokenizer, [words])
    assert ids == tokenizer(" ".join(words), add_special_tokens=False).input_ids
    assert [tokenizer.decode([ids[at] for at in own]).strip() for own in positions] == words


@given(st.sets(st.integers(0, 39), min_size=1), st.integers(2, 50))
def test_windows_hold_their_positions(positions, room):
    found = list(windows(sorted(positions), 40, room))
    assert [at for _, own in found for at in own] == sorted(positions)
    assert all(start <= at < start + room for start, own in found for at in own)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 3), st.integers(0, 9)), min_size=1, max_size=2),
    st.integers(6, 30),
)
def test_cropping_fills_the_room_and_keeps_the_spans(texts, room):
    lengths, spans = [sum(text) for text in texts], [range(before, before + size) for before, size, _ in texts]
    kept = cropped(lengths, spans, room)
    assert sum(map(len, kept)) == min(room, sum(lengths))
    assert all(set(span) <= set(own) <= set(range(n)) for span, own, n in zip(spans, kept, lengths, strict=True))


tag = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])


@given(st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=4))
def test_span_f1_equals_seqeval(sentences):
    gold, predicted = ([["B-A"], *([pair[side] for pair in sentence] for sentence in sentences)] for side in (0, 1))
    figures = SpanF1(keep_in_memory=True).compute(predictions=predicted, references=gold)
    assert figures["f1"] == pytest.approx(seqeval.f1_score(gold, predicted))
    assert figures["strict"]["f1"] == pytest.approx(seqeval.f1_score(gold, predicted, mode="strict", scheme=IOB2))
    report = seqeval.classification_report(gold, predicted, output_dict=True, zero_division=0)
    assert all(own["f1"] == pytest.approx(report[kind]["f1-score"]) for kind, own in figures["types"].items())


def test_evaluate_loads_the_module_from_its_file():
    figures = evaluate.load(span_f1.__file__).compute(predictions=[["I-A", "I-A"]], references=[["B-A", "I-A"]])
    assert (figures["f1"], figures["strict"]["f1"]) == (1, 0)
