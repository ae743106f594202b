"""The steps that the fine-tuning scripts share."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from transformers import set_seed

from wuglab.data.cache import digest
from wuglab.data.tasks.synthetic import task_sample
from wuglab.engine.trainer import Trainer
from wuglab.engine.training_arguments import FineTuningArguments
from wuglab.methods.tasks.task import Evaluation, TaskModel
from wuglab.methods.tasks.transfer import means, transfer_scores
from wuglab.options import option, require_at_least, require_shares
from wuglab.reports.transfer import run_summary
from wuglab.results.record import PREDICTIONS
from wuglab.runs.flags import ModelArguments, RunArguments
from wuglab.runs.output import CHECKPOINT, MODEL_FILES, TOKENIZER_FILES
from wuglab.runs.run import Run
from wuglab.runs.sets import Reader, SetArguments, Sets
from wuglab.runs.training import train

logger = logging.getLogger(__name__)

WRITES = (*MODEL_FILES, *TOKENIZER_FILES, CHECKPOINT, PREDICTIONS)
PLANNED = (
    "eval_strategy",
    "eval_steps",
    "save_strategy",
    "save_steps",
    "load_best_model_at_end",
    "metric_for_best_model",
)


class Scorer(Protocol):
    @property
    def metrics(self) -> Sequence[str]:
        """Those that may choose the checkpoint, with the default first."""

    def __call__(self, examples: Any, /) -> Evaluation: ...


@dataclass
class TaskModelArguments(ModelArguments):
    """Model"""

    max_seq_length: int | None = option(None, "Subwords in one input. Unset: as in its training, or the model's limit.")
    dropout: float | None = option(None, "Sets every dropout rate. Unset: the checkpoint's own.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, self, "max_seq_length")
        require_shares(self, "dropout")

    def options(self, args: FineTuningArguments) -> dict[str, Any]:
        """For a TaskModel."""
        own = {name: getattr(self, name) for name in ("max_seq_length", "batch_tokens", "fast_path")}
        tokenizer = self.checkpoint().tokenizer(self.tokenizer_name)
        return own | {"tokenizer": tokenizer, "device": args.device, "distributed": True}


@dataclass
class TaggingArguments:
    """Tagging"""

    label_map: list[str] | None = option(
        None, "OLD=NEW renames a type in the test's gold and predictions; NEW may be O."
    )
    label_all_tokens: bool = option(False, "Train on every subword of a word, and not on its first alone.")
    drop_space_pieces: bool | None = option(
        None, "Remove each lone ▁, so that a tag sits on a character. Unset: as trained."
    )


def load_sets(
    run: Run, task: str, data: SetArguments, read: Reader, run_args: RunArguments, args: FineTuningArguments
) -> Sets:
    if run_args.sample:
        data.use_sample(task_sample(task))
    sets = data.load_sets(task, read, run_args.encoding, args.do_train, args.do_eval, args.do_predict)
    run.results.counts.update(sets.counts)
    set_seed(args.seed)  # For the new head.
    return sets


def trainer_options(task: TaskModel, rows: Sequence[Any], scorer: Scorer, sets: Sets) -> dict[str, Any]:
    def validate() -> dict[str, float]:
        measures = means([scorer(examples) for examples in sets.validation.values()])
        values = {name: (measures[name].value or 0.0) if name in measures else 0.0 for name in scorer.metrics}
        return values | {"targets": sum(map(len, sets.validation.values()))}

    used_ids = {task.batched.pad_id}.union(*(row.ids for row in rows))
    task.batched.require_known(max(used_ids))
    return {
        "objective": task,
        "validate": validate if sets.validation else None,
        "used_ids": used_ids,
        "fast_path": task.batched.logits.fast,
        "processing_class": task.tokenizer,
    }


def fine_tune(run: Run, trainer: Trainer, task: TaskModel, sets: Sets, counts: Counter[str]) -> None:
    """Train, and save the model that did best on the validation data."""
    args = trainer.args
    run.settings.update({name: value for name, value in args.to_dict().items() if name in PLANNED})
    if not args.load_best_model_at_end:
        logger.info("No checkpoint is chosen on validation data, so the last model is kept.")
    task.settings["train_languages"] = sets.train_languages
    identity = {
        "the digest of the training data": digest([own[1:] for own in sets.train]),
        "the digest of the validation data": digest([own[1:] for data in sets.validation.values() for own in data]),
        "the number of embedding rows in the optimiser": trainer.used_rows and len(trainer.used_rows.ids),
    }
    train(run, trainer, identity)
    trainer.optimizer.state.clear()
    run.save_pretrained(task.model, task.tokenizer)
    run.results.counts.update({f"train_{name}": count for name, count in counts.items()})


def test(run: Run, task: TaskModel, scorer: Scorer, sets: Sets) -> None:
    named_sources = run.settings["train_languages"] or ()
    run.settings.update({name: value for name, value in task.settings.items() if name != "format"})
    results = {}
    for number, (name, examples) in enumerate(sets.test.items(), start=1):
        logger.info("[%d/%d] Predicting %s: %s examples.", number, len(sets.test), name, f"{len(examples):,}")
        results[name] = scorer(list(examples.values()))
        run.results.counts.update({f"test_{key}": count for key, count in results[name].counts.items()})
    if results:
        run.save_predictions(
            {"set": name, "id": index, **item}
            for name, own in results.items()
            for index, item in zip(sets.test[name], own.predictions, strict=True)
        )
        scores = transfer_scores(results, sets.test_split, task.settings.get("train_languages") or named_sources)
        run.results.scores += scores
        run.summary = run_summary(scores)
