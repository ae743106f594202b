"""TrainingArguments with safer defaults, and refusals where an option would have no effect."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import transformers
from transformers.trainer_utils import SaveStrategy

from wuglab.errors import require
from wuglab.options import option, require_at_least

# Each with the only value that it may have, and what to do instead.
FIXED = {
    "auto_find_batch_size": (False, "Lower the batch size and raise --gradient_accumulation_steps."),
    "average_tokens_across_devices": (True, "The loss is always the mean over all of a step's targets."),
    "ignore_data_skip": (False, "A resumed run always goes on with the next batch."),
    "train_sampling_strategy": ("random", "Batches run without padding, so grouping them gains nothing."),
}
ADAMW = ("adamw_torch", "adamw_torch_fused")
MAX_VALIDATION_STEPS, VALIDATIONS_AN_EPOCH = 500, 5


@dataclass
class TrainingArguments(transformers.TrainingArguments):
    """Trainer"""

    muon_learning_rate: float | None = option(None, "If set, Muon trains the layers' matrices, and AdamW the rest.")
    adam_bias_correction: bool = option(True, "BabyBERTa trained without it.")
    early_stopping_patience: int | None = option(None, "Stop after so many validations without a new best; 0 never.")
    logging_first_step: bool = option(True, "Log the first step's loss.")
    logging_nan_inf_filter: bool = option(False, "Hide non-finite losses. Without it they stop the run.")
    save_steps: float = option(2000, "Steps between checkpoints, or a share of the run.")
    save_total_limit: int | None = option(2, "Checkpoints to keep; 0 keeps all.")
    ddp_find_unused_parameters: bool | None = option(None, "Unset: only on the plain path.")

    eval_steps: float | None = option(None, "Steps between validations, or a share of the run.")
    greater_is_better: bool | None = option(None, "Unset: false, as suits loss and perplexity.")
    disable_tqdm: bool | None = option(None, "Unset: show a progress bar only on a terminal.")

    push_to_hub: bool = option(False, "Publish the finished folder, as `wuglab push` does.")
    hub_private_repo: bool | None = option(True, "If false, a new repository is public.")

    eval_strategy: str | None = option(None, "no, steps or epoch. Unset: steps, if there is validation text.")

    def __post_init__(self) -> None:
        for name, (value, advice) in FIXED.items():
            require(getattr(self, name) == value, f"--{name} cannot be changed from {value}. {advice}")
        require_at_least(1, self, "per_device_train_batch_size", "gradient_accumulation_steps")
        require_at_least(0, self, "early_stopping_patience")
        require_at_least(
            0, self, "learning_rate", "muon_learning_rate", "weight_decay", "adam_epsilon", "seed", "data_seed"
        )
        require(self.max_steps != 0 and self.num_train_epochs > 0, "--max_steps and --num_train_epochs must be over 0.")
        self.publishes, self.push_to_hub = self.push_to_hub, False  # The stock push would send checkpoints too.
        adamw = self.optim in ADAMW
        require(self.adam_bias_correction or adamw, f"--optim {self.optim} needs --adam_bias_correction true.")
        require(adamw or not self.muon_learning_rate, f"Muon goes with AdamW. Leave out --optim {self.optim}.")
        self._check_best_metric()
        if self.disable_tqdm is None:
            self.disable_tqdm = not sys.stderr.isatty()
        self.validates_if_possible = self.eval_strategy is None
        if self.eval_strategy is None and self.load_best_model_at_end:
            self.eval_strategy, self.eval_steps = self.save_strategy, self.eval_steps or self.save_steps
        self.eval_strategy = self.eval_strategy or "no"
        super().__post_init__()
        for name in self.report_to:
            installed = transformers.integrations.get_available_reporting_integrations()
            require(name in installed, f"--report_to {name} is not installed. Try `pip install {name}`.")

    def _check_best_metric(self) -> None:
        best = (self.metric_for_best_model or "loss").removeprefix("eval_")
        require(best in ("loss", "perplexity"), "--metric_for_best_model must be loss or perplexity.")
        if self.metric_for_best_model and self.greater_is_better is None:
            self.greater_is_better = False

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"push_to_hub": self.publishes}

    def schedule_validation(self, default_steps: int) -> None:
        if self.validates_if_possible and self.eval_strategy == "no":
            self.eval_strategy, self.eval_on_start = transformers.IntervalStrategy.STEPS, True
            self.eval_steps = self.eval_steps or default_steps

    @property
    def n_gpu(self) -> int:
        # nn.DataParallel would cut a packed row apart. Several GPUs are for `accelerate launch`.
        return min(1, super().n_gpu)


@dataclass
class FineTuningArguments(TrainingArguments):
    """Trainer"""

    do_train: bool = option(True, "Train, if there is training data.")
    do_eval: bool = option(True, "Validate during training, if there is validation data.")
    do_predict: bool = option(True, "Test at the end, if there is test data.")
    logging_steps: float = option(100, "Steps between logged losses, or a share of the run.")
    eval_steps: float | None = option(None, "Steps between validations. Unset: a fifth of an epoch, and at most 500.")
    save_steps: float = option(None, "Steps between checkpoints. Unset: at each validation.")
    save_strategy: str = option("steps", "When to save checkpoints.", choices=["no", "steps", "epoch", "best"])
    load_best_model_at_end: bool = option(None, "Unset: if there are validation data and checkpoints.")
    metric_for_best_model: str | None = option(
        None, "Unset: f1, f1_and_intent for a joint model, macro_f1 or accuracy."
    )
    greater_is_better: bool | None = option(True, "Of that metric.")

    def __post_init__(self) -> None:
        # These are settled once the data is known.
        self.asked = self.load_best_model_at_end, self.save_steps
        self.load_best_model_at_end, self.save_steps = False, self.save_steps or MAX_VALIDATION_STEPS
        super().__post_init__()

    def _check_best_metric(self) -> None:
        """`plan_validation` does, when the task's metrics are known."""

    def plan_validation(self, epoch_steps: int, metrics: Sequence[str]) -> None:
        """Validate and save in step, and keep the best model by the first of `metrics`. With none, there is no data."""
        keeps_best, save_steps = self.asked
        interval = max(1, min(epoch_steps // VALIDATIONS_AN_EPOCH, MAX_VALIDATION_STEPS))
        if not metrics:
            wanted = keeps_best or self.eval_on_start or (self.do_eval and self.eval_strategy != "no")
            require(not wanted, "There is no validation data. Give --validation_file.")
            self.eval_strategy, self.metric_for_best_model = transformers.IntervalStrategy.NO, None
            return
        best = self.metric_for_best_model = (self.metric_for_best_model or metrics[0]).removeprefix("eval_")
        require(best in metrics, f"--metric_for_best_model must be one of {', '.join(metrics)}.")
        if self.validates_if_possible:
            self.eval_strategy = transformers.IntervalStrategy("epoch" if self.save_strategy == "epoch" else "steps")
        self.eval_steps = self.eval_steps or save_steps or interval
        possible = self.eval_strategy != "no" and self.save_strategy != "no"
        require(possible or not keeps_best, "--load_best_model_at_end needs validation and checkpoints.")
        self.load_best_model_at_end = possible and keeps_best is not False
        if self.load_best_model_at_end and self.save_strategy != "best":
            require(
                save_steps in (None, self.eval_steps) or self.eval_strategy == "epoch",
                "The best model could go unsaved. Give --save_steps the value of --eval_steps, or leave it out.",
            )
            self.save_strategy, self.save_steps = SaveStrategy(self.eval_strategy), self.eval_steps
