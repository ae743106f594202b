"""Fine-tune and test a model of word sense in context: WiC, XL-WiC or your own pairs.

    accelerate launch run_wic.py --config recipes/xlwic.yaml --dataset_name xlwic_datasets/ --output_dir OUT
    wuglab wic --model_name_or_path OUT --test_file ja_test_data.txt --output_dir OUT_JA

Without training data it only tests the model. A test file without labels gets predictions and no score.
"""

from collections import Counter
from dataclasses import dataclass

from wuglab.data.tasks.wic import LABEL_NAMES, read_wic
from wuglab.engine.batches import shuffled_batches
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.methods.tasks.spans import Pooling, trainable_span_model
from wuglab.methods.tasks.wic import SPANS, WordInContext, marked
from wuglab.options import option
from wuglab.runs import finetuning
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.finetuning import TaskModelArguments
from wuglab.runs.flags import RunArguments
from wuglab.runs.run import start_run
from wuglab.runs.sets import SetArguments


@dataclass
class WicArguments:
    """Span head"""

    pooling: Pooling | None = option(
        None, "Over a word's subwords. EntityCS takes the first. Unset: as trained, or mean."
    )


def main() -> None:
    groups = parse_arguments(__doc__, SetArguments, WicArguments, TaskModelArguments, RunArguments, FineTuningArguments)
    data, head, model_args, run_args, args = groups

    with start_run(*groups, writes=finetuning.WRITES) as run:
        checkpoint = model_args.checkpoint()
        sets = finetuning.load_sets(run, "wic", data, read_wic, run_args, args)

        if sets.train:
            model = trainable_span_model(checkpoint, LABEL_NAMES, SPANS, model_args.dropout)
        else:
            model = WordInContext.load(checkpoint)
        wic = WordInContext(model, pooling=head.pooling, **model_args.options(args))

        if sets.train:
            # A pair that cannot be encoded should fail now, and not after the training.
            for pairs in (*sets.validation.values(), *(own.values() for own in sets.test.values())):
                wic.rows(marked(pairs), Counter())
            counts = Counter[str]()
            rows = wic.rows(marked(sets.train), counts)
            batches = shuffled_batches(rows, wic.collate, args)
            args.plan_validation(batches.epoch_steps, wic.metrics if sets.validation else ())
            trainer = Trainer(model, args, batches, **finetuning.trainer_options(wic, rows, wic, sets))
            finetuning.fine_tune(run, trainer, wic, sets, counts)

        finetuning.test(run, wic, wic, sets)


if __name__ == "__main__":
    main()
