"""Building the EntityCS corpus and training XLM-R on it, beside the usual tools."""

import argparse
import bz2
import json
import os
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from measure import ROOT, Measurement, Report, measure, race

XLMR = "FacebookAI/xlm-roberta-base"
RUN_CORPUS, STOCK = ROOT / "corpora/run_entitycs.py", ROOT / "benchmarks/stock_dumps.py"
ARTICLES, ENTITIES = "wikipedia/enwiki-2016-pages-articles.xml.bz2", "wikidata/wikidata-20151109-1000.json.bz2"
STEPS = {16: 12, 32: 7}
OPENINGS = [
    "[[",
    "{{",
    "[[a|",
    "[[File:a|",
    "[[File:a|[[b]]",
    "{{nowrap|",
    "{{lang|[[",
    "[//a ",
    "<ref>",
    "<ref ",
    "<b ",
    "{|\n",
]
OPENINGS += [
    "(",
    "(or ",
    "'",
    "&a",
    "[[a]]",
    "[[a]]. B",
    "{{IPA-de|a}} ",
    "<!--a-->",
    "{{a}}",
    "<nowiki>",
    "[[a:",
    "[a",
]


def copies(data: Path, work: Path, times: int) -> tuple[Path, Path]:
    """Dumps of the samples over and over, with new ids and titles."""
    articles, entities = work / f"{times}.xml.bz2", work / f"{times}.json.bz2"
    head, page, body = bz2.decompress((data / ARTICLES).read_bytes()).partition(b"<page>")
    body = page + body.replace(b"</mediawiki>", b"")
    lines = bz2.decompress((data / ENTITIES).read_bytes()).strip(b"[]\n")
    with bz2.open(articles, "wb") as pages, bz2.open(entities, "wb") as items:
        pages.write(head)
        for copy in range(times):
            mark = b"%d00000" % copy if copy else b""
            pages.write(body.replace(b"<id>", b"<id>" + mark).replace(b"<title>", b"<title>" + mark))
            renamed = re.sub(rb'("id":"[QP]|"title":")', rb"\g<1>" + mark, lines)
            items.write((b",\n" if copy else b"[\n") + renamed)
        pages.write(b"</mediawiki>\n")
        items.write(b"\n]\n")
    return articles, entities


@contextmanager
def on_one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def build(articles: Path, entities: list[Path], output: Path, threads: int) -> list[object]:
    shutil.rmtree(output, ignore_errors=True)
    return [
        RUN_CORPUS,
        "--wikipedia",
        articles,
        "--wikidata",
        *entities,
        "--output_dir",
        output,
        "--num_threads",
        threads,
    ]


def stage_seconds(run: Measurement) -> dict[str, float]:
    times = [
        0,
        *(run.time_of(text) for text in ("Reading the labels", "Reading the articles", "Switching")),
        run.seconds,
    ]
    return {name: times[at + 1] - times[at] for at, name in enumerate(("start-up", "labels", "articles", "switching"))}


def dumps(args: argparse.Namespace, work: Path, report: Report) -> None:
    peaks = []
    for times in (1, 10):
        measure(__file__, "copies", args.data, work, times)  # A child's peak memory is never less than its parent's.
        articles, entities = work / f"{times}.xml.bz2", work / f"{times}.json.bz2"
        both = [entities, args.data / "wikidata/converted-labels.json.gz"]
        with on_one_core():
            ours, sentences, labels = race(
                (build(articles, [entities], work / "out", 1), 1.0),
                ([STOCK, "sentences", articles, work / f"text-{times}"], 2.0),
                ([STOCK, "labels", entities, work / f"shelf-{times}"], 2.0),
            )
        own, large = stage_seconds(ours), times > 1
        for name, seconds in own.items():
            report.figure(f"{times} times the samples, one core, {name}: s", seconds)
        report.figure("  wikiextractor and spaCy: s", sentences.seconds)
        report.figure("  bz2, json and shelve: s", labels.seconds)
        report.figure(
            "  speed-up of articles, start-up included", sentences.seconds / (own["start-up"] + own["articles"]), 2
        )
        report.figure("  speed-up of labels", labels.seconds / own["labels"], at_least=5 if large else None)
        report.figure("  the same, start-up included", labels.seconds / (own["start-up"] + own["labels"]))
        report.figure("  peak MB of a process", ours.peak_megabytes)
        peaks.append(ours.peak_megabytes)
    report.figure("memory at ten times the input", peaks[1] / peaks[0], at_most=1.3)
    report.figure("MB of label store", (work / "out/labels.sqlite").stat().st_size / 1e6)
    one, two = race(*((build(articles, both, work / str(threads), threads), 2.0 / threads) for threads in (1, 2)))
    report.figure("with more labels, one core, switching: s", stage_seconds(one)["switching"])
    report.figure("  MB of corpus", sum(path.stat().st_size for path in (work / "1").glob("data/*/*")) / 1e6)
    working = [run.seconds - stage_seconds(run)["start-up"] for run in (one, two)]
    report.figure("two cores against one", working[0] / working[1], at_least=1.7)
    report.figure("the same, start-up included", one.seconds / two.seconds)


