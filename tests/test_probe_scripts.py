import csv
import json
import math
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
import yaml
from helpers import ROOT, conllu, predictions, tiny_model, two_processes, values, write
from playwright.sync_api import expect, sync_playwright
from safetensors.torch import load_file
from transformers import AutoModel

from wuglab import StructuralProbe
from wuglab.data.corpora import CorpusReader
from wuglab.data.synthetic_trees import treebank_sample
from wuglab.engine.loading import Checkpoint
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer

QUICK = ["--num_train_epochs", 2, "--max_train_samples", 30, "--max_eval_samples", 6, "--ranks", 4]
FAMILIES = sorted(
    path.stem for path in (ROOT / "probing/recipes").glob("*.yaml") if path.stem not in ("syntax_map", "xfactr")
)


def sentences(language, split):
    blocks = Path(treebank_sample(), language, f"{split}.conllu").read_text().strip().split("\n\n")
    return [[line.split("\t")[1] for line in block.split("\n")] for block in blocks]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    text = write(folder / "text.txt", "\n".join(map(" ".join, sentences("en", "train"))))
    tokenizer = train_tokenizer(
        Sentences(CorpusReader().files([text]), SentenceRules()), TokenizerSettings(vocab_size=600), False
    )
    tiny_model("bert", tokenizer, hidden_size=64, initializer_range=0.05).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return ["--model_name_or_path", folder]


def one(results, metric, split="test", **keys):
    (value,) = values(results, metric, split, **{"set": "en"} | keys)
    return value


def test_a_probe_learns_saves_and_parses(wuglab, model, tmp_path):
    flags = ["structural-probe", "--sample", *model, "--task", "labelled", "--learning_rate", 0.02, "--ranks", 32]
    results = wuglab(*flags, "--reports", "tikz", "matrices", "words")
    untrained = wuglab(*flags, "--learning_rate", 0, "--num_train_epochs", 1, out="untrained")
    assert one(results, "uuas") > one(untrained, "uuas") + 0.15 and one(results, "uas") >= one(results, "las") > 0.3
    assert "sentences_encoded" not in untrained["counts"]
    items = [item for item in predictions(tmp_path / "out") if item["split"] == "test"]
    (row,) = [row for row in results["scores"] if (row["metric"], row["split"], row["set"]) == ("uuas", "test", "en")]
    assert (row["n"], row["layer"], row["rank"]) == (sum(len(item["tokens"]) - 2 for item in items), 1, 32)

    parses = StructuralProbe(tmp_path / "out").parse([item["tokens"] for item in items])
    assert [(own.heads, own.labels) for own in parses] == [(item["heads"], item["relations"]) for item in items]
    assert all(
        own.heads.count(0) == own.labels.count("root") == 1 and len(own.edges) == len(own.words) - 1 for own in parses
    )
    again = wuglab(
        "structural-probe", "--sample", "--probe_name_or_path", tmp_path / "out", "--eval_languages", "en", out="again"
    )
    assert again["scores"] == results["scores"]

    folder = tmp_path / "out/reports/en_layer-1_rank-32/en-test"
    assert (folder / "trees.tikz").read_text().count(r"\begin{dependency}") == 20
    matrix = json.loads((folder / "matrices.jsonl").read_text().splitlines()[0])["predicted"]
    assert np.allclose(matrix, parses[0].distances, atol=1e-3)
    with h5py.File(folder / "words.hdf5") as file:
        roots = [row["is_root"] == "True" for row in csv.DictReader((folder / "words.csv").read_text().splitlines())]
        assert np.isnan(file["diffs"][:, 0]).tolist() == roots and file["projections"].shape == (len(roots), 32)


def test_a_converted_treebank_gives_the_same_run(wuglab, model, tmp_path):
    folder = shutil.copytree(treebank_sample(), tmp_path / "ud")
    with (folder / "en/test.conllu").open("a") as file:
        file.write(conllu("1-2 du _", "1 de 3", "2 le 3", "3 chat 0"))
    wuglab("convert", "--dataset_name", folder, out="data")
    flags = ["label-probe", *model, *QUICK[:2], "--label", "role", "--merge_multiword_tokens", "--dataset_name"]
    assert wuglab(*flags, folder, out="files")["scores"] == wuglab(*flags, tmp_path / "data")["scores"]
    assert predictions(tmp_path / "out")[-1]["tokens"] == ["du", "chat"]


