import json
import shutil
import subprocess
from pathlib import Path

import datasets
import pytest
import torch
from helpers import ROOT, predictions, tiny_model, two_processes, values, weights, write
from safetensors.torch import save_file
from seqeval.metrics import f1_score
from transformers import pipeline

from wuglab import Tagger, WordInContext
from wuglab.data.corpora import CorpusReader
from wuglab.data.tasks.synthetic import task_sample
from wuglab.engine.loading import Checkpoint
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer

LEARN = ["--learning_rate", 1e-2, "--per_device_train_batch_size", 32, "--dropout", 0, "--eval_steps", 40]
RECIPES = sorted(
    path.stem
    for path in (ROOT / "finetuning/recipes").glob("*.yaml")
    if path.stem != "transfer" and "magpie" not in path.stem
)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """With a tokenizer that knows the samples' English words."""
    folder = tmp_path_factory.mktemp("encoder")
    files = (Path(task_sample(task), "en/train.jsonl") for task in ("ner", "slots", "wic"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    text = write(folder / "text.txt", "\n".join(row.get("sentence1") or " ".join(row["tokens"]) for row in rows))
    tokenizer = train_tokenizer(
        Sentences(CorpusReader().files([text]), SentenceRules()), TokenizerSettings(vocab_size=800), False
    )
    tiny_model("bert", tokenizer, hidden_size=32, initializer_range=0.1).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return ["--model_name_or_path", folder]


def final(results, metric, name="en", split="test"):
    (value,) = values(results, metric, split, set=name)
    return value


def test_a_tagger_learns_and_keeps_its_labels(wuglab, encoder, tmp_path):
    results = wuglab("ner", "--sample", *encoder, *LEARN, "--max_steps", 60)
    rows = [row for row in predictions(tmp_path / "out") if row["set"] == "qaa"]
    assert final(results, "f1") > 0.9
    assert final(results, "f1", "qaa") == pytest.approx(
        f1_score(*([row[key] for row in rows] for key in ("gold", "predicted")))
    )
    targets = (final(results, "f1", "qaa") + final(results, "f1", "qab")) / 2
    assert final(results, "f1", "targets") == pytest.approx(targets)
    assert final(results, "f1", "all") == pytest.approx((final(results, "f1") + 2 * targets) / 3)
    assert final(results, "f1_gap", "targets") == pytest.approx(final(results, "f1") - targets)
    assert final(results, "subwords_per_word", "qab") > final(results, "subwords_per_word") >= 1
    found = pipeline("token-classification", str(tmp_path / "out"))("Omar moved to Lima last year .")
    assert [span["entity"] for span in found] == ["B-PER", "B-LOC"]

    saved = ["--model_name_or_path", tmp_path / "out"]
    again = wuglab("ner", "--sample", *saved, "--do_train", "false", out="again")
    assert again["scores"] == [row for row in results["scores"] if row["split"] == "test"]
    assert not (tmp_path / "again/model.safetensors").exists()

    other = write(
        tmp_path / "other/swa/test.txt", "Omar B-per\nmoved O\nto O\nLima B-GPE\nlast B-DATE\nyear I-DATE\n. O\n"
    )
    test = ["ner", *saved, "--eval_dataset_name", other.parent.parent]
    unmapped = wuglab(*test, out="unmapped")
    assert final(unmapped, "recall", "swa") == 1 / 3 and unmapped["counts"]["test_gold_spans_of_unseen_types"] == 2
    assert final(wuglab(*test, "--label_map", "GPE=LOC", "DATE=O", out="mapped"), "f1", "swa") == 1

    unlabelled = wuglab(
        "ner", *saved, "--test_file", write(tmp_path / "new.txt", "Omar works for Dax Motors .\n"), out="new"
    )
    assert not values(unlabelled, "f1", "test")
    assert [(row["gold"], row["predicted"][0]) for row in predictions(tmp_path / "new")] == [(None, "B-PER")]


def test_a_joint_model_learns_and_reloads(wuglab, encoder, tmp_path):
    results = wuglab("slots", "--sample", *encoder, *LEARN, "--max_steps", 60)
    assert min(final(results, metric) for metric in ("f1", "intent_accuracy", "exact_match")) > 0.9
    assert results["settings"]["metric_for_best_model"] == "f1_and_intent"
    assert Tagger(tmp_path / "out").predict("play some jazz") == [
        (["play", "some", "jazz"], ["O", "O", "B-genre"], "music")
    ]
    assert pipeline("token-classification", str(tmp_path / "out"))("play some jazz")[0]["entity"] == "B-genre"

    rows = ["play some jazz\tO O B-genre\tmusic", "play some jazz\tO O B-genre\tnew", "play some jazz\tO O O O\tmusic"]
    atis = write(tmp_path / "test_EN.tsv", "\n".join(["utterance\tslot_labels\tintent", *rows]))
    results = wuglab("slots", "--model_name_or_path", tmp_path / "out", "--test_file", atis, out="atis")
    assert [final(results, metric, "test_EN") for metric in ("f1", "intent_accuracy", "exact_match")] == [1, 2 / 3, 0.5]
    assert results["counts"]["test_misaligned_rows"] == results["counts"]["test_unseen_gold_intents"] == 1


def test_a_wic_model_learns_and_reloads(wuglab, encoder, tmp_path):
    rows = [f"w\tN\t0-1\t{word} snapped\tThe bat\t{int(word == 'bank')}\n" for word in ("bank", "spring") * 8]
    labelled, unlabelled = write(tmp_path / "a.txt", "".join(rows)), write(tmp_path / "b.txt", rows[0][:-3])
    results = wuglab(
        "wic", *encoder, *LEARN, "--max_steps", 20, "--train_file", labelled, "--test_file", labelled, unlabelled
    )
    assert final(results, "accuracy", "a") == final(results, "accuracy", "all") == 1
    assert not values(results, "accuracy", "test", set="b")
    last = predictions(tmp_path / "out")[-1]
    assert (last["gold"], last["predicted"], last["tally"]) == (None, 1, {})
    reloaded = WordInContext(tmp_path / "out").predict([(("bank snapped", 0, 4), ("The bat", 4, 7))])
    assert reloaded == pytest.approx([last["probability"]])


def test_the_saved_model_is_the_best_on_the_sources_validation_data(wuglab, encoder, tmp_path):
    # BERT's published checkpoints have these older names, which transformers restores when it saves.
    legacy = shutil.copytree(encoder[1], tmp_path / "legacy")
    renamed = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): own
        for name, own in weights(legacy).items()
    }
    save_file(renamed, legacy / "model.safetensors")
    flags = ["--sample", "--eval_split", "validation", "--max_steps", 11, "--learning_rate", 0.3, "--eval_steps", 2]
    results = wuglab("slots", "--model_name_or_path", legacy, *flags, "--save_total_limit", 0)
    curve = {
        row["step"]: row["value"] for row in results["scores"] if row["metric"] == "f1_and_intent" and "step" in row
    }
    best = results["counts"]["saved_step"]
    assert list(curve) == [2, 4, 6, 8, 10, 11] and best == max(curve, key=curve.get) < 11
    assert final(results, "f1_and_intent", "en", "validation") == curve[best]
    models = (Tagger.load(Checkpoint(str(tmp_path / "out" / own))) for own in ("", f"checkpoint-{best}"))
    torch.testing.assert_close(*(model.state_dict() for model in models), atol=0, rtol=0)


