"""Minimal pairs scored during training."""

import json
import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerState

from wuglab.data.frequencies import read_frequencies
from wuglab.data.suites import PairColumns, SuiteFormat, read_suite
from wuglab.data.synthetic import sample
from wuglab.errors import require
from wuglab.methods.grammar.minimal_pairs import PairTest, Prediction, accuracies, tie_counts
from wuglab.methods.grammar.scorer import Scorer
from wuglab.options import option, require_at_least
from wuglab.results.files import write_json
from wuglab.results.record import Score
from wuglab.runs.flags import RunArguments, require_methods
from wuglab.runs.run import Run

logger = logging.getLogger(__name__)

PROBES = "probes"
FORMAT = 1


@dataclass
class ProbeArguments:
    """Minimal pairs along the way"""

    probe_suite: str | None = option(None, "A file, folder or Hub id, as for `wuglab minimal-pairs`.")
    probe_suite_format: SuiteFormat | None = option(None, "Required with --probe_suite.")
    probe_methods: list[str] | None = option(None, "From holistic, pll, pll_word_l2r and causal. Unset: pll or causal.")
    probe_steps: int = option(20_000, "Steps between probes. The first and the last model are always probed.")
    probe_max_pairs: int | None = option(None, "Only the first so many pairs of each paradigm.")
    frequency_file: str | None = option(None, "Word counts. Adds the frequency baseline.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "probe_steps", "probe_max_pairs")
        require_methods(self.probe_methods, "--probe_methods")

    def load_test(self, columns: PairColumns, run: RunArguments, include_punctuation: bool) -> PairTest | None:
        has_suite = self.probe_suite or run.sample
        require(has_suite or not (self.probe_suite_format or self.frequency_file), "Probing needs --probe_suite.")
        if self.probe_suite:
            suite, suite_format, encoding = self.probe_suite, self.probe_suite_format, run.encoding
        elif run.sample:
            suite, suite_format, encoding = sample().suite, "zorro", "utf-8"
        else:
            return None
        pairs = read_suite(suite, suite_format, columns, max_pairs=self.probe_max_pairs, encoding=encoding)
        frequencies = read_frequencies(self.frequency_file, encoding=run.encoding) if self.frequency_file else None
        return PairTest(pairs, self.probe_methods, frequencies, include_punctuation=include_punctuation)


class ProbeCallback(TrainerCallback):
    """Its scores never reach Trainer's metrics, so no checkpoint can be chosen on them."""

    def __init__(self, test: PairTest, scorer: Scorer, every: int, run: Run) -> None:
        test.checked_methods(scorer)
        self.test, self.scorer, self.every, self.run = test, scorer, every, run
        self.extra_steps: Collection[int] = ()
        self.curve: dict[int, list[Score]] = {}
        self.latest: tuple[int, list[Prediction]] | None = None

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **unused: Any) -> None:
        if state.global_step == 0:
            self.probe(0)
            return
        for path in (self.run.output_dir / PROBES).glob("step-*.json"):
            saved = json.loads(path.read_bytes())
            if saved["step"] <= state.global_step:
                self.curve[saved["step"]] = saved["scores"]

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **unused: Any) -> None:
        if state.global_step % self.every == 0 or state.global_step in self.extra_steps:
            self.probe(state.global_step)

    def probe(self, step: int) -> list[Prediction]:
        if self.latest and self.latest[0] == step:
            return self.latest[1]
        logger.info("Step %d: scoring %s minimal pairs.", step, f"{len(self.test.pairs):,}")
        predictions = self.test.predict(self.scorer)
        self.latest, self.curve[step] = (step, predictions), accuracies(predictions, step=step)
        name = Path(PROBES, f"step-{step}")
        self.run.save_predictions(predictions, f"{name}.jsonl.gz")
        if self.run.is_main:
            saved = {"format": FORMAT, "step": step, "scores": self.curve[step]}
            write_json(self.run.destination / f"{name}.json", saved)
        overall = (f"{row['method']} {row['value']:.1%}" for row in self.curve[step] if row["level"] == "overall")
        logger.info("Step %d: accuracy %s.", step, ", ".join(overall))
        return predictions

    def record(self, step: int) -> None:
        """Score the model that is saved, which is the one of `step`, and add the whole curve to the results."""
        self.run.save_predictions(self.probe(step))
        self.run.results.scores += [row for _, rows in sorted(self.curve.items()) for row in rows]
        self.run.results.counts.update(self.scorer.coverage(self.test.sentences()))
        self.run.results.counts.update(tie_counts(self.curve[step]))
