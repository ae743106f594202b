"""CHILDES, training on it, and pseudo-log-likelihood, beside the stock libraries."""

import argparse
import json
from itertools import islice
from pathlib import Path
from typing import Any

from measure import ROOT, Report, measure, race

CHILDES = "childes/childes_age_ordered.txt"
RUN_LM = ROOT / "pretraining/run_lm.py"
RUN_PAIRS = ROOT / "probing/run_minimal_pairs.py"
ROBERTA = "FacebookAI/roberta-base"


def babyberta(corpus: Path, steps: int, work: Path) -> list[object]:
    return [
        *(RUN_LM, "--config", "babyberta", "--train_file", corpus, "--max_steps", steps, "--save_strategy", "no"),
        *("--output_dir", work / "model", "--overwrite_output_dir"),
    ]


def write_rows(corpus: Path, model: Path, steps: int, path: Path) -> None:
    """The masked rows that the recipe trains on, in order, for the baseline."""
    from wuglab.data.corpora import CorpusReader
    from wuglab.engine.loading import Checkpoint
    from wuglab.methods.mlm.inputs import InputRules, Inputs
    from wuglab.methods.mlm.masking import Masker, MaskingRule
    from wuglab.methods.mlm.rows import RowOrder, StoredRows
    from wuglab.methods.mlm.sentences import SentenceRules, Sentences

    settings = json.loads((model / "results.json").read_bytes())["settings"]

    def recorded(group: Any) -> Any:
        return group(**{name: settings[name] for name in group.__dataclass_fields__})

    sentence_rules, input_rules, rule, order = map(recorded, (SentenceRules, InputRules, MaskingRule, RowOrder))
    tokenizer, seed, size = (
        Checkpoint(str(model)).tokenizer(),
        settings["seed"],
        settings["per_device_train_batch_size"],
    )
    inputs = Inputs(Sentences(CorpusReader().files([corpus]), sentence_rules), tokenizer, input_rules, seed)
    masker = Masker(rule, tokenizer, seed)
    masked = (masker([row]) for row in islice(StoredRows(inputs, rule, order, size)(0), steps * size))
    path.write_text(json.dumps([{name: values[0].tolist() for name, values in row.items()} for row in masked]))


def training(args: argparse.Namespace, work: Path, report: Report) -> None:
    corpus, rows = args.data / CHILDES, work / "rows.json"
    measure(*babyberta(corpus, 1, work))  # Tokenising is timed apart, and the baseline gets its rows ready-made too.
    write_rows(corpus, work / "model", args.steps, rows)
    template = (work / "model").rename(work / "template")  # The timed run would overwrite it under the baselines.
    stock = [ROOT / "benchmarks/stock_training.py", template, rows]
    commands = {
        "wuglab": (babyberta(corpus, args.steps, work), 2.0),
        "stock": ([*stock, work / "stock", "sequential"], 4.0),
        "stock with length grouping": ([*stock, work / "grouped", "group_by_length"], 3.0),
    }
    runs = dict(zip(commands, race(*commands.values()), strict=True))
    loop = {name: run.time_of("train_runtime") - run.time_of("'loss'") for name, run in runs.items()}
    whole = {name: run.seconds for name, run in runs.items()}
    for name in commands:
        report.figure(f"{name}: ms a step", 1000 * loop[name] / (args.steps - 1))
        report.figure(f"{name}: s for {args.steps} steps, start-up included", whole[name])
    for name in list(commands)[1:]:
        target = 2 if name == "stock" else None
        report.figure(f"speed-up over {name}, a step", loop[name] / loop["wuglab"], at_least=target)
        report.figure(f"speed-up over {name}, start-up included", whole[name] / whole["wuglab"], at_least=target)