def brackets(args: argparse.Namespace, work: Path, report: Report) -> None:
    from wuglab.data.wiki.pages import Site
    from wuglab.data.wiki.wikitext import Wikitext
    from wuglab.methods.codeswitch.sentences import SentenceFilters

    def seconds(opening: str, closing: str, count: int) -> float:
        start, text = time.process_time(), f"A [[cat]] {opening * count}x{closing * count}."
        list(SentenceFilters().sentences(0, Wikitext(Site("enwiki", "en", ())).article(text), "en", Counter()))
        return time.process_time() - start

    cases = [(opening, closing) for opening in OPENINGS for closing in ("", "]]", "}}")]
    timed = {case: [min(seconds(*case, count) for _ in range(2)) for count in (20_000, 200_000)] for case in cases}
    worst, slowest = (
        max(timed, key=lambda case: timed[case][1] / timed[case][0]),
        max(timed, key=lambda case: timed[case][1]),
    )
    report.figure(f"ten times the brackets, at worst {worst}: time", timed[worst][1] / timed[worst][0], at_most=20)
    report.figure(f"200,000 of the slowest {slowest}: s", timed[slowest][1])


def write_rows(corpus: Path, batch_size: int, path: Path) -> None:
    """The masked rows that the recipe trains on without a validation split, in order, for the baseline."""
    from wuglab.data.corpora import CorpusReader
    from wuglab.engine.loading import Checkpoint
    from wuglab.methods.mlm.inputs import InputRules, Inputs
    from wuglab.methods.mlm.languages import LanguageRows
    from wuglab.methods.mlm.masking import Masker, MaskingRule
    from wuglab.methods.mlm.rows import RowOrder
    from wuglab.methods.mlm.sentences import SentenceRules, Sentences

    tokenizer, rule = Checkpoint(XLMR).tokenizer(), MaskingRule(mlm_probability=0, span_unit="whole")
    inputs = {
        language: Inputs(
            Sentences(splits["train"](), SentenceRules()), tokenizer, InputRules(long_inputs="truncate"), 42
        )
        for language, splits in sorted(CorpusReader(marks_spans=True).languages(str(corpus), None, False).items())
    }
    rows, masker = LanguageRows(inputs, rule, RowOrder(), 0.5, batch_size, False), Masker(rule, tokenizer, 42)
    masked = (masker([row]) for row in islice(rows(0), STEPS[batch_size] * batch_size))
    path.write_text(json.dumps([{name: values[0].tolist() for name, values in row.items()} for row in masked]))


def entities(args: argparse.Namespace, work: Path, report: Report) -> None:
    corpus, rows = work / "corpus", work / "rows.json"
    measure(*build(args.data / ARTICLES, sorted((args.data / "wikidata").glob("*.json.*")), corpus, 2))
    for size, steps in STEPS.items():
        measure(__file__, "rows", corpus, size, rows)
        ours = [
            *(
                ROOT / "pretraining/run_lm.py",
                "--config",
                "entitycs_wep",
                "--dataset_name",
                corpus,
                "--max_steps",
                steps,
            ),
            *("--per_device_train_batch_size", size, "--gradient_accumulation_steps", 1, "--save_strategy", "no"),
            *("--validation_split_percentage", 0, "--eval_on_start", "false", "--load_best_model_at_end", "false"),
            *("--early_stopping_patience", 0, "--output_dir", work / f"ours-{size}"),
        ]
        stock = [ROOT / "benchmarks/stock_training.py", XLMR, rows, work / "stock", "sequential", size, 2]
        runs = dict(zip(("wuglab", "stock"), race((ours, 2.0), (stock, 6.0)), strict=True))
        step = {
            name: (run.time_of("train_runtime") - run.time_of("'loss'")) / (steps - 1) for name, run in runs.items()
        }
        for name, run in runs.items():
            report.figure(f"batch {size}, {name}: s a step", step[name])
            report.figure(f"batch {size}, {name}: s for {steps} steps, start-up included", run.seconds)
            report.figure(f"batch {size}, {name}: peak MB", run.peak_megabytes)
        report.figure("speed-up, a step", step["stock"] / step["wuglab"], at_least=3.5 if size == 16 else 5)
        memory = runs["wuglab"].peak_megabytes / runs["stock"].peak_megabytes
        report.figure("share of the stock Trainer's memory", memory, at_most=0.5 if size == 32 else None)


if __name__ == "__main__":
    if sys.argv[1] == "copies":
        copies(Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
    else:
        write_rows(Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