def test_a_saved_probe_keeps_its_settings_and_selection_stays_at_home(wuglab, refusal, model, tmp_path):
    french = write(tmp_path / "fr/train.conllu", conllu("1-2 du _", "1 de 3", "2 le 3", "3 chat 0") * 10)
    german = write(tmp_path / "de/dev.conllu", conllu("1 a 0", "2 b 1"))
    files = ["--train_file", french, "--validation_file", german, "--test_file", french]
    results = wuglab("structural-probe", *model, *QUICK, *files, "--merge_multiword_tokens")
    assert results["counts"]["train_sentences_held_out"] == 1
    saved = ["structural-probe", "--probe_name_or_path", tmp_path / "out", "--test_file", french]
    wuglab(*saved, out="again")
    assert predictions(tmp_path / "again")[0]["tokens"] == ["du", "chat"]
    assert "reads layer 1" in refusal(*saved, "--layers", 2, out="no")
    assert "--baseline" in refusal(*saved, "--baseline", "random", out="no")
    assert "the same languages" in refusal("structural-probe", *model, *files, "--sources", "own", out="no")


def test_the_cache_follows_the_weights(wuglab, model, tmp_path):
    folder = shutil.copytree(model[1], tmp_path / "model")
    flags = ["structural-probe", "--sample", *QUICK, "--model_name_or_path", folder, "--overwrite_output_dir"]
    wuglab(*flags, "--layers", 0)
    encoder = AutoModel.from_pretrained(model[1])
    encoder.embeddings.LayerNorm.bias.data += 1
    encoder.save_pretrained(folder)
    assert wuglab(*flags, "--layers", 0, 2)["counts"]["sentences_encoded"] == 42


@pytest.mark.parametrize(
    "flags",
    [["--task", "depth"], ["--psd", "false"], *(["--baseline", own] for own in ("random", "decay", "projection"))],
)
def test_other_probes_and_baselines_reload(wuglab, model, tmp_path, flags):
    inputs = ["structural-probe", "--sample", "--eval_languages", "en", *QUICK, "--max_eval_samples", 1]
    results = wuglab(*inputs, *model, *flags, *["--reports", "images"] * (flags[0] != "--baseline"))
    assert (
        wuglab(*inputs, "--probe_name_or_path", tmp_path / "out", "--seed", 1, out="again")["scores"]
        == results["scores"]
    )
    assert {row.get("method") for row in results["scores"]} == {flags[1] if flags[0] == "--baseline" else None}
    assert len(list(tmp_path.glob("out/reports/*/*/*.png"))) == 2 * (flags[0] != "--baseline")


@pytest.mark.parametrize("recipe", FAMILIES)
def test_every_family_runs(wuglab, model, recipe):
    flags = ["--layers", 1, "--wordpiece_alone", "false", "--relation_layer", 2]
    results = wuglab(
        "structural-probe",
        "--config",
        recipe,
        "--sample",
        "--train_languages",
        "en",
        "qaa",
        "qab",
        *model,
        *QUICK,
        *flags,
    )
    pairs = {
        (row["source"], row["set"]) for row in results["scores"] if row["metric"] == "uuas" and row["set"] != "all"
    }
    languages = ("en", "qaa", "qab")
    expected = {
        "own": {(own, own) for own in languages},
        "each": {(own, other) for own in languages for other in languages},
        "others": {(f"not-{own}", own) for own in languages},
        "joined": {("en+qaa+qab", own) for own in (*languages, "pooled")},
    }
    assert pairs == expected[results["settings"]["sources"]]
    assert all(angle > 60 for angle in values(results, "subspace_angle"))  # Hardly trained, they share nothing.
    assert len(values(results, "subspace_angle")) == 6 * (results["settings"]["sources"] in ("own", "each"))


