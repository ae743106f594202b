"""Run by test_hub.py, with the clients pointed at the loopback server."""

import json
import re
import sys
from urllib.parse import urlsplit

import datasets
import huggingface_hub
import pytest
from helpers import TINY, predictions, write
from huggingface_hub import ModelCard
from loopback import READ_TOKEN, TOKEN, Hub, Repo
from transformers import AutoModelForMaskedLM

from wuglab import Scorer, StructuralProbe, cli
from wuglab.data.synthetic import sample
from wuglab.data.synthetic_trees import treebank_sample
from wuglab.data.tasks.synthetic import task_sample

ENDPOINT = urlsplit(huggingface_hub.constants.ENDPOINT)
assert ENDPOINT.hostname == "127.0.0.1", "Nothing may be uploaded anywhere else."
datasets.config.USE_PARQUET_EXPORT = False  # It would ask another host.
PROBE = ["--num_train_epochs", 1, "--max_train_samples", 20, "--max_eval_samples", 5, "--ranks", 4]


@pytest.fixture(scope="module", autouse=True)
def hub():
    with Hub(ENDPOINT.port) as server:
        yield server
        server.shutdown()


@pytest.fixture
def push(monkeypatch, tmp_path):
    def run(folder, name, *flags):
        monkeypatch.setattr(
            sys, "argv", ["wuglab", "push", "--folder", str(tmp_path / folder), "--repo_id", name, *flags]
        )
        cli.main()

    return run