@pytest.mark.parametrize("command", ["slots", "wic"])
def test_paths_processes_and_accumulation_agree(wuglab, encoder, tmp_path, command):
    flags = [command, "--sample", *encoder, "--dropout", 0, "--weight_decay", 0.1, "--learning_rate", 1e-3]
    flags += ["--adam_epsilon", 1e-4, "--max_train_samples", 17, "--max_predict_samples", 5, "--num_train_epochs", 2]
    flags += ["--load_best_model_at_end", "false", "--eval_steps", 2]
    plain = wuglab(*flags, "--fast_path", "false", out="plain")
    wuglab(
        *flags,
        "--per_device_train_batch_size",
        2,
        "--gradient_accumulation_steps",
        4,
        "--activation_checkpointing",
        out="split",
    )
    subprocess.run(
        two_processes("-m", "wuglab", *flags, "--per_device_train_batch_size", 4, "--output_dir", tmp_path / "two"),
        check=True,
    )
    two = json.loads((tmp_path / "two/results.json").read_text())
    assert two["settings"]["num_processes"] == 2
    assert [row["n"] for row in two["scores"]] == [row["n"] for row in plain["scores"]]
    for other in ("split", "two"):
        torch.testing.assert_close(weights(tmp_path / other), weights(tmp_path / "plain"), atol=2e-5, rtol=0)
        found, expected = (
            [(row["id"], row["predicted"]) for row in predictions(tmp_path / own)] for own in (other, "plain")
        )
        assert found == expected and len(found) == 3 * 5


