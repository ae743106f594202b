"""Synthetic results for `--sample`: two simulated learners on the sample's minimal pairs. No model is run."""

import random
from pathlib import Path

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest
from wuglab.data.suites import read_suite
from wuglab.data.synthetic import sample
from wuglab.methods.grammar.minimal_pairs import accuracies, prediction
from wuglab.results.files import write_json_lines
from wuglab.results.record import PREDICTIONS, RESULTS, Results

GAINS_PER_STEP = {"synthetic-slow": 0.002, "synthetic-quick": 0.004}
SEEDS, STEPS = range(3), range(0, 401, 100)


def _build(folder: Path) -> None:
    pairs, rng = read_suite(sample().suite, "zorro"), random.Random(0)
    for name, gain in GAINS_PER_STEP.items():
        for seed in SEEDS:
            results = Results("lm", "synthetic", settings={"gain_per_step": gain, "seed": seed})
            for step in STEPS:
                predictions = [prediction(pair, "pll", rng.gauss(gain * step - 20, 1), -20) for pair in pairs]
                results.scores += accuracies(predictions, step=step)
            write_json_lines(folder / name / f"seed-{seed}" / PREDICTIONS, predictions)
            results.save(folder / name / f"seed-{seed}" / RESULTS)


def result_sample() -> str:
    return str(cached_folder("samples", [content_digest(Path(__file__)), sample().suite], _build))
