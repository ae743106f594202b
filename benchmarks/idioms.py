"""Training a detector beside the stock Trainer, and the matcher beside regular expressions."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from measure import ROOT, Report, measure, race

STOCK, TRAIN, BATCH = ROOT / "benchmarks/stock_idioms.py", "magpie/typebased_train.jsonl", 32


def magpie(data: Path, rows: int, output_dir: Path) -> list[object]:
    return [
        *(ROOT / "finetuning/run_idioms.py", "--train_file", data / TRAIN, "--max_train_samples", rows),
        *("--config", "magpie_span_base", "--literal_share", 0),
        *("--per_device_train_batch_size", BATCH, "--save_strategy", "no", "--output_dir", output_dir),
    ]


def write_rows(data: Path, model: Path, count: int, path: Path) -> None:
    """The windows that the recipe trains on, for the baseline."""
    from wuglab import IdiomDetector
    from wuglab.data.tasks.idioms import IdiomReader
    from wuglab.data.tasks.sources import Source
    from wuglab.runs.sets import subset

    usages = list(subset(IdiomReader()(Source(data / TRAIN, "train")), count).values())
    rows = IdiomDetector(model).rows(usages, Counter())
    path.write_text(json.dumps([{"input_ids": row.ids, "label": row.label} for row in rows]))


def idioms(args: argparse.Namespace, work: Path, report: Report) -> None:
    steps, rows = args.idiom_steps, work / "rows.json"
    measure(*magpie(args.data, 1, work / "template"))
    measure(__file__, args.data, work / "template", BATCH * steps, rows)
    baseline = [STOCK, "train", "FacebookAI/roberta-base", rows, work / "stock"]
    ours, stock = race((magpie(args.data, BATCH * steps, work / "ours"), 3.0), (baseline, 7.0))
    loops = [run.time_of("train_runtime") - run.time_of("'loss'") for run in (ours, stock)]
    for name, loop in zip(("wuglab", "stock"), loops, strict=True):
        report.figure(f"{name}: ms a step", 1000 * loop / (steps - 1))
    report.figure("speed-up, a step", loops[1] / loops[0], at_least=2)
    report.figure("speed-up, start-up included", stock.seconds / ours.seconds, at_least=2)


def matcher(args: argparse.Namespace, work: Path, report: Report) -> None:
    listed, news = args.data / "magpie/idioms.csv", args.data / "magpie/news_sentences.txt"

    def search(idioms: Path, text: Path) -> list[object]:
        flags = ["--idioms", idioms, "--train_file", text, "--num_threads", 1, "--overwrite_output_dir"]
        return [ROOT / "corpora/run_idiom_corpus.py", *flags, "--output_dir", work / "out"]

    ours, stock = race((search(listed, news), 1.0), ([STOCK, "search", listed, news], 20.0))
    report.figure("the news sentences on one core, wuglab: s", ours.seconds)
    report.figure("  a pattern for each idiom: s", stock.seconds)
    report.figure("  speed-up, start-up included", stock.seconds / ours.seconds)
    (work / "tenth.csv").write_text("".join(listed.read_text().splitlines(keepends=True)[::10]))
    for copies in (10, 100):
        (work / f"{copies}.txt").write_bytes(news.read_bytes() * copies)
    few, usual, large = (
        measure(*search(own, work / f"{copies}.txt"))
        for own, copies in ((work / "tenth.csv", 10), (listed, 10), (listed, 100))
    )
    report.figure("ten copies of them: s", usual.seconds)
    report.figure(
        "  speed-up of the search, from each further copy",
        9 * stock.seconds / (usual.seconds - ours.seconds),
        at_least=20,
    )
    report.figure("  with a tenth of the idioms, and so of the hits: s", few.seconds)
    report.figure("time at ten times the text", large.seconds / usual.seconds, at_most=11)
    report.figure("memory at ten times the text", large.peak_megabytes / usual.peak_megabytes, at_most=1.3)


if __name__ == "__main__":
    write_rows(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
