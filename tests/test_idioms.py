"""The idiom commands, from their readers to the report."""

import csv
import json
import subprocess
from collections import Counter

import pytest
import torch
from datasets import load_dataset
from helpers import ROOT, predictions, tiny_model, two_processes, values, write
from sklearn.metrics import confusion_matrix, f1_score
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from wuglab import IdiomDetector, InputError
from wuglab.data.idiom_corpus import read_sentences
from wuglab.data.tasks.idioms import LABEL_NAMES, IdiomReader, Usage
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.synthetic_idioms import NEWS, idiom_sample
from wuglab.engine.loading import Checkpoint
from wuglab.engine.tokenizers import wrap_tokenizer
from wuglab.methods.idioms.naming import token_name
from wuglab.methods.idioms.shots import reserve, with_literal_share
from wuglab.methods.tasks.spans import trainable_span_model

KINDS = ("cased", "uncased", "roberta", "xlm-roberta", "xlnet")
RECIPES = sorted(path.stem for path in (ROOT / "finetuning/recipes").glob("magpie*.yaml"))
LEARN = ["--learning_rate", 5e-3, "--num_train_epochs", 3]


def sample_tokenizer(kind):
    rows = [json.loads(line) for line in (idiom_sample() / "typebased_train.jsonl").read_text().splitlines()]
    texts = [text for row in rows for text in row["context"]] + (idiom_sample() / NEWS).read_text().splitlines()
    texts.append(" ".join(f"{letter} x{letter}" for letter in "abcdefghijklmnopqrstuvwxyz'/*"))
    special = ["<unk>", "<pad>", "<mask>", "<s>", "</s>"]
    if kind == "roberta":
        backend, trainer = Tokenizer(models.BPE()), trainers.BpeTrainer(special_tokens=special, show_progress=False)
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    elif "cased" in kind:
        backend = Tokenizer(models.WordPiece(unk_token="<unk>"))
        trainer = trainers.WordPieceTrainer(special_tokens=special, show_progress=False)
        backend.normalizer = normalizers.BertNormalizer(lowercase=kind == "uncased")
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        backend = Tokenizer(models.Unigram())
        trainer = trainers.UnigramTrainer(special_tokens=special, unk_token="<unk>", show_progress=False)
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.train_from_iterator(texts, trainer)
    if kind == "xlnet":
        backend.post_processor = processors.TemplateProcessing("$A </s> <s>", special_tokens=[("<s>", 3), ("</s>", 4)])
    tokenizer = wrap_tokenizer(backend)
    tokenizer.padding_side = "left" if kind == "xlnet" else "right"
    return tokenizer


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    folders = {}
    for kind in KINDS:
        folder, tokenizer = tmp_path_factory.mktemp(kind), sample_tokenizer(kind)
        if kind == "xlnet":
            sizes = {"vocab_size": len(tokenizer), "d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 32}
            torch.manual_seed(0)
            model = AutoModel.from_config(AutoConfig.for_model("xlnet", **sizes, initializer_range=0.1))
        else:
            model = tiny_model("bert" if "cased" in kind else kind, tokenizer, hidden_size=32, initializer_range=0.1)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        folders[kind] = ["--model_name_or_path", folder]
    return folders


def detector(folder, **options):
    checkpoint = Checkpoint(str(folder))
    model = trainable_span_model(checkpoint, LABEL_NAMES, IdiomDetector.spans_for(options.get("pooling")), 0)
    return IdiomDetector(model, checkpoint.tokenizer(), **options)


def read(path, split="test", named=True, **options):
    return IdiomReader(**options)(Source(path, split, named=named))


@pytest.mark.parametrize("kind", ["cased", "roberta", "xlm-roberta", "xlnet"])
def test_a_detector_learns_and_is_scored_as_by_scikit_learn(wuglab, encoders, tmp_path, kind):
    results = wuglab("idioms", "--sample", *encoders[kind], *LEARN, "--pooling", "mean_and_sentence")
    rows = [row for row in predictions(tmp_path / "out") if row["split"] == "test"]
    gold, predicted = ([row[key] for row in rows] for key in ("gold", "predicted"))
    assert values(results, "macro_f1", "test", level="set") == [
        pytest.approx(f1_score(gold, predicted, average="macro"))
    ]
    assert values(results, "rows", "test", level="set") == confusion_matrix(gold, predicted).ravel().tolist()
    assert values(results, "accuracy", "validation", level="set")[0] > 0.9
    assert results["settings"]["window_before"] == 20  # The default recipe's.

    text = "Anna jumped the gun in the debate . Omar pulled the plug in the shed ."
    loaded = IdiomDetector(tmp_path / "out")
    assert [own[:4] for own in loaded.find(text)] == [
        ("jump the gun", "jumped the gun", 5, 19),
        ("pull the plug", "pulled the plug", 41, 56),
    ]
    assert loaded.find(text, ["at sea"]) == []
    uses = [(row["text"], row["group"]) for row in rows]
    assert loaded.predict(uses) == pytest.approx([row["probability"] for row in rows], abs=1e-4)
    plain = IdiomDetector(tmp_path / "out", fast_path=False, batch_tokens=1)
    assert plain.predict(uses) == pytest.approx(loaded.predict(uses), abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_runs(wuglab, encoders, recipe):
    results = wuglab("idioms", "--config", recipe, "--sample", *encoders["cased"], "--max_steps", 1)
    assert bool(results["counts"]["tokens_added"]) == ("exp3" in recipe or "contexts" in recipe)
    assert values(results, "accuracy", "test", level="set")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("naming", ["dictionary", "surface"])
@pytest.mark.parametrize("placement", ["replace", "append"])
def test_a_token_is_one_id_also_after_reloading(encoders, tmp_path, kind, naming, placement):
    texts = [
        ("Bob's Your Uncle", 0, 16),
        ("so, Bob's your uncle.", 4, 20),
        ("(Bob's uncle)s", 1, 12),
        ("xBob'sy", 1, 6),
    ]
    usages = [Usage("", "Bob's your uncle", text, (start, end)) for text, start, end in texts]
    first = detector(encoders[kind][1], idiom_tokens=naming, token_placement=placement)
    size, rows = len(first.tokenizer), first.rows(usages, Counter())
    for row in rows:
        (at,) = [at for at, piece in enumerate(row.ids) if piece >= size]
        assert row.spans[0][-1] == at and (len(row.spans[0]) == 1) == (placement == "replace")
        assert row.ids[at - 1] not in first.spaces
    for part in (first.model, first.tokenizer):
        part.save_pretrained(tmp_path)
    again = IdiomDetector(tmp_path)
    assert again.add_absent_tokens(usages) == [] and again.rows(usages, Counter()) == rows


@pytest.mark.parametrize("kind", ["cased", "roberta", "xlnet"])
@pytest.mark.parametrize(
    "options", [{}, {"window_before": 0, "window_after": 3}, {"include_idiom": True, "mark_span": True}]
)
def test_no_window_cuts_the_idiom(encoders, kind, options):
    model = detector(encoders[kind][1], max_seq_length=32, context_sentences=2, **options)
    wanted = model.tokenizer(" hit the roof", add_special_tokens=False).input_ids
    for before in (1, 7, 30, 400):
        for after in (0, 7, 400):
            sentence = "Anna " * before + "hit the roof" + " in" * after
            usage = Usage("", "hit the roof", sentence, (5 * before, 5 * before + 12), 0, ["a " * 90, "b"], ["c", "d"])
            (row,) = model.rows([usage], Counter())
            assert [row.ids[at] for at in row.spans[0]] == [piece for piece in wanted if piece not in model.spaces]
            assert len(row.ids) <= 32


def test_the_summary_token_is_found_at_either_end(encoders):
    for kind in ("cased", "xlnet"):
        model = detector(encoders[kind][1], pooling="sentence", include_idiom=True)
        (row,) = model.rows([Usage("", "hit the roof", "Anna hit the roof", (5, 17))], Counter())
        assert row.ids[row.spans[0][0]] == model.tokenizer.cls_token_id


@pytest.mark.parametrize(("literal", "left"), [(20, 30), (50, 60), (0, 20)])
def test_only_idiomatic_rows_make_way_for_a_literal_share(literal, left):
    usages = [Usage(str(n), "a", "a", None, int(n < literal)) for n in range(literal + 60)]
    assert Counter(own.label for own in with_literal_share(usages, 0.4)) == Counter({0: left, 1: literal})


def test_shots_nest_and_leave_the_same_rows():
    usages = {n: Usage("", f"idiom {n % 3}", f"text {n}", None, int(n > 36)) for n in range(40)}
    (none, left), (one, left_one), (five, left_five) = (reserve(usages, 5, shots) for shots in (0, 1, 5))
    assert left == left_one == left_five and (len(none), len(one), len(five), len(left)) == (0, 3, 15, 25)
    assert set(one) < set(five) and not set(five) & set(left.values())


def test_magpie_is_divided_by_its_split_field_and_unclear_rows_have_no_label(wuglab, encoders, tmp_path):
    record = {
        "idiom": "hit the roof",
        "context": ["A .", "B .", "He hit\nthe roof .", "C .", "D ."],
        "offsets": [[3, 6], [11, 15]],
    }
    parts = [
        ("training", "i"),
        ("training", "l"),
        ("training", "?"),
        ("development", "l"),
        ("test", "i"),
        ("test", "f"),
    ]
    lines = "".join(json.dumps(record | {"split": split, "label": label}) + "\n" for split, label in parts)
    path = write(tmp_path / "magpie/MAGPIE_filtered_split_random.jsonl", lines)
    assert read(path)[0][1:7] == ("hit the roof", "He hit the roof .", (3, 15), 0, ["A .", "B ."], ["C .", "D ."])
    data = ["--dataset_name", path.parent, "--dataset_config_name", "random"]
    counts = wuglab("idioms", *data, *encoders["cased"], "--max_steps", 1)["counts"]
    assert [counts[name] for name in ("train_examples", "train_unlabelled", "test_unlabelled")] == [3, 1, 1]
    wuglab("convert", "--task", "idioms", *data, out="converted")
    assert len(load_dataset(str(tmp_path / "converted"), "en", split="train", cache_dir=tmp_path / "cache")) == 3
    assert [own[1:] for own in read(tmp_path / "converted/data/en/test.parquet")] == [own[1:] for own in read(path)]


def test_the_hub_table_is_divided_by_idiom(tmp_path):
    rows = [f'"So he hit roof {n}\t0 0 1 1 0\thit roof {n % 50}\tfigurative\tidentical\tX' for n in range(100)]
    path = write(tmp_path / "magpie.tsv", "\n".join(["sentence\tannotation\tidiom\tusage\tvariant\tpos_tags", *rows]))
    splits = [read(path, split, named=False) for split in ("train", "validation", "test")]
    assert sum(map(len, splits)) == 100 and sum(len({own.idiom for own in part}) for part in splits) == 50
    assert all(splits) and splits[0][0].span == (7, 15)
    table = write(
        tmp_path / "i.csv",
        "idiom,split\n" + "".join(f"Hit Roof {n},{'test' if n else 'training'}\n" for n in range(50)),
    )
    assert len(read(path, "train", idiom_splits_file=str(table))) == 2


def test_semeval_has_its_own_numbers_and_a_file_of_labels(tmp_path):
    write(tmp_path / "dev_gold.csv", "ID,Label\n8,1\n7,0\n")
    path = write(
        tmp_path / "dev.csv",
        "ID,Language,MWE,Previous,Target,Next\n7,EN,big fish,A,A big fish.,B\n8,PT,pão duro,,Um pão duro.,\n",
    )
    assert [(own.label, own.before, own.language) for own in read(path)] == [(0, ["A"], "EN"), (1, [], "PT")]


def test_own_numbers_are_never_guessed(tmp_path):
    path = write(
        tmp_path / "own.csv", "\ufeffMy data\r\nSentence;Expression;Label\r\n\r\nAt sea;at sea;1\r\nAt sea;at sea;0\r\n"
    )
    with pytest.raises(InputError, match="--idiomatic_label"):
        read(path)
    assert [own.label for own in read(path, idiomatic_label="1")] == [0, 1]
    with pytest.raises(InputError, match="Only one is literal"):
        read(path, idiomatic_label="yes")


@pytest.mark.parametrize("content", ["sentence,idiom,label\nAt sea,at sea,F", "Target,MWE,Label\nAt sea,at sea,1"])
def test_the_conventions_of_magpie_and_semeval_stay_in_their_files(tmp_path, content):
    with pytest.raises(InputError, match="could mean either"):
        read(write(tmp_path / "own.csv", content))


def test_one_file_with_splits_unclear_rows_and_two_spellings(wuglab, encoders, tmp_path):
    rows = [
        "At sea,at sea,1,train",
        "All at sea,At Sea,0,train",
        "So at sea,AT SEA,?,test",
        "Far at sea,at sea,1.0,test",
    ]
    path = write(tmp_path / "own.csv", "\n".join(["sentence,idiom,label,split", *rows]))
    wuglab("idioms", "--train_file", path, "--idiomatic_label", 1, *encoders["cased"])
    assert [(row["group"], row["gold"]) for row in predictions(tmp_path / "out")] == [
        ("at sea", None),
        ("at sea", "idiomatic"),
    ]


def test_vowel_signs_tell_tokens_apart():
    assert token_name("दिल लगना") != token_name("दाल लगाना")


def test_context_that_training_lacks_is_refused(refusal, encoders, tmp_path):
    path = write(tmp_path / "own.csv", "sentence,idiom,label\nAt sea,at sea,literal\n")
    assert "no neighbouring" in refusal("idioms", "--train_file", path, *encoders["cased"], "--context_sentences", 1)


def test_the_corpus_is_clean_capped_and_the_same_for_any_order_and_processes(wuglab, tmp_path):
    lines = [f"They were all at sea on day {n} of the long trip." for n in range(9000)]
    lines += ["He spilled the beans today.", "he  spilled the BEANS today", "That seat is taken now.", "At sea."]
    lines += ["Yes, she rocked the boat at the board meeting, sadly.", "<div>They rocked the boat again.</div>"]
    idioms = write(tmp_path / "idioms.txt", "at sea\nspill the beans\nrock the boat\nhot air\n")
    known = write(tmp_path / "known.txt", "She rocked the boat at the board meeting .\n")
    flags = ["idiom-corpus", "--idioms", idioms, "--exclude", known, "--max_per_idiom", 5, "--train_file"]
    counts = wuglab(*flags, write(tmp_path / "a.txt", "\n".join(lines)), "--num_threads", 2)["counts"]
    assert [counts[name] for name in ("excluded_sentences", "with_markup", "too_short_or_long")] == [1, 1, 1]
    with (tmp_path / "out/idioms.csv").open() as file:
        assert list(csv.reader(file))[1:3] == [["at sea", "9000", "5"], ["spill the beans", "2", "1"]]
    sentences = read_sentences(tmp_path / "out")
    assert {text[start:end] for text, hits in sentences for _, start, end in hits} == {"at sea", "spilled the beans"}
    backwards = write(tmp_path / "b.txt", "\n".join(reversed(lines)))
    subprocess.run(two_processes("-m", "wuglab", *flags, backwards, "--output_dir", tmp_path / "two")[:-1], check=True)
    assert read_sentences(tmp_path / "two") == sentences


def test_new_rows_come_from_subwords_or_a_file_and_the_head_grows(wuglab, refusal, encoders, tmp_path):
    vectors = write(
        tmp_path / "v.txt",
        "2 32\n" + "".join(f"{name}{' 0.5' * 32}\n" for name in ("hit the roof", "<BERTRAM:IDdroptheballID>")),
    )
    flags = ["add-tokens", "--sample", *encoders["roberta"], "--init", "file", "--vectors_file"]
    assert wuglab(*flags, vectors)["counts"]["from_subwords"] == 9
    model, tokenizer = (
        AutoModelForMaskedLM.from_pretrained(tmp_path / "out"),
        AutoTokenizer.from_pretrained(tmp_path / "out"),
    )
    table = model.get_input_embeddings().weight

    def row(text):
        return table[tokenizer(text, add_special_tokens=False).input_ids].mean(0)

    assert (row("idhittheroofid") == 0.5).all() and (row(" iddroptheballid") == 0.5).all()
    assert torch.allclose(row("idrocktheboatid"), row(" rock the boat"))
    assert model(torch.tensor([[3, len(tokenizer) - 1, 4]])).logits.shape[2] == len(tokenizer)
    assert "the model 32" in refusal(*flags, write(tmp_path / "w.txt", "hit the roof 1 2\n"), out="other")


@pytest.mark.parametrize("kind", ["uncased", "xlnet"])
def test_rows_from_contexts(wuglab, encoders, tmp_path, kind, monkeypatch):
    monkeypatch.setattr("wuglab.methods.idioms.contexts.MIN_WORDS", 3)
    wuglab("idiom-corpus", "--sample", out="corpus")
    if kind == "xlnet":  # A unigram model of so little text has no pieces of words.
        tokenizer = sample_tokenizer("uncased")
        config = AutoConfig.from_pretrained(encoders[kind][1], vocab_size=len(tokenizer))
        for part in (tokenizer, AutoModel.from_config(config)):
            part.save_pretrained(tmp_path / "model")
    model = ["--model_name_or_path", tmp_path / "model"] if kind == "xlnet" else encoders[kind]
    results = wuglab("add-tokens", *model, "--corpus_name", tmp_path / "corpus", "--init", "contexts")
    norms = AutoModel.from_pretrained(tmp_path / "out").get_input_embeddings().weight.norm(dim=1)
    assert results["counts"]["from_subwords"] == 0 and -1 <= values(results, "cosine", "validation")[0] <= 1
    assert norms[-11:].tolist() == pytest.approx([norms[:-11].median().item()] * 11, rel=0.2)


def test_the_chain_leads_to_a_comparison_and_a_report(wuglab, encoders, tmp_path):
    settings = [f"model={encoders['uncased'][1]}", f"magpie={idiom_sample()}", f"news={idiom_sample() / NEWS}"]
    settings += ["tokens.init=subwords", "lm.validation_split_percentage=0", "idioms.max_train_samples=64"]
    results = wuglab("sweep", "--config", "idiom_principle_small", "--set", *settings, "--parallel_runs", 2)
    assert results["counts"]["failed"] == 0
    last = json.loads(next(tmp_path.glob("out/runs/after_mlm/*/*/results.json")).read_text())
    assert (last["settings"]["idiom_tokens"], last["counts"]["tokens_added"]) == ("dictionary", 0)
    assert values(last, "accuracy", "test", grouping="frequency")

    compared = wuglab(
        "compare", "--runs", tmp_path / "out", "--metric", "macro_f1", "--baseline", "start=plain", out="c"
    )
    (row,) = [row for row in compared["scores"] if row["second"] == "mlm=tokens,start=mlm"]
    assert [row["second_value"]] == pytest.approx(values(last, "macro_f1", "test", level="set")) and row["units"] == 3
    wuglab("report", "--runs", tmp_path / "out", tmp_path / "c", out="report")
    page = (tmp_path / "report/report.html").read_text()
    assert all(title in page for title in ("Confusion matrices", "Scores by group", "Worst idioms"))


def test_the_published_tests_follow_from_the_saved_predictions(wuglab, data):
    flags = ["compare", "--predictions_file", data / "magpie/test_predictions.csv", "--group_column", "idiom"]
    whole, part = wuglab(*flags)["scores"], wuglab(*flags, "--filter_column", "in_sample_300", out="part")["scores"]
    assert [row["shift_w"] for row in whole + part] == [5195121, 3002096, 3878590, 17981.5, 12223.5, 17471.5]
    published = [9.433e-12, 1.2323e-189, 4.0497e-92, 2.2545e-3, 5.8386e-12, 6.899e-4]
    assert [row["p_shift"] for row in whole + part] == pytest.approx(published, rel=1e-3, abs=0)
    assert [(row["only_first_right"], row["only_second_right"]) for row in whole] == [
        (327, 529),
        (277, 557),
        (289, 367),
    ]
    assert [row["p_mcnemar_items"] for row in whole] == pytest.approx([5.1e-12, 1.8e-22, 2.6e-3], rel=0.03, abs=0)
    assert [row["low"] > 0 for row in whole] == [False, True, False]


@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-cased",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_real_tokenizers_give_one_id_for_every_test_row(data, tmp_path, name):
    tokenizer, usages = AutoTokenizer.from_pretrained(name), read(data / "magpie/typebased_test.jsonl")
    for part in (tokenizer, tiny_model("bert", tokenizer)):
        part.save_pretrained(tmp_path)
    model = detector(tmp_path, idiom_tokens="surface", max_seq_length=128, context_sentences=2)
    rows = model.rows(usages, Counter())
    assert all([row.ids[at] >= len(tokenizer) for at in row.spans[0]] == [True] for row in rows)
    for part in (model.model, model.tokenizer):
        part.save_pretrained(tmp_path)
    assert IdiomDetector(tmp_path).rows(usages, Counter()) == rows