@pytest.fixture
def refused(push, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            push(*arguments)
        assert stop.value.code == 2
        return capsys.readouterr().err.splitlines()[-1]

    return run


def published(hub, kind, name, tmp_path):
    """The files of a default push, once its card's snippet has run."""
    repo = hub.repos[kind, f"wug/{name}"]
    files = repo.at()[1]
    assert repo.private
    assert not [own for own in files if re.search(r"checkpoint|predictions|training_args|optimizer|\.wuglab", own)]
    for content in files.values():
        assert not [secret for secret in (TOKEN, str(tmp_path.parent.parent), sys.prefix) if secret.encode() in content]
    exec(re.search("```python\n(.*?)```", files["README.md"].decode(), re.DOTALL)[1])
    return files


@pytest.mark.parametrize("name", ["wikiann", "magpie", "ud", "childes", "entitycs", "pairs", "wic"])
def test_a_dataset_comes_back_and_its_command_runs(wuglab, push, hub, saved, tmp_path, name):
    model, step = ["--model_name_or_path", saved["masked"]], ["--max_steps", 1]
    make, language, use = {
        "wikiann": (["convert", "--dataset_name", task_sample("ner")], "qaa", ["ner", *model, *step]),
        "magpie": (["convert", "--sample", "--task", "idioms"], "en", ["idioms", *model, *step]),
        "ud": (["convert", "--dataset_name", treebank_sample()], "en", ["structural-probe", *model, *PROBE]),
        "childes": (["childes", "--sample", "--languages", "eng"], "eng", ["lm", *TINY, *step]),
        "entitycs": (
            ["entitycs", "--sample"],
            "de",
            ["lm", *TINY, *step, "--span_unit", "whole", "--train_languages", "en", "de"],
        ),
        "pairs": (
            ["convert", "--dataset_name", sample().suite, "--suite_format", "zorro"],
            "en",
            ["minimal-pairs", *model, "--max_pairs", 1],
        ),
        "wic": (["convert", "--sample", "--task", "wic"], "qab", ["wic", *model, *step]),
    }[name]
    wuglab(*make)
    push("out", name)
    files, repo_id = published(hub, "dataset", name, tmp_path), f"wug/{name}"
    local = datasets.load_dataset(str(tmp_path / "out"), language, cache_dir=tmp_path / "local")
    fetched, streamed = (
        datasets.load_dataset(repo_id, language, cache_dir=tmp_path / "fresh", streaming=own) for own in (False, True)
    )
    assert local.keys() == fetched.keys()
    for split, rows in local.items():
        assert len(rows) and list(rows) == list(fetched[split]) == list(streamed[split])
    if name == "entitycs":
        assert list(datasets.load_dataset(repo_id, data_dir="data/de", split="train")) == list(local["train"])
    assert (b"MacWhinney" in files["README.md"] and b"license: cc-by-nc-sa-3.0" in files["README.md"]) == (
        name == "childes"
    )

    repo = hub.repos["dataset", repo_id]
    first = repo.branches["main"]
    here = wuglab(*use, "--dataset_name", tmp_path / "out", out="here")
    assert wuglab(*use, "--dataset_name", repo_id, out="latest")["revisions"] == {repo_id: first}
    repo.commit("main", {})
    there = wuglab(*use, "--dataset_name", repo_id, "--dataset_revision", first, out="pinned")
    assert there["scores"] == here["scores"] and there["revisions"] == {repo_id: first}
    if use[0] == "lm":
        assert wuglab(*use, "--dataset_name", repo_id, "--dataset_revision", first, "--streaming", out="stream")[
            "revisions"
        ]


@pytest.mark.parametrize("command", ["ner", "slots", "wic", "idioms"])
def test_a_task_model_comes_back(wuglab, hub, saved, tmp_path, command):
    flags = [
        "--max_steps",
        2,
        "--save_steps",
        1,
        "--push_to_hub",
        "--hub_model_id",
        f"wug/{command}",
        "--hub_token",
        TOKEN,
    ]
    wuglab(command, "--dataset_name", task_sample(command), "--model_name_or_path", saved["masked"], *flags)
    assert list(tmp_path.glob("out/checkpoint-*"))
    card = ModelCard(published(hub, "model", command, tmp_path)["README.md"].decode())
    assert card.data.language == ["en"] and {"f1", "accuracy"} & {own.metric_type for own in card.data.eval_results}
    again = wuglab(command, "--sample", "--model_name_or_path", f"wug/{command}", "--do_train", "false", out="again")
    here = wuglab(command, "--sample", "--model_name_or_path", tmp_path / "out", "--do_train", "false", out="here")
    assert predictions(tmp_path / "again") == predictions(tmp_path / "here") and again["scores"] == here["scores"]
    assert again["revisions"] == {f"wug/{command}": hub.repos["model", f"wug/{command}"].branches["main"]}


def test_a_language_model_its_milestones_a_probe_and_a_report_come_back(wuglab, push, refused, hub, corpus, tmp_path):
    wuglab("lm", "--train_file", corpus, *TINY, "--max_steps", 5, "--milestone_words", 100, out="lm")
    push("lm", "lm", "--branches")
    published(hub, "model", "lm", tmp_path)
    texts = ["the dog runs ."]
    assert Scorer("wug/lm").sequence_score(texts) == Scorer(tmp_path / "lm").sequence_score(texts)
    assert Scorer("wug/lm", revision="chck_100").sequence_score(texts) == Scorer(
        tmp_path / "lm/milestones/100"
    ).sequence_score(texts)
    assert type(AutoModelForMaskedLM.from_pretrained("wug/lm")).__name__ == "RobertaForMaskedLM"

    wuglab(
        "structural-probe", "--sample", "--model_name_or_path", tmp_path / "lm", *PROBE, "--layers", 1, 2, out="probe"
    )
    push("probe", "probe", "--base_model", "wug/lm")
    assert b"base_model: wug/lm" in published(hub, "model", "probe", tmp_path)["README.md"]
    for folder in (tmp_path / "probe/probes").iterdir():
        there, here = (StructuralProbe(own).parse(texts)[0] for own in (f"wug/probe/probes/{folder.name}", folder))
        assert (there.distances == here.distances).all()
    push("probe", "alone")
    assert not [name for name, own in hub.repos["model", "wug/alone"].at()[1].items() if str(tmp_path).encode() in own]

    wuglab("report", "--runs", tmp_path / "lm", tmp_path / "probe", out="report")
    assert "--examples 0" in refused("report", "report")
    wuglab("report", "--runs", tmp_path / "lm", tmp_path / "probe", "--examples", 0, "--push_to_hub", out="page")
    assert {"index.html", "tables/runs.csv"} <= published(hub, "space", "page", tmp_path).keys()
    wuglab("tokenizer", "--train_file", corpus, "--vocab_size", 300, "--push_to_hub", out="tokenizer")
    published(hub, "model", "tokenizer", tmp_path)
    assert "holds the output of `wuglab lm`" in refused("tokenizer", "lm")
    branch = hub.repos["model", "wug/lm"].at("chck_100")[1]
    assert "results.json" not in branch and b"An earlier state" in branch["README.md"]
    wuglab("facts", "--sample", "--model_name_or_path", "wug/lm", "--max_tokens", 1, "--push_to_hub", out="facts")
    assert published(hub, "dataset", "facts", tmp_path).keys() == {"README.md", "results.json"}


def test_failures_are_clear_lose_nothing_and_the_push_goes_on(
    wuglab, push, refused, refusal, hub, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # Between the client's own retries.
    wuglab("convert", "--sample", "--task", "slots")

    def local():
        return {path: path.read_bytes() for path in tmp_path.glob("out/**/*.*")}

    before = local()
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        assert "no token" in refused("out", "slots") and "no token" in refusal("lm", "--push_to_hub", out="never")
        push("out", "slots", "--dry_run")
        assert "data/qaa/test.parquet" in capsys.readouterr().out
    assert "may only read" in refused("out", "slots", "--hub_token", READ_TOKEN)
    assert "401" in refused("out", "slots", "--hub_token", "hf_other") and "writes for wug" in refused(
        "out", "other/slots"
    )
    assert ("dataset", "wug/slots") not in hub.repos and not (tmp_path / "never").exists()

    hub.uploaded, hub.uploads_left = [], 3
    assert "broke off" in refused("out", "slots") and hub.repos["dataset", "wug/slots"].at()[1] == {}
    hub.uploads_left, hub.refuses = None, True
    assert "403 (Storage limit reached)" in refused("out", "slots")
    hub.refuses = False
    push("out", "slots")
    assert len(hub.uploaded) == len(set(hub.uploaded)) == 7 and local() == before

    wuglab("convert", "--sample", "--task", "slots", "--languages", "qab", "--overwrite_output_dir")
    push("out", "slots")
    assert not [name for name in hub.repos["dataset", "wug/slots"].at()[1] if "qaa" in name]
    hub.repos["dataset", "wug/open"] = Repo(private=False)
    assert "is public" in refused("out", "open")


def test_multiatis_is_refused_under_any_name(wuglab, refused, tmp_path):
    table = write(
        tmp_path / "flights.tsv", "id\tutterance\tslot_labels\tintent\n1\tto new oslo\tO B-city I-city\tfly\n"
    )
    wuglab("convert", "--train_file", table, "--languages", "en")
    wuglab("convert", "--dataset_name", tmp_path / "out", out="again")
    assert all("forbids sharing" in refused(folder, "flights") for folder in ("out", "again"))
    assert json.loads((tmp_path / "again/results.json").read_text())["sources"] == ["multiatis"]
