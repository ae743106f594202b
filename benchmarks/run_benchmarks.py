"""Time the real scripts beside their baselines, and exit with status 1 if a target is missed.

    python benchmarks/run_benchmarks.py DATA [training] [pll] [corpus] [long]

DATA holds childes/childes_age_ordered.txt and zorro/zorro/. Run nothing else meanwhile.
"""

import argparse
import json
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import ROOT, Measurement, Report, measure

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
    sentence_rules, input_rules, rule, order = (
        group(**{name: settings[name] for name in group.__dataclass_fields__})
        for group in (SentenceRules, InputRules, MaskingRule, RowOrder)
    )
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
    stock = [ROOT / "benchmarks/stock_training.py", work / "model", rows, work / "stock"]
    commands = {
        "wuglab": babyberta(corpus, args.steps, work),
        "stock": [*stock, "sequential"],
        "stock with length grouping": [*stock, "group_by_length"],
    }
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(args.repeats):
        for name, command in commands.items():
            runs[name].append(measure(*command))
    loop = {name: median(map(_training_seconds, own)) for name, own in runs.items()}
    whole = {name: median(run.seconds for run in own) for name, own in runs.items()}
    for name in commands:
        report.figure(f"{name}: ms a step", 1000 * loop[name] / args.steps)
        report.figure(f"{name}: s for {args.steps} steps, start-up included", whole[name])
    for name in list(commands)[1:]:
        target = 2 if name == "stock" else None
        report.figure(f"speed-up over {name}, a step", loop[name] / loop["wuglab"], at_least=target)
        report.figure(f"speed-up over {name}, start-up included", whole[name] / whole["wuglab"], at_least=target)


def _training_seconds(run: Measurement) -> float:
    summary = next(line for _, line in run.lines if "train_runtime" in line)
    return float(json.loads(summary.replace("'", '"'))["train_runtime"])


def pll(args: argparse.Namespace, work: Path, report: Report) -> None:
    suite, sentences, stock_scores = work / "suite", work / "sentences.txt", work / "stock.json"
    suite.mkdir()
    for name in sorted(args.paradigms):
        lines = (args.data / "zorro/zorro" / f"{name}.txt").read_text().splitlines(keepends=True)[:1000]
        (suite / f"{name}.txt").write_text("".join(lines))
    everything = [line for path in sorted(suite.iterdir()) for line in path.read_text().splitlines(keepends=True)]

    def stock(chosen: list[str], batch_size: int) -> tuple[Measurement, dict]:
        sentences.write_text("".join(chosen))
        run = measure(ROOT / "benchmarks/stock_pll.py", ROBERTA, sentences, stock_scores, batch_size)
        return run, json.loads(stock_scores.read_bytes())

    trial = everything[:48] + everything[-48:]
    batch_size = min((4, 8, 16, 48), key=lambda size: stock(trial, size)[1]["seconds"])
    baseline, reference = stock(everything, batch_size)
    ours = measure(
        *(RUN_PAIRS, "--model_name_or_path", ROBERTA, "--suite", suite, "--suite_format", "zorro"),
        *("--methods", "pll", "--output_dir", work / "pll"),
    )
    predictions = map(json.loads, (work / "pll/predictions.jsonl").read_text().splitlines())
    scores = [pair[key] for pair in predictions for key in ("bad_score", "good_score")]
    gap = max(abs(own - other) for own, other in zip(scores, reference["scores"], strict=True))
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
        run = measure("-m", "accelerate.commands.launch", *babyberta(path, 300, work), cache=work / "empty-cache")
        peaks.append(run.peak_megabytes)
        report.figure(f"{name}: s to the end of step 1, with nothing cached", run.time_of("'loss'"), at_most=limit)
        report.figure(f"{name}: peak MB", run.peak_megabytes)
    report.figure("memory at ten times the corpus", peaks[1] / peaks[0], at_most=1.3)


def main() -> None:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (training, pll, long, corpus)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(benchmarks)}; all by default")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--repeats", type=int, default=1, help="of the training runs, in turn; the median counts")
    parser.add_argument(
        "--paradigms", nargs=2, default=["agreement_subject_verb-across_relative_clause", "binding-principle_a"]
    )
    args, report = parser.parse_args(), Report()
    for name in args.names or benchmarks:
        print(f"\n{name}")
        with TemporaryDirectory() as work:
            benchmarks[name](args, Path(work), report)
    raise SystemExit(bool(report.misses))


if __name__ == "__main__":
    main()