def pll(args: argparse.Namespace, work: Path, report: Report) -> None:
    suite, sentences, stock_scores = work / "suite", work / "sentences.txt", work / "stock.json"
    suite.mkdir()
    for name in sorted(args.paradigms):
        lines = (args.data / "zorro/zorro" / f"{name}.txt").read_text().splitlines(keepends=True)[:1000]
        (suite / f"{name}.txt").write_text("".join(lines))
    everything = [line for path in sorted(suite.iterdir()) for line in path.read_text().splitlines(keepends=True)]

    def stock(batch_size: int) -> list[object]:
        return [ROOT / "benchmarks/stock_pll.py", ROBERTA, sentences, stock_scores, batch_size]

    sentences.write_text("".join(everything[:48] + everything[-48:]))
    sizes = (4, 8, 16, 48)
    trials = race(*((stock(size), 1.0) for size in sizes))
    _, batch_size = min(
        (run.time_of("scored") - run.time_of("loaded"), size) for run, size in zip(trials, sizes, strict=True)
    )
    sentences.write_text("".join(everything))
    command = [
        *(RUN_PAIRS, "--model_name_or_path", ROBERTA, "--suite", suite, "--suite_format", "zorro"),
        *("--methods", "pll", "--output_dir", work / "pll"),
    ]
    ours, baseline = race((command, 2.0), (stock(batch_size), 4.0))
    predictions = map(json.loads, (work / "pll/predictions.jsonl").read_text().splitlines())
    scores = [pair[key] for pair in predictions for key in ("bad_score", "good_score")]
    gap = max(abs(own - other) for own, other in zip(scores, json.loads(stock_scores.read_bytes()), strict=True))
    report.figure(f"batched loop at its best batch size ({batch_size}): s", baseline.seconds)
    report.figure("wuglab: s", ours.seconds)
    report.figure("speed-up, start-up included", baseline.seconds / ours.seconds, at_least=2)
    report.figure("largest difference between the scores", gap, at_most=1e-3)


def long(args: argparse.Namespace, work: Path, report: Report) -> None:
    """One sentence of 510 tokens. Its masked copies' full logits would take 52 GB."""
    peaks = []
    for words in (10, 510):
        sentence = " ".join(islice((["the", "dog", "saw", "a", "cat", "and"] * words), words))
        (work / "long.txt").write_text(f"{sentence}\n{sentence}\n")
        run = measure(
            *(RUN_PAIRS, "--model_name_or_path", ROBERTA, "--suite", work / "long.txt", "--suite_format", "zorro"),
            *("--output_dir", work / f"long-{words}"),
        )
        peaks.append(run.peak_megabytes)
        report.figure(f"PLL at {words + 2} tokens: peak MB", run.peak_megabytes)
    report.figure("PLL at 512 tokens: s", run.seconds)
    report.figure("memory at 512 tokens against 12", peaks[1] / peaks[0], at_most=1.5)


def corpus(args: argparse.Namespace, work: Path, report: Report) -> None:
    small, large = args.data / CHILDES, work / "tenfold.txt"
    with large.open("wb") as file:
        file.writelines(small.read_bytes() for _ in range(10))
    peaks = []
    for name, path, limit in (("CHILDES", small, 30), ("ten times CHILDES", large, None)):
        run = measure(
            "-m", "accelerate.commands.launch", *babyberta(path, 300, work), HF_ASSETS_CACHE=str(work / "empty-cache")
        )
        peaks.append(run.peak_megabytes)
        report.figure(f"{name}: s to the end of step 1, with nothing cached", run.time_of("'loss'"), at_most=limit)
        report.figure(f"{name}: peak MB", run.peak_megabytes)
    report.figure("memory at ten times the corpus", peaks[1] / peaks[0], at_most=1.3)


def childes(args: argparse.Namespace, work: Path, report: Report) -> None:
    samples, peaks = sorted((args.data / "childes/chat_samples").rglob("*.cha")), []
    for copies in (1, 10, 100):
        folder = work / str(copies)
        folder.mkdir()
        for number, path in enumerate(samples * copies):  # The comment keeps a copy from being dropped as one.
            (folder / f"{number}.cha").write_bytes(path.read_bytes() + f"@Comment:\t{number}\n".encode())
        ours, stock = race(
            ([ROOT / "corpora/run_childes.py", "--input", folder, "--output_dir", f"{folder}-out"], 2.0),
            ([ROOT / "benchmarks/stock_childes.py", folder, f"{folder}.parquet"], 2.0),
        )
        peaks.append(ours.peak_megabytes)
        for name, run in (("wuglab", ours), ("a pylangacq loop", stock)):
            report.figure(f"{len(samples) * copies} files, {name}: s", run.seconds)
            report.figure(f"{len(samples) * copies} files, {name}: peak MB of a process", run.peak_megabytes)
    report.figure("speed-up on the largest", stock.seconds / ours.seconds, at_least=2)
    report.figure("memory at ten times the files", peaks[2] / peaks[1], at_most=1.3)
