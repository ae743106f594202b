"""Score a masked or causal language model on minimal pairs: Zorro, BLiMP, MultiBLiMP or your own.

    wuglab minimal-pairs --model_name_or_path FacebookAI/roberta-base --sample --output_dir OUT
    wuglab minimal-pairs --model_name_or_path MODEL --suite zorro/ --suite_format zorro --methods holistic pll \\
        --output_dir OUT
"""

from dataclasses import dataclass, replace

from wuglab.data.frequencies import DEFAULT_COLUMN, read_frequencies
from wuglab.data.suites import PairColumns, SuiteFormat, read_suite
from wuglab.data.synthetic import sample
from wuglab.errors import require
from wuglab.methods.grammar.methods import FREQUENCY, Reduction
from wuglab.methods.grammar.minimal_pairs import PairTest, accuracies, tie_counts
from wuglab.options import option, require_at_least
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.flags import OutputArguments, RunArguments, ScorerArguments, require_methods
from wuglab.runs.run import start_run


@dataclass
class PairArguments:
    """Minimal pairs"""

    suite: str | None = option(
        None,
        "A file, a folder or a Hub dataset. Also --dataset_name or --test_file.",
        aliases=["--dataset_name", "--test_file"],
    )
    suite_format: SuiteFormat | None = option(
        None, "Required, unless converted. In zorro files the bad sentence comes first."
    )
    dataset_revision: str | None = option(None, "A branch, tag or commit of a suite on the Hub.")
    eval_languages: list[str] | None = option(None, "Of MultiBLiMP, such as eng deu. Unset: all.")
    max_pairs: int | None = option(None, "Only the first so many pairs of each paradigm.")
    methods: list[str] | None = option(
        None, "From holistic, pll, pll_word_l2r, causal and frequency. Unset: pll or causal, as suits the model."
    )
    reduction: Reduction | None = option(None, "Over a sentence's tokens. Unset: mean for holistic, else sum.")
    frequency_file: str | None = option(None, "A table of words and counts. Adds the frequency baseline.")
    frequency_column: str = option(DEFAULT_COLUMN, "The column of counts.")
    lowercase: bool = option(False, "For a model of lower-cased text whose tokenizer does not lower-case.")
    include_punctuation: bool | None = option(None, "Keep final marks. Unset: unless `wuglab lm` trained without them.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_pairs")
        require_methods(self.methods, "--methods")


def main() -> None:
    groups = parse_arguments(__doc__, PairArguments, PairColumns, ScorerArguments, OutputArguments, RunArguments)
    args, columns, model_args, _, run_args = groups

    with start_run(*groups, writes=[PREDICTIONS]) as run:
        if run_args.sample and not args.suite:
            args.suite, args.suite_format = sample().suite, "zorro"
            args.frequency_file = args.frequency_file or sample().frequencies
        require(args.suite, "There are no pairs. Give --suite and --suite_format, or try --sample.")
        pairs = read_suite(
            args.suite,
            args.suite_format,
            columns,
            max_pairs=args.max_pairs,
            languages=args.eval_languages,
            revision=args.dataset_revision,
            encoding=run_args.encoding,
        )
        frequencies = None
        if args.frequency_file:
            frequencies = read_frequencies(args.frequency_file, args.frequency_column, run_args.encoding)
        keeps_marks = args.include_punctuation is not False
        test = PairTest(pairs, args.methods, frequencies, args.reduction, args.lowercase, keeps_marks)

        scorer = None
        if set(args.methods or ()) != {FREQUENCY}:
            scorer = model_args.load_scorer()
            if args.include_punctuation is None:
                test = replace(test, include_punctuation=getattr(scorer.model.config, "include_punctuation", True))
            run.results.counts.update(scorer.coverage(test.sentences()))
        run.settings.update(methods=test.checked_methods(scorer), include_punctuation=test.include_punctuation)

        predictions = test.predict(scorer)
        run.save_predictions(predictions)
        run.results.scores += accuracies(predictions)
        run.results.counts["identical_pairs"] = sum(pair.good == pair.bad for pair in pairs)
        run.results.counts.update(tie_counts(run.results.scores))


if __name__ == "__main__":
    main()