def test_a_target_language_never_chooses_the_probe(wuglab, model, tmp_path):
    flags = ["structural-probe", "--sample", *model, *QUICK, "--train_languages", "en", "qaa"]
    wuglab(*flags, "--sources", "others", "--eval_languages", "qaa")
    wuglab(*flags, "--train_languages", "en", "--eval_languages", "qab", out="alone")
    torch.testing.assert_close(
        *(load_file(next(tmp_path.glob(f"{own}/probes/*/*.safetensors"))) for own in ("out", "alone")), atol=0, rtol=0
    )
    files = [Path(treebank_sample(), own, "dev.conllu") for own in ("en", "qab")]
    target = shutil.copy(files[1], tmp_path / "de_gsd-ud-dev.conllu")
    for name, given in (("both", [files[0], target]), ("target", [target])):
        wuglab(*flags, "--train_languages", "en", "--validation_file", *given, out=name)
    chosen = [next(tmp_path.glob(f"{own}/probes/*/*.safetensors")).read_bytes() for own in ("alone", "both", "target")]
    assert len(set(chosen)) == 1
    counts = wuglab(*flags, "--train_split", "validation", out="dev")["counts"]
    assert counts["train_sentences_held_out"] == 6 and "validation_sentences" not in counts


def test_two_processes_and_the_report(wuglab, model, tmp_path):
    flags = ["structural-probe", "--sample", *model, *QUICK, "--layers", 1, 2, "--ranks", 2, 4, "--num_threads", 1]
    flags += ["--train_languages", "en", "qaa", "--sources", "each", "--max_eval_samples", 12]
    subprocess.run(two_processes("-m", "wuglab", *flags, "--output_dir", tmp_path / "two"), check=True)
    assert wuglab(*flags)["scores"] == json.loads((tmp_path / "two/results.json").read_text())["scores"]
    wuglab("label-probe", "--sample", *model, *QUICK, "--layers", 0, 1, out="labels")
    wuglab("report", "--runs", tmp_path / "out", tmp_path / "labels", out="report")
    page = (tmp_path / "report/report.html").read_text()
    titles = (
        "uuas (%) by layer",
        "uuas (%) by rank",
        "across languages",
        "subspace angle",
        "predicted trees",
        "confusions on en",
    )
    assert [title for title in titles if title not in page] == []
    compared = wuglab("compare", "--runs", tmp_path / "out", tmp_path / "two", out="compared")["scores"]
    assert {(row["metric"], row["value"]) for row in compared} == {("uuas_difference", 0)}


def test_a_label_probe_with_its_control_and_code(wuglab, refusal, model, tmp_path):
    flags = [
        "label-probe",
        "--sample",
        *model,
        "--learning_rate",
        0.01,
        "--layers",
        0,
        "--ranks",
        8,
        "--num_train_epochs",
        6,
    ]
    results = wuglab(*flags, "--mdl", "--reports", "confusions", "words")
    assert one(results, "accuracy") > 0.9 > one(results, "majority_baseline")
    assert one(results, "selectivity") == pytest.approx(one(results, "accuracy") - one(results, "control_accuracy"))
    words = sum(map(len, sentences("en", "train")))
    bits, compression = (one(results, name, "train", set="all") for name in ("codelength", "compression"))
    assert compression > 3 and bits * compression == pytest.approx(words * math.log2(7))
    assert sum(values(results, "confusion", "test")) == sum(map(len, sentences("en", "test")))
    for row in csv.DictReader(next(tmp_path.glob("out/reports/*/en-test/confusions.csv")).read_text().splitlines()):
        assert row["sentence"].split()[int(row["index"])] == row["word"]
    item = predictions(tmp_path / "out")[0]
    assert StructuralProbe(tmp_path / "out").parse(" ".join(item["tokens"]))[0].labels == item["predicted"]
    roles = wuglab(*flags, "--label", "role", "--control_task", "false", out="roles")
    assert sum(values(roles, "confusion", "test")) == 30 and one(roles, "accuracy") > 0.9
    assert "has the label Tense" in refusal(*flags, "--label", "Tense", out="none")


