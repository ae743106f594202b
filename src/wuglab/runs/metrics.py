"""The flags that the commands on metrics share."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

from wuglab.data.files import existing_file
from wuglab.data.sentence_pairs import Pair, PairLayout, read_pairs
from wuglab.data.synthetic_pairs import PAIRS, PARSES, pair_sample
from wuglab.data.tasks.sources import Source
from wuglab.data.treebanks import TreeReader
from wuglab.errors import require
from wuglab.methods.similarity.other_metrics import Values
from wuglab.methods.similarity.parsing import Parse, given_parses, model_name
from wuglab.methods.similarity.scorer import MetricScorer
from wuglab.methods.similarity.settings import PRESETS, MetricOptions
from wuglab.options import option, require_at_least
from wuglab.runs.flags import RunArguments
from wuglab.runs.resources import join_processes
from wuglab.runs.run import Run
from wuglab.runs.sets import subset

logger = logging.getLogger(__name__)

TUNED_ON = {"msbert": "the STS benchmark", "bleurt": "WMT's ratings of 2015 to 2018"}
SAMPLE_METRICS = ["bleu", "chrf"]


def warn_of_leaks(names: Sequence[str]) -> None:
    for name in TUNED_ON.keys() & names:
        logger.warning(
            "%s was tuned on %s. On that data it agrees with people more than it would elsewhere.", name, TUNED_ON[name]
        )


@dataclass
class MetricArguments:
    """Metrics to compute"""

    metrics: list[str] | None = option(
        None,
        "Each as [NAME=]METRIC[:MODEL]: bertscore, moverscore, xmoverscore, sbert, msbert, labse, muse, sbert_wk, "
        "bert_mean, bleurt, bleu, chrf, bleu1, embedding:MODEL, regressor:MODEL, evaluate:MODULE[:KEY], "
        "python:FILE:FUNCTION or column:NAME.",
    )
    model_name_or_path: str | None = option(None, "An encoder for all metrics that name none, in place of their own.")
    model_revision: str | None = option(None, "Its branch, tag or commit on the Hub.")
    trust_remote_code: bool = option(False, "Run Python code that comes with a model.")
    fast_path: bool = option(True, "Skip padding and unused layers. Results are equal up to rounding.")
    batch_tokens: int | None = option(None, "Tokens in a batch. Unset: 4096 on CPU, else 16384.")
    use_cpu: bool = option(False, "Even if there is a GPU.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "batch_tokens")
        require(self.model_name_or_path or not self.model_revision, "--model_revision needs --model_name_or_path.")

    def scorer(self, options: MetricOptions, run_args: RunArguments) -> MetricScorer:
        own = asdict(self)
        device = partial(join_processes, own.pop("use_cpu"))
        own["metrics"] = (
            self.metrics or (SAMPLE_METRICS + ["bertscore"] * bool(self.model_name_or_path)) * run_args.sample
        )
        scorer = MetricScorer(**own, **asdict(options), device=device, distributed=True, keep_models=False)
        warn_of_leaks([name for name in TUNED_ON if any(each.argument == PRESETS[name][1] for each in scorer.names)])
        return scorer


def score_pairs(run: Run, scorer: MetricScorer, pairs: Sequence[Pair]) -> dict[str, Values]:
    scores = scorer.score_pairs(pairs)
    run.settings["metrics_used"] = list(scorer.about.values())
    run.results.counts.update(scorer.counts)
    run.results.counts.update({f"missing_{name}": values.count(None) for name, values in scores.items()})
    return scores


@dataclass
class PairFileArguments:
    """Pairs"""

    pairs_file: str | None = option(
        None,
        "A table of sentence1 and sentence2, or of mt with ref or src; and score. Also --test_file.",
        aliases=["--test_file"],
    )
    layout: PairLayout | None = option(None, "Of a file without a header.")
    source_language: str | None = option(None, "Of src, unless there is a column lp.")
    target_language: str | None = option(None, "Of mt and ref. Unset: en.")
    max_pairs: int | None = option(None, "A random subset, the same for any seed.")
    parses_file: list[str] | None = option(None, "CoNLL-U files with the sentences' trees, in place of spaCy's.")
    spacy_models: list[str] | None = option(None, "Such as de=de_core_news_lg. Unset: each language's small model.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_pairs")
        require(all("=" in own for own in self.spacy_models or ()), "Write --spacy_models as LANGUAGE=MODEL.")

    def read(self, run_args: RunArguments, with_scores: bool = True) -> dict[int, Pair]:
        """By their place in the file."""
        if run_args.sample and not self.pairs_file:
            self.pairs_file, self.parses_file = pair_sample(PAIRS), self.parses_file or [pair_sample(PARSES)]
        require(self.pairs_file, "There are no pairs. Give --pairs_file, or try --sample.")
        path = existing_file(str(self.pairs_file))
        return subset(
            read_pairs(path, self.layout, run_args.encoding, self.source_language, self.target_language, with_scores),
            self.max_pairs,
        )

    def given_parses(self, encoding: str) -> dict[str, Parse]:
        sources = [Source(existing_file(name), "test", encoding) for name in self.parses_file or ()]
        return given_parses(TreeReader(merge_multiword_tokens=True).read(sources, Counter()))

    def spacy_model(self, language: str) -> str:
        return model_name(language, dict(own.split("=", 1) for own in self.spacy_models or ()))
