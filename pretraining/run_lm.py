"""Train a masked or causal language model, from scratch or from a checkpoint, and follow its grammar.

    accelerate launch run_lm.py --config recipes/babyberta.yaml --train_file corpus.txt --output_dir OUT
    wuglab lm --config mlm --model_name_or_path FacebookAI/roberta-base --train_file corpus.txt --output_dir OUT

Without training text it only evaluates the model.
"""

import sys
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from transformers import set_seed

from wuglab.data.cache import digest
from wuglab.data.suites import PairColumns
from wuglab.engine.batches import StepBatches
from wuglab.engine.loading import Checkpoint
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import TrainingArguments
from wuglab.errors import require
from wuglab.methods.grammar.scorer import Scorer
from wuglab.methods.mlm.causal import NextTokens
from wuglab.methods.mlm.inputs import InputRules, Inputs
from wuglab.methods.mlm.languages import language_tags
from wuglab.methods.mlm.masking import Masker, MaskingRule
from wuglab.methods.mlm.model import Architecture, continued_model, freeze_lower_layers, new_model
from wuglab.methods.mlm.perplexity import HeldOutText
from wuglab.methods.mlm.preview import preview
from wuglab.methods.mlm.rows import RowOrder
from wuglab.methods.mlm.sentences import SentenceRules, joined
from wuglab.methods.mlm.tokenizer import TokenizerSettings, train_tokenizer
from wuglab.options import option
from wuglab.results.record import PREDICTIONS
from wuglab.runs.arguments import parse_arguments
from wuglab.runs.corpus import LanguageArguments, Texts
from wuglab.runs.flags import ModelArguments, RunArguments
from wuglab.runs.lm_rows import language_scores, training_rows
from wuglab.runs.output import CHECKPOINT, MODEL_FILES, TOKENIZER_FILES
from wuglab.runs.probing import PROBES, ProbeArguments, ProbeCallback
from wuglab.runs.run import start_run
from wuglab.runs.training import held_out_scores, train
from wuglab.runs.words import MILESTONES, MilestoneCallback, WordBudget, WordSchedule, schedule_words


@dataclass
class PreviewArguments:
    """A look at the data"""

    show_examples: int = option(0, "Print so many of the first training inputs, as masked.")
    dry_run: bool = option(False, "Stop before training, and write nothing.")


def main() -> None:
    groups = parse_arguments(
        __doc__,
        *(LanguageArguments, SentenceRules, InputRules, MaskingRule, RowOrder, WordBudget, PreviewArguments),
        *(ModelArguments, Architecture, TokenizerSettings, ProbeArguments, PairColumns),
        *(RunArguments, TrainingArguments),
    )
    data, sentence_rules, input_rules, masking, order, budget, look = groups[:7]
    model_args, architecture, tokenizer_settings, probe_args, pair_columns, run_args, args = groups[7:]

    writes = [*MODEL_FILES, *TOKENIZER_FILES, CHECKPOINT, MILESTONES, PROBES, PREDICTIONS]
    with start_run(*groups, writes=writes) as run:
        checkpoint = Checkpoint(model_args.model_name_or_path, model_args.model_revision, model_args.trust_remote_code)
        as_trained = checkpoint.config().to_dict() if checkpoint.name else {}
        if sentence_rules.include_punctuation is None:
            sentence_rules = replace(sentence_rules, include_punctuation=as_trained.get("include_punctuation"))
        if data.insert_lang_tag is None:
            data.insert_lang_tag = run.settings["insert_lang_tag"] = as_trained.get("insert_lang_tag", False)
        keeps_marks = run.settings["include_punctuation"] = sentence_rules.keeps_marks
        sets = data.load_texts(sentence_rules, run_args, marks_spans=bool(masking.span_unit))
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
            tokenizer = train_tokenizer(joined(list(training_text.values())), tokenizer_settings, data.streaming)
        languages = sorted({language for texts in (training_text or {}, *sets.values()) for language in texts})
        tags = language_tags(tokenizer, languages, bool(training_text)) if data.insert_lang_tag else {}

        set_seed(args.seed)
        if checkpoint.name:
            model = continued_model(
                checkpoint, architecture, tokenizer, input_rules.max_seq_length, bool(training_text)
            )
        else:
            model = new_model(architecture, tokenizer, input_rules.max_seq_length)
        if architecture.trainable_layers is not None:
            freeze_lower_layers(model, architecture.trainable_layers)
        if hasattr(model.config, "include_punctuation") or not keeps_marks:
            model.config.include_punctuation = keeps_marks  # Later scoring follows suit.
        if "insert_lang_tag" in as_trained or tags:
            model.config.insert_lang_tag = bool(tags)

        scorer = Scorer(
            model, tokenizer, fast_path=model_args.fast_path, batch_tokens=model_args.batch_tokens, distributed=True
        )
        probe = ProbeCallback(pair_test, scorer, probe_args.probe_steps, run) if pair_test else None
        causal = scorer.encoder.causal
        require(not causal or not (masking.span_unit or tags), "Spans and language tags need a masked LM.")
        run.settings["objective"] = "causal" if causal else "masked"
        seed = args.seed if args.data_seed is None else args.data_seed

        def inputs_of(texts: Texts) -> dict[str, Inputs]:
            return {name: Inputs(own, tokenizer, input_rules, seed, tags.get(name)) for name, own in texts.items()}

        limits = {"validation": (data.validation_limit, data.streaming), "test": (None, False)}
        held_out = {
            split: HeldOutText(list(inputs_of(texts).values()), None if causal else masking, *limits[split])
            for split, texts in sets.items()
        }
        counted: dict[str, Any] = dict(held_out)

        step, schedule = 0, WordSchedule()
        if training_text:
            inputs = inputs_of(training_text)
            rows = counted["train"] = training_rows(inputs, data, masking, order, args)
            validation = held_out.pop("validation", None)
            if validation:
                args.schedule_validation(probe_args.probe_steps)
            collate = NextTokens(tokenizer) if causal else Masker(masking, tokenizer, seed, tagged=bool(tags))
            if look.show_examples > 0 and run.is_main:
                print(preview(collate(list(islice(rows(0), look.show_examples)), 0), tokenizer))
            if look.dry_run:
                sys.exit()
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
                "the digest of the tokenised corpus": digest([own.identity() for own in inputs.values()]),
                "the size of a monolingual batch": data.monolingual_batches and args.per_device_train_batch_size,
                "the digest of the validation text": validation
                and digest([own.identity() for own in sets["validation"].values()]),
                "the digest of the probe suite": pair_test and digest([pair_test.pairs, pair_test.frequencies]),
            }
            step = train(run, trainer, identity)
            run.save_pretrained(model, tokenizer)
            run.results.scores += language_scores(rows)
            run.results.model = run.results.model or args.output_dir
        else:
            model.to(args.device)

        for split, text in held_out.items():
            run.results.scores += held_out_scores(split, text.measure(scorer.encoder), step=step)
        for split, own in counted.items():
            run.results.counts.update({f"{split}_{name}": count for name, count in own.counts.items()})
        run.results.counts["parameters"] = model.num_parameters()
        if probe:
            probe.record(step)
        schedule.label(run.results.scores)


if __name__ == "__main__":
    main()
