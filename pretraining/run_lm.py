"""Train a masked or causal language model, from scratch or from a checkpoint, and follow its grammar.

    accelerate launch run_lm.py --config recipes/babyberta.yaml --train_file corpus.txt --output_dir OUT
    wuglab lm --config mlm --model_name_or_path FacebookAI/roberta-base --train_file corpus.txt --output_dir OUT

Without training text it only evaluates the model.
"""

from dataclasses import dataclass, replace
from functools import partial

from transformers import set_seed

from wuglab.data.cache import digest
from wuglab.data.suites import PairColumns
from wuglab.engine.batches import StepBatches, total_batch_size
from wuglab.engine.loading import Checkpoint
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import TrainingArguments
from wuglab.errors import require
from wuglab.methods.grammar.scorer import Scorer
from wuglab.methods.mlm.causal import NextTokens
from wuglab.methods.mlm.inputs import InputRules, Inputs
from wuglab.methods.mlm.masking import Masker, MaskingRule
from wuglab.methods.mlm.model import Architecture, continued_model, new_model
from wuglab.methods.mlm.perplexity import HeldOutText
from wuglab.methods.mlm.rows import RowOrder, StoredRows, StreamedRows
from wuglab.methods.mlm.sentences import SentenceRules
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer
from wuglab.options import option, require_at_least
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.corpus import CorpusArguments
from wuglab.runs.flags import ModelArguments, RunArguments
from wuglab.runs.output import CHECKPOINT, MODEL_FILES, TOKENIZER_FILES
from wuglab.runs.probing import PROBES, ProbeArguments, ProbeCallback
from wuglab.runs.run import start_run
from wuglab.runs.training import held_out_scores, train
from wuglab.runs.words import MILESTONES, MilestoneCallback, WordBudget, WordSchedule, schedule_words

STREAMED_EVAL_SAMPLES = 10_000


@dataclass
class DataArguments(CorpusArguments):
    """Data"""

    max_eval_samples: int | None = option(None, "Validation inputs to score. Unset: all; of a stream, 10,000.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, self, "max_eval_samples")


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(DataArguments, SentenceRules, InputRules, MaskingRule, RowOrder, WordBudget),
        *(ModelArguments, Architecture, TokenizerSettings, ProbeArguments, PairColumns),
        *(RunArguments, TrainingArguments),
    )
    data, sentence_rules, input_rules, masking, order, budget = groups[:6]
    model_args, architecture, tokenizer_settings, probe_args, pair_columns, run_args, args = groups[6:]

    writes = [*MODEL_FILES, *TOKENIZER_FILES, CHECKPOINT, MILESTONES, PROBES, PREDICTIONS]
    with start_run(*groups, writes=writes) as run:
        checkpoint = Checkpoint(model_args.model_name_or_path, model_args.model_revision, model_args.trust_remote_code)
        if sentence_rules.include_punctuation is None and checkpoint.name:
            as_trained = getattr(checkpoint.config(), "include_punctuation", None)
            sentence_rules = replace(sentence_rules, include_punctuation=as_trained)
        keeps_marks = run.settings["include_punctuation"] = sentence_rules.keeps_marks
        sets = data.load_sets(sentence_rules, run_args)
        pair_test = probe_args.load_test(pair_columns, run_args, keeps_marks)
        training_text = sets.pop("train", None)
        require(training_text or model_args.model_name_or_path, "Give --train_file to train, or a model to evaluate.")
        require(not (training_text and data.streaming) or args.max_steps > 0, "--streaming needs --max_steps.")
        validates = args.eval_strategy != "no" or args.eval_on_start
        require("validation" in sets or not validates, "Evaluation needs --validation_file or a validation split.")

        if checkpoint.name:
            tokenizer = checkpoint.tokenizer(model_args.tokenizer_name, allow_other_ids=bool(training_text))
        elif model_args.tokenizer_name:
            tokenizer = Checkpoint(model_args.tokenizer_name, None, model_args.trust_remote_code).tokenizer()
        else:
            tokenizer = train_tokenizer(training_text, tokenizer_settings, data.streaming)

        set_seed(args.seed)
        if checkpoint.name:
            model = continued_model(
                checkpoint, architecture, tokenizer, input_rules.max_seq_length, bool(training_text)
            )
        else:
            model = new_model(architecture, tokenizer, input_rules.max_seq_length)
        if hasattr(model.config, "include_punctuation") or not keeps_marks:
            model.config.include_punctuation = keeps_marks  # Later scoring follows suit.

        scorer = Scorer(
            model, tokenizer, fast_path=model_args.fast_path, batch_tokens=model_args.batch_tokens, distributed=True
        )
        probe = ProbeCallback(pair_test, scorer, probe_args.probe_steps, run) if pair_test else None
        max_inputs = data.max_eval_samples or (STREAMED_EVAL_SAMPLES if data.streaming else None)
        limits = {"validation": (max_inputs, data.streaming), "test": (None, False)}
        causal = scorer.encoder.causal
        run.settings["objective"] = "causal" if causal else "masked"
        rule = None if causal else masking
        held_out = {split: HeldOutText(sets[split], tokenizer, input_rules, rule, *limits[split]) for split in sets}
        counts = {split: text.counts for split, text in held_out.items()}

        step, schedule = 0, WordSchedule()
        if training_text:
            seed = args.seed if args.data_seed is None else args.data_seed
            inputs = Inputs(training_text, tokenizer, input_rules, seed)
            rows = (
                StreamedRows(inputs, masking, order)
                if data.streaming
                else StoredRows(inputs, masking, order, total_batch_size(args))
            )
            counts["train"] = rows.counts
            validation = held_out.pop("validation", None)
            if validation:
                args.schedule_validation(probe_args.probe_steps)
            collate = NextTokens(tokenizer) if causal else Masker(masking, tokenizer, seed)
            batches = StepBatches(rows, rows.size, collate, args)
            schedule = schedule_words(budget, rows, batches)
            milestones = MilestoneCallback(schedule, run, (model, tokenizer), validates=bool(validation))
            if probe:
                probe.extra_steps = schedule.milestones.values()
            trainer = Trainer(
                model,
                args,
                batches,
                validate=partial(validation.measure, scorer.encoder) if validation else None,
                fast_path=model_args.fast_path,
                processing_class=tokenizer,
                callbacks=[milestones, probe] if probe else [milestones],
            )
            identity = {
                "the digest of the tokenised corpus": inputs.identity(),
                "the digest of the validation text": validation and digest(sets["validation"].identity()),
                "the digest of the probe suite": pair_test and digest([pair_test.pairs, pair_test.frequencies]),
            }
            step = train(run, trainer, identity)
            run.save_pretrained(model, tokenizer)
            run.results.model = run.results.model or args.output_dir
        else:
            model.to(args.device)

        for split, text in held_out.items():
            run.results.scores += held_out_scores(split, text.measure(scorer.encoder), step=step)
        for split, own in counts.items():
            run.results.counts.update({f"{split}_{name}": count for name, count in own.items()})
        run.results.counts["parameters"] = model.num_parameters()
        if probe:
            probe.record(step)
        schedule.label(run.results.scores)


if __name__ == "__main__":
    main()
