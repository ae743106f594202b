"""Similarity metrics beside their own libraries, and the time that the factors take."""

import argparse
import json
from pathlib import Path

from measure import ROOT, Report, measure, race

from wuglab.data.sentence_pairs import read_pairs

RUN, STOCK = ROOT / "probing/run_metric_scores.py", ROOT / "benchmarks/stock_metrics.py"
FACTOR_PAIRS = 10_000


def write_pairs(data: Path, path: Path, count: int, step: int) -> None:
    """From WMT, and then from STS."""
    files = {"wmt_en_full.tsv": "study-wmt", "sts_en.tsv": "study-mono"}
    pairs = [
        own for name in files for own in read_pairs(data / "metrics/pairs" / name, files[name], "utf-8", None, None)
    ]
    rows = (
        " ".join(own.candidate.split()) + "\t" + " ".join(str(own.reference).split()) for own in pairs[::step][:count]
    )
    path.write_text("\n".join(["mt\tref", *(row.replace('"', "'") for row in rows)]))


def metrics(args: argparse.Namespace, work: Path, report: Report) -> None:
    write_pairs(args.data, file := work / "pairs.tsv", args.max_pairs, 7)
    ours = [RUN, "--pairs_file", file, "--factors", "none", "--overwrite_output_dir", "--output_dir", work / "ours"]
    races = [
        ("single", ["bertscore", "moverscore", "sbert"], 3),
        ("batched", ["bertscore"], 1),
        ("batched", ["sbert"], 1),
    ]
    for how, names, target in races:
        own, stock = race(([*ours, "--metrics", *names], 2.0), ([STOCK, how, file, work / "stock.json", *names], 4.0))
        report.figure(f"{args.max_pairs} pairs, {' '.join(names)}, wuglab: s", own.seconds)
        report.figure(f"  the libraries, {how}: s", stock.seconds)
        report.figure("  speed-up, start-up included", stock.seconds / own.seconds, at_least=target)
        rows = [json.loads(line) for line in (work / "ours/predictions.jsonl").read_text().splitlines()]
        theirs = json.loads((work / "stock.json").read_text())
        gaps = (abs(row[name] - value) for name in names for row, value in zip(rows, theirs[name], strict=True))
        report.figure("  largest difference in a score", max(gaps), at_most=1e-4)


def factors(args: argparse.Namespace, work: Path, report: Report) -> None:
    """It needs spaCy's en_core_web_sm."""
    write_pairs(args.data, work / "pairs.tsv", FACTOR_PAIRS, 1)
    run = measure(RUN, "--pairs_file", work / "pairs.tsv", "--output_dir", work / "out")
    report.figure(f"SYN, LEX and MOR for {FACTOR_PAIRS:,} pairs: s", run.seconds, at_most=120)
    report.figure("  peak MB of a process", run.peak_megabytes)