def test_files_keep_the_source_language_and_can_be_scored_as_validation(wuglab, encoder, tmp_path):
    english, other = (
        shutil.copy(Path(task_sample("ner"), own, "test.jsonl"), tmp_path / f"dev-{own}.jsonl") for own in ("en", "qaa")
    )
    files = ["--train_file", english, "--validation_file", english, other, "--eval_split", "validation"]
    results = wuglab("ner", *encoder, *files, "--train_languages", "en", "--max_steps", 1)
    levels = {row["set"]: row["level"] for row in results["scores"] if row["metric"] == "recall"}
    assert levels == {"dev-en": "source", "dev-qaa": "target", "all": "overall", "targets": "overall"}


def test_resuming_is_exact(wuglab, refusal, encoder, tmp_path):
    flags = ["ner", "--sample", *encoder, "--max_steps", 9, "--eval_steps", 3, "--weight_decay", 0.1]
    flags += ["--learning_rate", 1e-2, "--save_total_limit", 0, "--load_best_model_at_end", "false", "--save_steps", 3]
    whole, expected = wuglab(*flags), {name: own.clone() for name, own in weights(tmp_path / "out").items()}
    for step in (6, 9):
        shutil.rmtree(tmp_path / f"out/checkpoint-{step}")
    assert "cannot resume" in refusal(*flags, "--resume_from_checkpoint", "--fast_path", "false")
    assert wuglab(*flags, "--resume_from_checkpoint")["scores"] == whole["scores"]
    torch.testing.assert_close(weights(tmp_path / "out"), expected, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ner", "--eval_languages", "en", "fr"], "has no test data for fr. It has en qaa qab"),
        (["ner", "--train_languages", "qaa"], "has no train data for qaa"),
        (["ner", "--do_train", "false"], "is no tagger"),
        (["ner", "--label_map", "PERR=O"], "Did you mean PER?"),
        (["ner", "--metric_for_best_model", "accuracy"], "must be one of f1"),
        (["ner", "--eval_steps", 2, "--save_steps", 3], "could go unsaved"),
        (["slots", "--joint"], "line 1: has no intent"),
        (["wic"], "line 1: has no text as sentence1"),
    ],
)
def test_refusals(refusal, encoder, tmp_path, arguments, message):
    assert message in refusal(*arguments, *encoder, "--dataset_name", task_sample("ner"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_runs_and_has_its_launcher(wuglab, encoder, recipe):
    launcher = (ROOT / f"finetuning/run_{recipe}.sh").read_text()
    command = launcher.split("--command ")[1].split()[0]
    results = wuglab(command, "--config", recipe, "--sample", *encoder, "--max_steps", 1)
    assert f"recipes/{recipe}.yaml" in launcher and results["settings"]["max_seq_length"] == 128
    assert bool(values(results, "intent_accuracy", "test")) == (recipe in ("mtop_joint", "matis_joint", "massive"))


def test_a_launcher_takes_overrides_and_leads_to_a_table_a_test_and_a_report(wuglab, encoder, tmp_path, monkeypatch):
    flags = [*encoder, "--dataset_name", task_sample("ner"), "--eval_languages", "en", "qaa", *LEARN, "--max_steps=15"]
    command = ["bash", ROOT / "finetuning/run_wikiann.sh", *flags, "--seeds", 1, 2, "--parallel_runs", 2]
    table = subprocess.check_output(list(map(str, command)), cwd=tmp_path, text=True)
    sweep = tmp_path / "outputs/wikiann"
    one, other = (final(json.loads(path.read_text()), "f1", "qaa") for path in sweep.glob("runs/*/*/results.json"))
    cell = f"{50 * (one + other):.1f} ± {50 * abs(one - other):.1f}"
    assert [line.split("  ")[0] for line in table.splitlines() if line.endswith(cell)][:2] == [
        "qaa",
        "mean without source",
    ]

    single = wuglab("ner", *flags, "--max_steps", 2, out="single")
    difference = wuglab("compare", "--runs", tmp_path / "single", sweep, out="compared")
    assert final(difference, "f1_difference", "qaa") == pytest.approx((one + other) / 2 - final(single, "f1", "qaa"))
    wuglab("report", "--runs", sweep, tmp_path / "single", tmp_path / "compared", out="report")
    page = (tmp_path / "report/report.html").read_text()
    assert all(text in page for text in (cell, "transfer gap", "subwords per word", "unknown rate"))


@pytest.mark.parametrize("task", ["ner", "slots", "wic"])
def test_converted_data_gives_the_same_run(wuglab, encoder, tmp_path, task):
    assert wuglab("convert", "--dataset_name", task_sample(task), out="data")["settings"]["task"] == task
    names = (task_sample(task), tmp_path / "data")
    runs = [
        wuglab(task, *encoder, "--dataset_name", name, "--max_steps", 2, out=f"run{n}") for n, name in enumerate(names)
    ]
    assert runs[0]["scores"] == runs[1]["scores"] and predictions(tmp_path / "run0") == predictions(tmp_path / "run1")
    loaded = datasets.load_dataset(str(tmp_path / "data"), "qaa", cache_dir=str(tmp_path / "cache"))
    assert {split: len(rows) for split, rows in loaded.items()} == {"validation": 40, "test": 60}
    if task == "ner":
        first = json.loads(Path(names[0], "qaa/test.jsonl").read_text().splitlines()[0])
        assert loaded["test"].features["ner_tags"].feature.int2str(loaded["test"][0]["ner_tags"]) == first["ner_tags"]


def test_pairs_and_text_convert_too(wuglab, refusal, saved, corpus, tmp_path):
    suite = write(tmp_path / "suite/order-verb.txt", "runs dog\ndog runs\n")
    wuglab("convert", "--dataset_name", suite.parent, "--suite_format", "zorro", out="pairs")
    model = ["--model_name_or_path", saved["masked"]]
    wuglab("minimal-pairs", *model, "--suite", tmp_path / "pairs", "--suite_format", "table")
    assert [(row["set"], row["good"]) for row in predictions(tmp_path / "out")] == [("order-verb", "dog runs")]

    assert "--task lm" in refusal("convert", "--test_file", corpus, out="text")
    text = ["convert", "--task", "lm", "--languages", "en", "--overwrite_output_dir", "--test_file"]
    wuglab(*text, corpus, out="text")
    assert "line 2" in refusal(*text, write(tmp_path / "bad.txt", b"fine\ncaf\xe9\n"), out="text")
    sources = (["--test_file", corpus], ["--dataset_name", tmp_path / "text", "--dataset_config_name", "en"])
    one, other = (wuglab("lm", *model, *flags, out=f"lm{n}")["scores"] for n, flags in enumerate(sources))
    assert one == other
