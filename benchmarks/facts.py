"""Confidence decoding on X-FACTR, beside a batched loop."""

import argparse
import json
from pathlib import Path

from measure import ROOT, Report, measure, race

TARGETS = {"google-bert/bert-base-multilingual-cased": 3, "FacebookAI/xlm-roberta-base": 5}


def facts(args: argparse.Namespace, work: Path, report: Report) -> None:
    for model, target in TARGETS.items():
        command = [ROOT / "probing/run_facts.py", "--model_name_or_path", model, "--dataset_name", args.data / "xfactr"]
        command += ["--languages", "en", "ru", "--relations", "P27", "P1376", "--max_facts", args.max_facts]
        command += ["--overwrite_output_dir", "--output_dir"]
        measure(*command, work / "queries", "--max_tokens", 1)
        baseline = [ROOT / "benchmarks/stock_facts.py", model, work / "queries/predictions.jsonl", work / "stock.json"]
        ours, stock = race(([*command, work / "ours"], 2.0), (baseline, 2.0 * target))
        rows = [json.loads(line) for line in (work / "ours/predictions.jsonl").read_text().splitlines()]
        answers = json.loads((work / "stock.json").read_text())
        report.figure(f"{model}, {len(rows)} facts, wuglab: s", ours.seconds)
        report.figure("  the loop: s", stock.seconds)
        report.figure("  speed-up, start-up included", stock.seconds / ours.seconds, at_least=target)
        same = [row["tokens_of_answer"] == answers[row["query"]] for row in rows if row["tally"]]
        report.figure("  share of equal answers", sum(same) / len(same), at_least=1)
