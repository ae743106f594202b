"""Every command and Python entry point, from the start of its process to the end, with an empty cache."""

import argparse
import shlex
from pathlib import Path
from string import Template

import yaml
from measure import Report, measure

MODEL, SIZES = "google-bert/bert-base-multilingual-cased", {"small": 1, "large": 1000}
OPENING = """import csv, wuglab
texts = open("$OUT/texts.txt").read().splitlines()[:{}]
idioms = [row["idiom"] for row in csv.DictReader(open("$DATA/magpie/idioms.csv"))]
"""


def commands(args: argparse.Namespace, work: Path, report: Report) -> None:
    cases = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    values = {
        "DATA": args.data.resolve(),
        "OUT": work,
        "MODEL": MODEL,
        "MBERT": f"--model_name_or_path {MODEL}",
        "GPT2": "--model_name_or_path openai-community/gpt2",
        "BRIEFLY": "--max_steps 10 --do_eval false --save_strategy no --max_predict_samples 20",
    }
    news = (args.data / "magpie/news_sentences.txt").read_text().splitlines(keepends=True)
    (work / "texts.txt").write_text("".join(news[::12][: SIZES["large"]]))

    def timed(name: str, *arguments: object) -> None:
        run = measure(*arguments, HF_ASSETS_CACHE=str(work / "cache" / name), HF_DATASETS_CACHE=str(work / name))
        report.figure(f"{name}: s ({run.peak_megabytes:,.0f} MB)", run.seconds)

    report.figure("wuglab --help: s", measure("-m", "wuglab", "--help").seconds, at_most=0.3)
    for command, by_size in (cases["commands"] | cases["without_output"]).items():
        for size, flags in zip(SIZES, by_size, strict=False):
            output = ["--output_dir", work / f"{command}-{size}"] * (command in cases["commands"])
            timed(
                f"{command}, {size}", "-m", "wuglab", command, *shlex.split(Template(flags).substitute(values)), *output
            )
    for name, call in cases["python"].items():
        for size, count in SIZES.items():
            timed(f"{name}, {size}", "-c", Template(OPENING.format(count) + call).substitute(values))
