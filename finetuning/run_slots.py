"""Fine-tune and test a slot tagger, alone or jointly with intents: MTOP, MultiATIS++, MASSIVE, xSID or your own files.

    accelerate launch run_slots.py --config recipes/mtop_joint.yaml --dataset_name mtop/ --output_dir OUT
    wuglab slots --model_name_or_path OUT --test_file de.test.conll --output_dir OUT_XSID

Without training data it only tests the model. A test file without labels gets predictions and no score.
"""

from collections import Counter
from dataclasses import dataclass

from wuglab.data.tasks.tagged import TaggedReader
from wuglab.engine.batches import shuffled_batches
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.methods.tasks.tag_scores import TagScorer, check_types, read_label_map
from wuglab.methods.tasks.tagger import Tagger, trainable_tagger
from wuglab.options import option
from wuglab.runs import finetuning
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.finetuning import TaggingArguments, TaskModelArguments
from wuglab.runs.flags import RunArguments
from wuglab.runs.run import start_run
from wuglab.runs.sets import SetArguments


@dataclass
class SlotArguments(TaggingArguments):
    """Slots and intents"""

    joint: bool | None = option(None, "Intents too. Unset: if the training data has them, or else if the model has.")


def main() -> None:
    groups = parse_arguments(
        __doc__, SetArguments, SlotArguments, TaggedReader, TaskModelArguments, RunArguments, FineTuningArguments
    )
    data, slots, reader, model_args, run_args, args = groups

    with start_run(*groups, writes=finetuning.WRITES) as run:
        checkpoint, label_map = model_args.checkpoint(), read_label_map(slots.label_map)
        sets = finetuning.load_sets(run, "slots", data, reader, run_args, args)

        if sets.train:
            joint = any(utterance.intent for utterance in sets.train) if slots.joint is None else slots.joint
            model = trainable_tagger(checkpoint, sets.train, joint, model_args.dropout)
        else:
            model = Tagger.load(checkpoint, slots.joint)
        tagger = Tagger(model, drop_space_pieces=slots.drop_space_pieces, **model_args.options(args))
        run.settings["joint"] = bool(tagger.intents)
        check_types(tagger, [list(own.values()) for own in sets.test.values()], label_map)

        if sets.train:
            # The loss is the mean over words plus the mean over intents, and the checkpoint is chosen on both.
            counts, scorer = Counter[str](), TagScorer(tagger)
            rows = tagger.training_rows(sets.train, slots.label_all_tokens, counts)
            batches = shuffled_batches(rows, tagger.collate, args)
            args.plan_validation(batches.epoch_steps, scorer.metrics if sets.validation else ())
            trainer = Trainer(model, args, batches, **finetuning.trainer_options(tagger, rows, scorer, sets))
            finetuning.fine_tune(run, trainer, tagger, sets, counts)

        finetuning.test(run, tagger, TagScorer(tagger, label_map), sets)


if __name__ == "__main__":
    main()
