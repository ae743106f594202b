"""Structural probes of mBERT on a tenth of English-EWT, beside the original's way."""

import argparse
from pathlib import Path

from measure import ROOT, Report, measure, race

MBERT = "google-bert/bert-base-multilingual-cased"
TARGETS = {"layer 7": ([7], 5), "12 layers": (list(range(1, 13)), 8)}


def probes(args: argparse.Namespace, work: Path, report: Report) -> None:
    train, dev = files = work / "train.conllu", work / "dev.conllu"
    for file, step in zip(files, (10, args.dev_step), strict=True):
        sentences = (args.data / "ud/en" / file.name).read_text().strip().split("\n\n")
        file.write_text("\n\n".join(sentences[::step]) + "\n\n")
    for name, (layers, target) in TARGETS.items():
        command = [ROOT / "probing/run_structural_probe.py", "--model_name_or_path", MBERT, "--layers", *layers]
        command += [
            "--train_file",
            train,
            "--validation_file",
            dev,
            "--output_dir",
            work / "out",
            "--overwrite_output_dir",
        ]
        stock, cache = (
            [ROOT / "benchmarks/stock_probe.py", MBERT, train, dev, work / "vectors.hdf5", *layers],
            work / name,
        )
        ours, baseline = race((command, 2.0), (stock, 14.0), HF_ASSETS_CACHE=str(cache))
        report.figure(f"{name}, wuglab: s", ours.seconds)
        report.figure(f"{name}, the original's way: s", baseline.seconds)
        report.figure("  speed-up, start-up included", baseline.seconds / ours.seconds, at_least=target)
        report.figure("  wuglab again, with the cache: s", measure(*command, HF_ASSETS_CACHE=str(cache)).seconds)
        report.figure("  MB of cache", sum(path.stat().st_size for path in cache.rglob("*.npy")) / 1e6)
        report.figure("  MB of the baseline's vectors", (work / "vectors.hdf5").stat().st_size / 1e6)