@pytest.mark.parametrize("elmo", [False, True])
def test_the_originals_experiment_vectors_and_probe(wuglab, refusal, model, tmp_path, elmo):
    own = Checkpoint(str(model[1]))
    encoder, tokenizer = own.encoder(), own.tokenizer()
    for split in ("train", "dev"):
        with h5py.File(tmp_path / f"{split}.hdf5", "w") as file:
            for language in ("en", "qaa"):
                for number, words in enumerate(sentences(language, split)):
                    encoding = tokenizer(" ".join(words), return_tensors="pt")
                    states = torch.cat(encoder(**encoding, output_hidden_states=True).hidden_states[1:]).detach()
                    means = [
                        part.mean(1)
                        for part in states[:, 1:-1].split([len(tokenizer.tokenize(word)) for word in words], 1)
                    ]
                    file[f"{language}-{number}"] = torch.stack(means, 1) if elmo else states
            if elmo:
                file["sentence_to_index"] = "{}"
    experiment = {
        "dataset": {
            "corpus": {
                "root": treebank_sample(),
                "train_path": "train.conllu",
                "dev_path": "dev.conllu",
                "test_path": "test.conllu",
            },
            "embeddings": {
                "type": "token",
                "root": str(tmp_path),
                "train_path": "train.hdf5",
                "dev_path": "dev.hdf5",
                "test_path": "no.hdf5",
            },
            "keys": {"train": ["en"], "dev": ["qaa"], "test": ["qaa"]},
            "batch_size": 20,
        },
        "model": {
            "hidden_dim": 64,
            "model_type": "ELMo-disk" if elmo else "BERT-disk",
            "model_layer": 1,
            "multilingual": True,
        },
        "probe": {
            "task_signature": "word_pair",
            "task_name": "parse-distance",
            "maximum_rank": 4,
            "psd_parameters": True,
        },
        "probe_training": {"epochs": 2, "loss": "L1"},
        "reporting": {"root": "results", "reporting_methods": ["spearmanr", "uuas"]},
    }
    flags = ["structural-probe", "--config", write(tmp_path / "theirs.yaml", yaml.safe_dump(experiment))]
    flags += [] if elmo else [*model, "--wordpiece_alone", "false"]
    stored = wuglab(*flags)
    ours = [
        "structural-probe",
        "--sample",
        *model,
        "--layers",
        2,
        "--eval_languages",
        "qaa",
        "--eval_splits",
        "validation",
    ]
    direct = wuglab(*ours, "--ranks", 4, "--num_train_epochs", 2, "--rescale_vectors", "false", out="direct")
    torch.save(load_file(next(tmp_path.glob("out/probes/*/*.safetensors"))), tmp_path / "predictor.params")
    given = wuglab(*ours, "--probe_name_or_path", tmp_path / "predictor.params", out="given")
    found = [one(results, "dspr", "validation", set="qaa") for results in (stored, direct, given)]
    assert found[:2] == pytest.approx(found[1:], abs=1e-3) and list(
        tmp_path.glob("out/reports/*/qaa-validation/trees.tikz")
    )
    with h5py.File(tmp_path / "dev.hdf5", "a") as file:
        del file["qaa-29"]
    assert "has 29 sentences of qaa, whose treebank has 30" in refusal(*flags, out="short")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_map_in_a_browser(wuglab, model, tmp_path):
    odd = write(tmp_path / "odd.conllu", conllu("1 </script><b>x 2", "2 10~000 0", "3 =SUM(1) 2") * 8)
    tested = ["--test_file", Path(treebank_sample(), "en/test.conllu"), odd]
    points = wuglab("syntax-map", "--sample", *model, *QUICK, *tested, "--projections", "pca", "tsne")["counts"][
        "points"
    ]
    assert (tmp_path / "out/points/tsne.tsv").read_text().count("\n") == points + 1
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        page, problems = browser.new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto((tmp_path / "out/map.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("#count")).to_have_text(f"{points} of {points} dependencies")
        assert not page.locator(".no-webgl").count()
        page.uncheck("#languages input[value=test]")
        page.fill("#search", "=sum(1)")
        expect(page.locator("#count")).to_have_text(f"6 of {points} dependencies")

        x, y = page.evaluate(
            """() => { const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
            return [box.x + xaxis.l2p(plot.data[0].x[0]), box.y + yaxis.l2p(plot.data[0].y[0])]; }"""
        )
        page.mouse.move(x, y, steps=3)
        expect(page.locator("#hover mark")).to_have_text(["10 000", "=SUM(1)"])
        page.mouse.click(x, y)
        expect(page.locator("#pins li")).to_contain_text("</script><b>x 10 000")
        with page.expect_download() as download:
            page.click("#pinned")
        assert '"\'=SUM(1)"' in Path(download.value.path()).read_text()
        with page.expect_download() as download:
            page.click("#png")
        assert Path(download.value.path()).read_bytes().startswith(b"\x89PNG")

        width = "plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
        before = page.evaluate(width)
        page.mouse.move(x, y)
        page.mouse.wheel(0, -300)
        page.wait_for_function(f"{width} < {before}")
        page.select_option("#layout", "tsne")
        page.click("[data-none=relations]")
        expect(page.locator("#count")).to_have_text(f"0 of {points} dependencies")
        assert not problems
