import json

import pytest
from helpers import TINY, values, write

from wuglab.runs.profile import PARTS, named_models, stages_of


def test_two_models_are_profiled_and_a_second_start_runs_nothing(wuglab, saved, tmp_path):
    flags = ["profile", "--sample", "--model_name_or_path", saved["masked"], saved["causal"]]
    results = wuglab(*flags)
    masked, causal = saved["masked"].name, saved["causal"].name
    assert list(results["counts"]) == ["skipped:blimp:all", f"skipped:facts:{causal}"]
    for part, metric in {"zorro": "accuracy", "syntax": "uuas", "facts": "accuracy", "transfer": "f1"}.items():
        (row,) = [
            row for row in results["scores"] if (row["part"], row.get("model"), row["set"]) == (part, masked, "all")
        ]
        own = json.loads((tmp_path / f"out/sweep/runs/{part}/model={masked}/seed-42/results.json").read_text())
        keys = {key: row[key] for key in ("layer", "method") if row.get(key) is not None}
        assert row["value"] == pytest.approx(values(own, metric, "test", set="all", **keys)[0])
        assert row["low"] <= row["value"] <= row["high"]
    assert [row["part"] for row in results["scores"] if "first" in row] == ["zorro", "syntax", "transfer"]
    page, card = ((tmp_path / "out" / name).read_text() for name in ("report.html", "model_card.md"))
    assert all(text in page for text in ("data is synthetic", "is a causal LM", "neighbouring words", "by layer"))
    assert card.count("data is synthetic") == 2 and str(tmp_path.parent) not in page + card

    assert wuglab(*flags)["scores"] == results["scores"]
    assert json.loads((tmp_path / "out/sweep/results.json").read_text())["counts"]["finished_earlier"] == 8


def test_checkpoints_come_in_the_order_of_their_training(wuglab, corpus, tmp_path):
    wuglab("lm", "--train_file", corpus, *TINY, "--max_steps", 20, "--milestone_words", 100, out="run")
    assert list(named_models([str(tmp_path / "run")], True))[-4:] == ["800", "900", "1K", "run"]


def test_a_part_without_data_is_named(refusal, tmp_path):
    write(tmp_path / "data/other.txt", "")
    assert "has no ud" in refusal("profile", "--model_name_or_path", "x", "--dataset_name", tmp_path / "data")


def test_the_full_budget_names_options_that_exist(wuglab, tmp_path, capsys):
    stages = stages_of({name: own.resolved(tmp_path, "full") for name, own in PARTS.items()}, {"a": "a"}, {})
    with pytest.raises(FileNotFoundError):
        wuglab("sweep", "--config", write(tmp_path / "s.yaml", json.dumps({"stages": stages})), "--dry_run")
    assert "6 run(s)" in capsys.readouterr().out
