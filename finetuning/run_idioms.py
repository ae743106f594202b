"""Fine-tune and test a detector of idiomatic use: MAGPIE, SemEval-2022 Task 2A or your own table.

    accelerate launch run_idioms.py --config recipes/magpie_span.yaml --dataset_name magpie-corpus/ --output_dir OUT
    wuglab idioms --model_name_or_path OUT --test_file sentences.csv --output_dir OUT_MINE

Without training data it only tests the model. Without --config the recipe is magpie_span, but a trained
detector keeps its own way to read.
"""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Literal

from wuglab.data.tasks.idioms import LABEL_NAMES, IdiomReader
from wuglab.engine.batches import shuffled_batches
from wuglab.engine.loading import Checkpoint
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.errors import require
from wuglab.methods.idioms.detector import IdiomDetector, IdiomPooling
from wuglab.methods.idioms.naming import Placement
from wuglab.methods.idioms.scores import idiom_groups
from wuglab.methods.idioms.tokens import PlainInit
from wuglab.methods.tasks.spans import trainable_span_model
from wuglab.options import option, require_at_least
from wuglab.runs import finetuning, idioms
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.finetuning import TaskModelArguments
from wuglab.runs.flags import RunArguments
from wuglab.runs.idioms import StudyArguments
from wuglab.runs.run import start_run
from wuglab.runs.sets import SetArguments


@dataclass
class InputArguments:
    """What the model reads"""

    pooling: IdiomPooling | None = option(None, "The span's mean or first state, or the summary token. Unset: mean.")
    context_sentences: int | None = option(None, "Neighbouring sentences on each side. Unset: 0.")
    include_idiom: bool | None = option(None, "Add the dictionary form as a second text.")
    mark_span: bool | None = option(None, "Put an asterisk on each side of the span.")
    window_before: int | None = option(None, "Subwords before the span. Unset: as many as fit.")
    window_after: int | None = option(None, "Subwords after it.")
    idiom_tokens: Literal["none", "dictionary", "surface"] | None = option(
        None, "Make the span one token, named after the dictionary form (option 1) or its own text (option 2)."
    )
    token_placement: Placement | None = option(None, "In place of the words, or after them. Unset: replace.")
    token_init: PlainInit | None = option(None, "Of tokens that the model lacks. Unset: subwords.")

    def __post_init__(self) -> None:
        require_at_least(0, self, "context_sentences", "window_before", "window_after")


def default_recipe(flags: Namespace) -> str | None:
    checkpoint = Checkpoint(flags.model_name_or_path, flags.model_revision, flags.trust_remote_code)
    return "magpie_training" if checkpoint.name and hasattr(checkpoint.config(), "num_spans") else "magpie_span"


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(SetArguments, InputArguments, StudyArguments, IdiomReader),
        *(TaskModelArguments, RunArguments, FineTuningArguments),
        default_recipe=default_recipe,
    )
    data, inputs, study, reader, model_args, run_args, args = groups

    with start_run(*groups, writes=finetuning.WRITES) as run:
        checkpoint, hits = model_args.checkpoint(), study.corpus_hits()
        read = idioms.Recorder(reader, study.literal_share, run.results.counts)
        idioms.use_other_splits(data, reader, run_args.encoding)
        sets = idioms.prepared(
            finetuning.load_sets(run, "idioms", data, read, run_args, args), study, run.results.counts
        )
        has_context = any(text.strip() for usage in sets.train for text in (*usage.before, *usage.after))
        require(
            has_context or not (sets.train and inputs.context_sentences),
            "The training data has no neighbouring sentences. Set --context_sentences 0, or use MAGPIE's own files.",
        )

        if sets.train:
            pooling = inputs.pooling or getattr(checkpoint.config(), "wuglab", {}).get("pooling")
            model = trainable_span_model(checkpoint, LABEL_NAMES, IdiomDetector.spans_for(pooling), model_args.dropout)
        else:
            model = IdiomDetector.load(checkpoint)
        token_seed = args.seed if sets.train else None
        detector = IdiomDetector(model, **asdict(inputs), token_seed=token_seed, **model_args.options(args))
        idioms.add_idiom_tokens(detector, sets, run.results.counts)

        if sets.train:
            for *_, usages in idioms.scored_sets(sets):  # A row that cannot be encoded should fail before training.
                detector.rows(list(usages.values()), Counter())
            detector.settings["idioms"] = sorted({usage.idiom for usage in read.usages.values()})
            counts = Counter[str]()
            rows = detector.rows(sets.train, counts)
            batches = shuffled_batches(rows, detector.collate, args)
            args.plan_validation(batches.epoch_steps, detector.metrics if sets.validation else ())
            trainer = Trainer(model, args, batches, **finetuning.trainer_options(detector, rows, detector, sets))
            finetuning.fine_tune(run, trainer, detector, sets, counts)

        trained = (usage.idiom for usage in sets.train)
        idioms.score_sets(run, detector, sets, idiom_groups(read.usages.values(), trained, hits))


if __name__ == "__main__":
    main()
