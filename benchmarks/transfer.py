"""Training and prediction with XLM-R on WikiANN, beside the stock Trainer."""

import argparse
import json
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from measure import ROOT, Report, measure, race

XLMR = "FacebookAI/xlm-roberta-base"
RUN_NER, STOCK = ROOT / "finetuning/run_ner.py", ROOT / "benchmarks/stock_tagging.py"
BATCH_SIZES = (4, 8, 16, 32, 64)
TRIAL_SENTENCES, TEST_SENTENCES = 256, {"en": 3000, "zh": 1000, "sw": 100}


def wikiann(data: Path, steps: int, output_dir: Path) -> list[object]:
    return [
        *(RUN_NER, "--config", "wikiann", "--dataset_name", data / "wikiann/xtreme", "--max_steps", steps),
        *("--do_eval", "false", "--do_predict", "false", "--save_strategy", "no", "--output_dir", output_dir),
    ]


def write_rows(data: Path, model: Path, steps: int, path: Path) -> None:
    """The rows that the recipe trains on, in order, for the baseline."""
    from wuglab import Tagger
    from wuglab.data.tasks.sources import Source
    from wuglab.data.tasks.tagged import TaggedReader
    from wuglab.engine.batches import shuffled_batches
    from wuglab.engine.training_arguments import FineTuningArguments

    tagger, sentences = Tagger(model), TaggedReader()(Source(data / "wikiann/xtreme/train-en.tsv", "train"))
    rows = tagger.training_rows(sentences, False, Counter())
    in_order = shuffled_batches(rows, tagger.collate, FineTuningArguments(str(model))).rows(0)
    batches = (tagger.collate([row]) for row in islice(in_order, 8 * steps))
    path.write_text(json.dumps([{name: values[0].tolist() for name, values in row.items()} for row in batches]))


def tagging(args: argparse.Namespace, work: Path, report: Report) -> None:
    steps, rows = args.tagging_steps, work / "rows.json"
    measure(*wikiann(args.data, 1, work / "template"))
    # In a process of its own: a child's peak memory is never less than its parent's.
    measure(__file__, args.data, work / "template", steps, rows)
    ours, stock = race(
        (wikiann(args.data, steps, work / "ours"), 2.0), ([STOCK, "train", XLMR, rows, work / "stock"], 7.0)
    )
    loops = [run.time_of("train_runtime") - run.time_of("'loss'") for run in (ours, stock)]
    for name, run, loop in zip(("wuglab", "stock"), (ours, stock), loops, strict=True):
        report.figure(f"{name}: ms a step", 1000 * loop / (steps - 1))
        report.figure(f"{name}: s for {steps} steps, start-up included", run.seconds)
        report.figure(f"{name}: peak MB", run.peak_megabytes)
    report.figure("speed-up, a step", loops[1] / loops[0], at_least=3)
    report.figure("speed-up, start-up included", stock.seconds / ours.seconds, at_least=3)
    report.figure("share of the stock Trainer's memory", ours.peak_megabytes / stock.peak_megabytes, at_most=0.6)


def prediction(args: argparse.Namespace, work: Path, report: Report) -> None:
    model, file = work / "model", work / "test.tsv"
    measure(*wikiann(args.data, 1, model))

    def take(language: str, count: int) -> None:
        sentences = (args.data / f"wikiann/xtreme/test-{language}.tsv").read_text().split("\n\n")
        file.write_text("\n\n".join(sentences[:count]))

    def stock(size: int, order: str) -> list[object]:
        return [STOCK, "predict", model, file, work / "stock", size, order]

    take("en", TRIAL_SENTENCES)
    best = {}
    for order in ("unsorted", "sorted"):
        trials = zip(BATCH_SIZES, race(*((stock(size, order), 1.0) for size in BATCH_SIZES)), strict=True)
        best[order] = min((run.time_of("predicted") - run.time_of("loaded"), size) for size, run in trials)[1]
    for language, count in TEST_SENTENCES.items():
        take(language, count)
        command = [RUN_NER, "--model_name_or_path", model, "--test_file", file, "--output_dir", work / language]
        ours, *baselines = race((command, 2.0), *((stock(size, order), 4.0) for order, size in best.items()))
        report.figure(f"{count} {language} sentences, wuglab: s", ours.seconds)
        for (order, size), run in zip(best.items(), baselines, strict=True):
            target = 2 if order == "unsorted" and count >= 1000 else None
            report.figure(f"  Trainer.predict, {order}, at its best batch size ({size}): s", run.seconds)
            report.figure("  speed-up, start-up included", run.seconds / ours.seconds, at_least=target)


if __name__ == "__main__":
    write_rows(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
