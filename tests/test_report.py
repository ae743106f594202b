import csv
import html
import json
import statistics
from html.parser import HTMLParser
from pathlib import Path

import pytest
from helpers import TINY

from wuglab.results.folders import SavedRun
from wuglab.results.record import score
from wuglab.results.seeds import over_seeds
from wuglab.runs.sample_results import result_sample

NAME = "=<script>alert(1)</script> $a_b$ | 5%"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]


def test_the_tables_hold_the_means_over_seeds(wuglab, tmp_path):
    wuglab("compare", "--sample", out="comparison")
    wuglab("childes", "--sample", out="corpus")
    wuglab("report", "--runs", result_sample(), tmp_path / "comparison", tmp_path / "corpus")
    runs = Path(result_sample()).glob("synthetic-quick/*/results.json")
    finals = [json.loads(path.read_text())["scores"][-1]["value"] for path in runs]
    quick, _ = csv.DictReader((tmp_path / "out/tables/test-accuracy-pll.csv").read_text().splitlines())
    assert (float(quick["value"]), float(quick["std"])) == pytest.approx(
        (statistics.mean(finals), statistics.stdev(finals))
    )
    page = Page(tmp_path / "out/report.html")
    assert page.tags.count("h2") == 6 and page.tags.count("svg") == 3
    assert all(link.startswith(("#", "data:")) or (tmp_path / "out" / link).is_file() for link in page.links)


def test_users_text_stays_text(wuglab, corpus, tmp_path):
    (tmp_path / "pairs.jsonl").write_text(json.dumps({"good": "<script>a</script>", "bad": "b", "paradigm": NAME}))
    (tmp_path / "counts.csv").write_text("word,total-frequency\nb,1\n")
    probe = ["--probe_suite", tmp_path / "pairs.jsonl", "--probe_suite_format", "table"]
    wuglab(
        "lm",
        "--train_file",
        corpus,
        *TINY,
        "--max_steps",
        2,
        *probe,
        "--frequency_file",
        tmp_path / "counts.csv",
        out="run",
    )
    wuglab("report", "--runs", tmp_path / "run", "--names", NAME, "--title", NAME)
    out = tmp_path / "out"
    text = (out / "report.html").read_text()
    assert "script" not in Page(out / "report.html").tags and html.escape("<script>a</script>") in text
    assert f">{html.escape(NAME)}</text>" in text and ">frequency baseline</text>" in text and str(tmp_path) not in text
    assert f"'{NAME}" in (out / "tables/runs.csv").read_text()
    assert r"=\<script\>alert(1)\</script\> \$a\_b\$ \| 5%" in (out / "tables/runs.md").read_text()
    assert r"\$a\_b\$ \textbar{} 5\%" in (out / "tables/runs.tex").read_text()


def run_with(points, **counts):
    scores = [score("all", "test", "accuracy", value, 1, step=step, **keys) for step, value, keys in points]
    return SavedRun(Path(), "lm", None, scores, counts, {})


def test_seeds_are_joined_at_milestones():
    runs = [run_with([(0, 0.5, {}), (step, value, {"milestone": 100})]) for step, value in ((9, 0.6), (11, 0.8))]
    assert [(row["value"], row["seeds"], row["final"]) for row in over_seeds(runs, 0.9)] == [
        (0.5, 2, False),
        (0.7, 2, True),
    ]


def test_the_final_score_is_the_saved_models():
    curve = [(1, 0.5, {}), (2, 0.7, {}), (3, 0.1, {})]
    rows = over_seeds([run_with(curve, saved_step=1), run_with(curve, saved_step=2)], 0.9)
    assert [row["value"] for row in rows if row["final"]] == [0.6]


def test_a_baseline_stays_with_its_own_suite(wuglab, saved, tmp_path):
    (tmp_path / "pairs.txt").write_text("a b\nb a\n")
    score_it = ["minimal-pairs", "--model_name_or_path", saved["masked"], "--max_pairs", 1]
    wuglab(*score_it, "--sample", out="x")
    wuglab(*score_it, "--suite", tmp_path / "pairs.txt", "--suite_format", "zorro", out="y")
    wuglab("report", "--runs", tmp_path / "x", tmp_path / "y")
    tables = [(tmp_path / f"out/tables/test-accuracy-pll-on-the-sets-of-{name}.md").read_text() for name in "xy"]
    assert ["frequency baseline" in table for table in tables] == [True, False]
