"""Pushes, downloads and several machines, all on 127.0.0.1."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from helpers import ROOT, TINY, free_port, predictions, two_processes, values, write
from loopback import TOKEN, Hub

from wuglab.data.downloads import DOWNLOADS
from wuglab.data.provenance import publishers_of
from wuglab.data.tasks.synthetic import task_sample
from wuglab.hub.contents import contents_of
from wuglab.results.paths import shortened


def test_round_trips_through_the_hub(tmp_path):
    """The clients read their endpoint when they are imported, so these cases need a process of their own."""
    settings = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_TOKEN": TOKEN, "HF_HOME": str(tmp_path / "home")}
    settings |= {"HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    environment = {
        name: own for name, own in os.environ.items() if not name.upper().endswith("_PROXY") and "HF_" not in name
    }
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "--show-capture=no",
        ROOT / "tests/hub_cases.py",
        "--basetemp",
        tmp_path / "cases",
    ]
    done = subprocess.run(command, env=environment | settings, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-20_000:]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("/home/My Data/a.txt", "a.txt"),
        ("org/model", "org/model"),
        ("en=/a/b/c", "en=c"),
        ("bertscore:/a/b", "bertscore:b"),
        ("https://a.org/b/c", "https://a.org/b/c"),
    ],
)
def test_only_the_end_of_a_path_is_shown(value, shown):
    assert shortened({"key": [value]}) == {"key": [shown]}


def test_a_name_that_merely_holds_a_publishers_is_not_credited():
    assert publishers_of(["acme/massive_emails.tsv", "childes_project/a.txt", "gratis/a"]) == set()
    assert publishers_of(["a/MultiATIS++/data", "AmazonScience/massive", "xSID-0.7"]) == {
        "multiatis",
        "massive",
        "xsid",
    }


def test_no_setting_keeps_a_folders_name(tmp_path):
    settings = {
        "a": ["train=/home/jane doe/acme/v.h5"],
        "b": "bertscore:acme/m",
        "c": "runs/lr=3/acme/m",
        "stages": "acme",
    }
    write(tmp_path / "results.json", json.dumps({"format": 1, "command": "sweep", "scores": [], "settings": settings}))
    assert not [own for own in contents_of(tmp_path, "a/b").files.values() if b"acme" in own or b"jane" in own]


def archive(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"repository-commit/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def test_a_download_is_laid_out_and_goes_on_after_a_break(wuglab, refusal, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    records = "".join(json.dumps({"split": split}) + "\n" for split in ("training", "test", "training"))
    contents = {
        "zorro": {"sentences/babyberta/a-b.txt": "bad\ngood\n", "data/vocab_words/babyberta.csv": "x", "setup.py": "x"},
        "magpie": {"MAGPIE_filtered_split_typebased.jsonl": records},
        "xfactr": {
            "data/TREx_prompts.csv": "x",
            "data/mTRExf_unicode_escape.txt": "version https://git-lfs.github.com",
        },
        "ud/de": {f"de_gsd-ud-{split}.conllu": os.urandom(30_000).hex() for split in ("dev", "test")},
    }
    with Hub() as server:
        urls = {own.folder: f"{own.repository}/archive/{own.commit}.tar.gz" for own in DOWNLOADS}
        server.archives = {urls[name]: archive(files) for name, files in contents.items()}
        flags, whole = ["download", "--base_url", server.url, "--datasets", *contents], server.archives[urls["ud/de"]]
        for size in (0, 500, len(whole) // 2, len(whole) - 300):
            server.archives[urls["ud/de"]] = whole[:size]
            assert "not fetched whole" in refusal(*flags) and not (tmp_path / "out/ud").exists()
        server.archives = {urls["ud/de"]: whole}
        assert wuglab(*flags)["counts"]["present_already"] == 3 and "CC BY-SA 4.0" in capsys.readouterr().out
        server.shutdown()
    found = {
        path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.glob("out/*/**/*.*") if path.stem != "SOURCE"
    }
    magpie = (f"magpie/typebased_{split}.jsonl" for split in ("train", "dev", "test"))
    assert found == {
        *magpie,
        *"zorro/zorro/a-b.txt zorro/word_frequencies.csv xfactr/TREx_prompts.csv".split(),
        "ud/de/dev.conllu",
        "ud/de/test.conllu",
    }
    assert (tmp_path / "out/magpie/typebased_train.jsonl").read_text().count("\n") == 2


@pytest.mark.parametrize("command", ["lm", "ner"])
def test_two_machines_train_to_the_loss_of_one(wuglab, saved, corpus, tmp_path, command):
    """Through the SLURM example, with a stand-in for srun that starts both launchers here."""
    data = (
        ["--train_file", corpus, *TINY]
        if command == "lm"
        else ["--dataset_name", task_sample("ner"), "--model_name_or_path", saved["masked"]]
    )
    flags = [
        command,
        *data,
        "--dropout",
        0,
        "--max_steps",
        6,
        "--logging_steps",
        1,
        "--use_cpu",
        "--per_device_train_batch_size",
    ]
    srun = 'SLURM_NODEID=0 "$@" & first=$!; SLURM_NODEID=1 "$@" && wait $first'
    for name, text in {"scontrol": "echo 127.0.0.1; echo other", "srun": srun}.items():
        write(tmp_path / "bin" / name, f"#!/bin/sh\n{text}\n").chmod(0o755)
    job = {"SLURM_JOB_NODELIST": "x", "SLURM_NNODES": "2", "SLURM_GPUS_ON_NODE": "1", "PORT": str(free_port())}
    job |= {
        "PATH": f"{tmp_path / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "OMP_WAIT_POLICY": "PASSIVE",
    }
    arguments = map(str, [*flags, 4, "--num_threads", 1, "--output_dir", tmp_path / "two"])
    subprocess.run(
        ["bash", "accelerate_configs/slurm.sh", *arguments], cwd=ROOT, env=os.environ | job, check=True, timeout=300
    )
    one, two = wuglab(*flags, 8), json.loads((tmp_path / "two/results.json").read_text())
    assert two["settings"]["num_processes"] == 2 and len(values(two, "loss")) == 6
    assert values(two, "loss") == pytest.approx(values(one, "loss"), abs=1e-4)


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(own) for key, own in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, abs=1e-3) if isinstance(value, float) else value


def test_every_scoring_command_gives_the_same_on_two_processes(wuglab, saved, tmp_path):
    """With many batches, and with so little that one process has none."""
    model, commands = ["--sample", "--model_name_or_path", saved["masked"]], []
    for name in ("ner", "slots", "wic", "idioms"):
        wuglab(name, *model, "--max_steps", 1, "--do_predict", "false", "--do_eval", "false", out=name)
        commands.append(
            (
                [name, "--sample", "--model_name_or_path", tmp_path / name, "--do_train", "false"],
                ["--max_predict_samples", 1, "--eval_languages", "en"],
            )
        )
    probe = [*model, "--num_train_epochs", 1, "--max_train_samples", 20, "--ranks", 4]
    commands += [
        (["minimal-pairs", *model, "--max_pairs", 5], ["--max_pairs", 1]),
        (["surprisal", *model], ["--test_file", write(tmp_path / "one.txt", "the dog")]),
        (["structural-probe", *probe, "--layers", 1, 2], ["--layers", 1, "--max_eval_samples", 1]),
        (["label-probe", *probe, "--layers", 1, 2], ["--layers", 1, "--max_eval_samples", 1]),
        (["facts", *model, "--languages", "en"], ["--max_facts", 1, "--max_tokens", 1]),
        (["metric-scores", *model, "--factors", "lex"], ["--max_pairs", 1]),
        (["metric-adversarial", *model], ["--max_triples", 1]),
        (["metric-wmt", *model], ["--level", "segment"]),
    ]
    runs = [
        list(map(str, flags)) for usual, few in commands for flags in ([*usual, "--batch_tokens", 200], usual + few)
    ]
    driver = f"""import sys, torch
from wuglab import cli
torch.distributed.destroy_process_group = lambda: None  # One start serves all commands.
for number, flags in enumerate({runs!r}):
    sys.argv = ["wuglab", *flags, "--use_cpu", "--output_dir", f"{tmp_path}/two/{{number}}"]
    cli.main()
"""
    subprocess.run(two_processes(write(tmp_path / "driver.py", driver)), check=True, timeout=600)
    for number, flags in enumerate(runs):
        one, two = (
            wuglab(*flags, out=f"one/{number}"),
            json.loads((tmp_path / f"two/{number}/results.json").read_text()),
        )
        assert two["settings"]["num_processes"] == 2 and two["scores"] == approximately(one["scores"]), flags
        if flags[0] != "metric-wmt":
            assert predictions(tmp_path / f"two/{number}") == approximately(predictions(tmp_path / f"one/{number}")), (
                flags
            )
