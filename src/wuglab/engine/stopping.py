"""Early stopping that follows from the logged validations, and so holds across a resumed run."""

import logging
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

logger = logging.getLogger(__name__)


class EarlyStopping(TrainerCallback):
    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **unused: Any) -> None:
        control.should_training_stop |= self._is_over(args, state)

    def on_evaluate(self, args: Any, state: TrainerState, control: TrainerControl, **unused: Any) -> None:
        if self._is_over(args, state):
            logger.info("Stopping at step %d, after %d validations without gain.", state.global_step, self.patience)
            control.should_training_stop, control.should_save = True, args.save_strategy != "no"

    def _is_over(self, args: Any, state: TrainerState) -> bool:
        key, sign = (
            "eval_" + (args.metric_for_best_model or "loss").removeprefix("eval_"),
            1 if args.greater_is_better else -1,
        )
        # The model of step 0 is never saved, so it is not one to beat.
        values = [sign * entry[key] for entry in state.log_history if key in entry and entry["step"]]
        return bool(values) and len(values) - 1 - values.index(max(values)) >= self.patience
