import json
import shutil
import statistics
import subprocess
import sys
import time

import psutil
import pytest
import yaml
from helpers import ROOT, TINY, weights

from wuglab.runs.launch import free_gpus

BASELINE = {"command": "minimal-pairs", "settings": {"sample": "true", "methods": ["frequency"]}}
TINY_SETTINGS = {flag[2:]: value for flag, value in zip(TINY[::2], TINY[1::2], strict=True)}


@pytest.fixture
def sweep(tmp_path):
    def write(**description):
        (tmp_path / "sweep.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
        return ["sweep", "--config", tmp_path / "sweep.yaml"]

    return write


def test_a_killed_sweep_resumes_and_repeats_no_finished_run(wuglab, sweep, corpus, tmp_path):
    settings = TINY_SETTINGS | {"train_file": str(corpus), "max_steps": 120, "save_steps": 20, "num_threads": 1}
    command, runs = sweep(command="lm", settings=settings, seeds=[0, 1]), tmp_path / "out/runs/default"
    process = subprocess.Popen([sys.executable, "-m", "wuglab", *command, "--output_dir", tmp_path / "out"])
    while not list(runs.glob("seed-1/checkpoint-*/trainer_state.json")):
        assert process.poll() is None
        time.sleep(0.005)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    while any(child.is_running() and child.status() != "zombie" for child in children):
        time.sleep(0.01)
    assert not (runs / "seed-1/results.json").exists()
    written = (runs / "seed-0/results.json").stat().st_mtime_ns

    results = wuglab(*command)
    assert (runs / "seed-0/results.json").stat().st_mtime_ns == written and results["counts"]["finished_earlier"] == 1
    assert "Resuming from" in (runs / "seed-1.log").read_text()
    alone = wuglab("lm", "--config", runs / "seed-1.yaml", out="alone")
    assert all(weights(runs / "seed-1")[name].equal(own) for name, own in weights(tmp_path / "alone").items())
    first = json.loads((runs / "seed-0/results.json").read_text())
    losses = [[row["value"] for row in own["scores"] if row["metric"] == "loss"][-1] for own in (first, alone)]
    (row,) = (row for row in results["scores"] if row["metric"] == "loss" and row["final"])
    assert (row["value"], row["std"]) == pytest.approx((statistics.mean(losses), statistics.stdev(losses)))
    assert row["high"] - row["value"] == pytest.approx(12.7062 * row["std"] / 2**0.5, rel=1e-4)


def test_a_failure_stops_only_the_runs_that_need_it(wuglab, sweep, corpus, tmp_path, capsys):
    stages = {
        "words": {"command": "tokenizer", "settings": {"train_file": "${text}"}, "grid": {"vocab_size": [5, 270]}},
        "train": {"command": "lm", "settings": TINY_SETTINGS | {"train_file": "${text}", "tokenizer_name": "${words}"}},
    }
    with pytest.raises(SystemExit, match="1"):
        wuglab(*sweep(stages=stages), "--set", f"text={corpus}", "train.max_steps=1", "--parallel_runs", 2)
    printed = capsys.readouterr().out
    assert "vocab_size=5 seed 42: --vocab_size must be at least" in printed and "not started" in printed
    assert json.loads((tmp_path / "out/runs/train/vocab_size=270/seed-42/config.json").read_text())["vocab_size"] == 270


def test_changed_settings_or_data_are_refused(wuglab, refusal, sweep, tmp_path):
    counts = tmp_path / "counts.csv"
    counts.write_text("word,total-frequency\nis,3\n")
    command = [*sweep(**BASELINE), "--set", f"frequency_file={counts}"]
    wuglab(*command)
    assert "max_pairs: '3'" in refusal(*command, "max_pairs=3")
    assert wuglab(*command, "--seeds", 42, 1)["counts"]["finished_earlier"] == 1
    counts.write_text("word,total-frequency\nare,3\n")
    assert "frequency_file has changed" in refusal(*command)
    assert "no such file" in refusal(*command, "frequency_file=absent.csv", "--overwrite_output_dir")
    assert (tmp_path / "out/runs/default/seed-1/results.json").exists()
    assert wuglab(*command, "--overwrite_output_dir")["counts"]["finished_earlier"] == 0


def test_dry_run_and_debug_leave_the_real_runs_alone(wuglab, sweep, tmp_path, capsys):
    grid = {"lowercase": ["true", "false"], "size": {"few": {"max_pairs": 3}, "all": {}}}
    command = sweep(**BASELINE, grid=grid, seeds=[0, 1], debug_settings={"max_pairs": 1})
    for flag in ("--dry_run", "--debug", "--dry_run"):
        with pytest.raises(FileNotFoundError):  # There is no record of the real sweep.
            wuglab(*command, flag)
        assert flag == "--debug" or "8 run(s): 8 new." in capsys.readouterr().out
    (run,) = (tmp_path / "out").glob("debug/runs/*/seed-*/results.json")
    assert json.loads(run.read_text())["settings"]["max_pairs"] == 1


def test_each_free_gpu_gets_a_run(wuglab, sweep, tmp_path, monkeypatch):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\nprintf '0, GPU-a, 3, 80000\\n1, GPU-b, 60000, 80000\\n2, GPU-c, 400, 80000\\n'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    given, start = [], subprocess.Popen

    def recording(command, **options):
        given.extend([options["env"]["CUDA_VISIBLE_DEVICES"]] if options.get("env") else [])
        return start(command, **options)

    monkeypatch.setattr(subprocess, "Popen", recording)
    wuglab(*sweep(**BASELINE, seeds=[0, 1]))
    assert given == ["GPU-a", "GPU-c"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert free_gpus() == ["1"]


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"grid": {"max_pair": [1]}}, "no option 'max_pair'. Did you mean max_pairs?"),
        ({"grid": {"max_pairs": 1}}, "list its values"),
        ({"grid": {"max_pairs": [1, 1]}}, "share this folder"),
        ({"grid": {"seed": [1, 2]}}, "sets seed itself"),
        ({"settings": {"suite": "${pairs}"}}, "--set pairs=..."),
        ({"command": "train"}, "must be one of"),
        ({"grid": {name: list(range(10)) for name in "abcdefghij"}}, "over 10,000 runs"),
    ],
)
def test_mistakes_are_found_before_any_run(refusal, sweep, tmp_path, description, message):
    assert message in refusal(*sweep(**BASELINE | description)) and not (tmp_path / "out").exists()


@pytest.mark.parametrize("recipe", sorted((ROOT / "experiments/recipes").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_plans_valid_runs(wuglab, recipe, capsys):
    known = ("childes", "second", "news", "wikipedia", "zorro", "model", "corpus", "wikiann", "magpie", "pairs")
    values = [f"{name}=x" for name in known if f" {name}=" in recipe.read_text()]
    values += ["metrics=[chrf]"] * ("metrics" in recipe.stem)
    with pytest.raises(FileNotFoundError):
        wuglab("sweep", "--config", recipe.stem, *["--set", *values] * bool(values), "--dry_run")
    last_seed = yaml.safe_load(recipe.read_text()).get("seeds", [9])[-1]
    assert f"seed {last_seed}" in capsys.readouterr().out


def test_a_stage_does_not_outlive_the_run_that_it_started_from(wuglab, refusal, sweep, tmp_path):
    command = sweep(stages={"score": BASELINE, "show": {"command": "report", "settings": {"runs": "${score}"}}})
    assert wuglab(*command)["counts"]["failed"] == 0
    shutil.rmtree(tmp_path / "out/runs/score/default/seed-42")
    assert "which is gone" in refusal(*command)
