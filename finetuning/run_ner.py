"""Fine-tune and test a named-entity tagger: WikiANN, MasakhaNER, or your own CoNLL or JSON lines files.

    accelerate launch run_ner.py --config recipes/wikiann.yaml --eval_languages en de sw --output_dir OUT
    wuglab ner --model_name_or_path dslim/bert-base-NER --test_file test.conll --output_dir OUT

Without training data it only tests the model. A test file without tags gets predictions and no score.
"""

from collections import Counter

from wuglab.data.tasks.tagged import TaggedReader
from wuglab.engine.batches import shuffled_batches
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.methods.tasks.tag_scores import TagScorer, check_types, read_label_map
from wuglab.methods.tasks.tagger import Tagger, trainable_tagger
from wuglab.runs import finetuning
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.finetuning import TaggingArguments, TaskModelArguments
from wuglab.runs.flags import RunArguments
from wuglab.runs.run import start_run
from wuglab.runs.sets import SetArguments


def main() -> None:
    groups = parse_arguments(
        __doc__, SetArguments, TaggedReader, TaggingArguments, TaskModelArguments, RunArguments, FineTuningArguments
    )
    data, reader, tagging, model_args, run_args, args = groups

    with start_run(*groups, writes=finetuning.WRITES) as run:
        checkpoint, label_map = model_args.checkpoint(), read_label_map(tagging.label_map)
        sets = finetuning.load_sets(run, "ner", data, reader, run_args, args)

        if sets.train:
            model = trainable_tagger(checkpoint, sets.train, joint=False, dropout=model_args.dropout)
        else:
            model = Tagger.load(checkpoint, joint=False)
        tagger = Tagger(model, drop_space_pieces=tagging.drop_space_pieces, **model_args.options(args))
        check_types(tagger, [list(own.values()) for own in sets.test.values()], label_map)

        if sets.train:
            counts, scorer = Counter[str](), TagScorer(tagger)
            rows = tagger.training_rows(sets.train, tagging.label_all_tokens, counts)
            batches = shuffled_batches(rows, tagger.collate, args)
            args.plan_validation(batches.epoch_steps, scorer.metrics if sets.validation else ())
            trainer = Trainer(model, args, batches, **finetuning.trainer_options(tagger, rows, scorer, sets))
            finetuning.fine_tune(run, trainer, tagger, sets, counts)

        finetuning.test(run, tagger, TagScorer(tagger, label_map), sets)


if __name__ == "__main__":
    main()
