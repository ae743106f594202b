"""The Trainer that all training goes through."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import torch
import transformers
from torch import Tensor, nn
from transformers import PreTrainedModel, TrainerCallback, TrainerControl

from wuglab.engine.batches import IGNORED, Batch, StepBatches
from wuglab.engine.dropout import use_bulk_dropout
from wuglab.engine.forward import ChosenLogits
from wuglab.engine.muon import MuonWithAdamW, parameter_groups
from wuglab.engine.objective import CrossEntropyInPlace, Objective
from wuglab.engine.stopping import EarlyStopping
from wuglab.engine.training_arguments import ADAMW, TrainingArguments
from wuglab.engine.used_rows import UsedRows
from wuglab.errors import require

LARGE_VOCABULARY = 2**16


class Trainer(transformers.Trainer):
    """Minimises the mean cross-entropy over all labelled positions of a step, however the step is divided.

    The stock class multiplies an encoder's loss by the number of processes and of accumulation steps.
    `validate` returns metrics and replaces the evaluation loop. Given `used_ids`, every token id that the batches
    hold, the fast path keeps gradients and Adam's state for those rows of the embeddings alone.
    """

    control: TrainerControl
    optimizer: Any

    def __init__(
        self,
        model: PreTrainedModel,
        args: TrainingArguments,
        batches: StepBatches,
        validate: Callable[[], dict[str, float]] | None = None,
        fast_path: bool = True,
        objective: Objective | None = None,
        used_ids: Collection[int] | None = None,
        **options: Any,
    ) -> None:
        # Compiled graphs cannot follow per-batch hooks, and NEFTune's noise depends on the padded length.
        fast_path = fast_path and not args.torch_compile and args.neftune_noise_alpha is None
        self.objective = objective or Objective()
        self.logits = ChosenLogits(model, fast_path, bool(args.activation_checkpointing), self.objective.separator)
        if self.logits.fast:
            use_bulk_dropout(model)
            args.ddp_find_unused_parameters = bool(args.ddp_find_unused_parameters)
        # The usual CPU set-up, in which a step is short enough for its bookkeeping to count.
        usual = args.device.type == "cpu" and args.optim == "adamw_torch_fused" and args.mixed_precision == "no"
        self.lean = self.logits.fast and usual
        require(validate or not args.early_stopping_patience, "--early_stopping_patience needs validation data.")
        self.batches, self.validate = batches, validate
        self.flops_per_token = 6 * model.num_parameters(exclude_embeddings=True)
        super().__init__(model, args, eval_dataset=validate, compute_loss_func=self._summed_loss, **options)
        self.add_callback(_LogBeforeSaving)
        if args.early_stopping_patience:
            self.add_callback(EarlyStopping(args.early_stopping_patience))
        plain_adamw = args.optim in ADAMW and not (args.muon_learning_rate or args.deepspeed or self.is_fsdp_enabled)
        narrows = self.logits.fast and plain_adamw and model.get_output_embeddings() is None
        self.used_rows = UsedRows(model, used_ids) if used_ids is not None and narrows else None

    def _inner_training_loop(self, *arguments: Any, **options: Any) -> Any:
        with self.used_rows.in_place() if self.used_rows else nullcontext():
            return super()._inner_training_loop(*arguments, **options)

    def _whole_table(self) -> AbstractContextManager:
        return self.used_rows.set_aside() if self.used_rows else nullcontext()

    def _save_checkpoint(self, *arguments: Any, **options: Any) -> None:
        if self.args.should_save:  # This file marks a whole checkpoint, and a resumed run may write one again.
            Path(self.args.output_dir, f"checkpoint-{self.state.global_step}", "trainer_state.json").unlink(
                missing_ok=True
            )
        with self._whole_table():
            super()._save_checkpoint(*arguments, **options)

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        # By default the weights get back their published names, such as BERT's `LayerNorm.gamma`. Trainer reads a
        # checkpoint by today's names, and would pass over those weights when it resumes or loads the best model.
        if self.args.should_save:
            self.model.save_pretrained(output_dir, state_dict=state_dict, save_original_format=False)
            if self.processing_class is not None:
                self.processing_class.save_pretrained(output_dir)

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """A tied weight is saved once, and is not missing."""
        missing = [name for name in load_result.missing_keys if name not in self.model.all_tied_weights_keys]
        super()._issue_warnings_after_load(load_result._replace(missing_keys=missing))

    def _load_best_model(self) -> None:
        self.model.zero_grad()
        self.optimizer.state.clear()  # Training is over, and the checkpoint's weights need the memory.
        with self._whole_table():
            super()._load_best_model()

    def get_train_dataloader(self) -> StepBatches:
        return self.batches

    def get_resumed_dataloader(self, dataloader: StepBatches, num_batches: int) -> StepBatches:
        dataloader.skip(num_batches)
        return dataloader

    def num_examples(self, dataloader: StepBatches) -> int:
        return dataloader.epoch_steps * dataloader.size

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: torch.device) -> tuple[list, Any]:
        # Resumed at its end, the stock loop takes one step more.
        if self.state.global_step >= self.state.max_steps or self.control.should_training_stop:
            self.control.should_training_stop = True
            return [], None
        return super().get_batch_samples(epoch_iterator, num_batches, device)

    def _prepare_inputs(self, inputs: Batch) -> Batch:
        return inputs  # They are packed on the CPU, and moved afterwards.

    def training_step(self, model: nn.Module, inputs: Batch, num_items_in_batch: Any = None) -> Tensor:
        if not self.lean:
            return super().training_step(model, inputs, num_items_in_batch)
        if not model.training:  # The stock method walks every module in every step.
            model.train()
        with _lean_cpu_kernels(self.model):
            loss = self.compute_loss(model, inputs, num_items_in_batch=num_items_in_batch)
            self.accelerator.backward(loss)
        return loss.detach()

    def compute_loss(
        self, model: nn.Module, inputs: Batch, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor:
        chosen = self.objective.chosen(inputs)
        logits = self.logits(inputs["input_ids"], inputs["attention_mask"], chosen, wrapped=model)
        terms = zip(self.objective.terms(logits, inputs, chosen), num_items_in_batch, strict=True)
        loss = torch.stack([self._summed_loss(*term, count) for term, count in terms]).sum()
        return loss * self.args.world_size  # Gradients are averaged over the processes, where we need their sum.

    def _get_num_items_in_batch(self, batch_samples: list[Batch], device: torch.device) -> Tensor:
        """The whole step's number of labels, for each term of the loss."""
        counts = [sum(int((batch[key] != IGNORED).sum()) for batch in batch_samples) for key in self.objective.keys]
        return self.accelerator.reduce(torch.tensor(counts).to(device, non_blocking=True), "sum").clamp(min=1)

    def _summed_loss(self, logits: Tensor, labels: Tensor, num_items_in_batch: Any) -> Tensor:
        labels, smoothing = labels.to(logits.device, non_blocking=True), self.args.label_smoothing_factor
        if self.lean and not smoothing and logits.shape[1] > LARGE_VOCABULARY:
            return CrossEntropyInPlace.apply(logits, labels) / num_items_in_batch
        total = nn.functional.cross_entropy(logits.float(), labels, reduction="sum", label_smoothing=smoothing)
        return total / num_items_in_batch

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.args.muon_learning_rate and self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            groups = parameter_groups(self.model, decayed, self.args.weight_decay, self.args.muon_learning_rate)
            self.optimizer = MuonWithAdamW(groups, **self.get_optimizer_cls_and_kwargs(self.args)[1])
        optimizer = super().create_optimizer(model)
        if not self.args.adam_bias_correction and not optimizer.state:
            # Adam divides by 1 - beta ** step, which is exactly 1 at such a step. So the fused kernel still serves.
            for group in optimizer.param_groups:
                for weight in () if group.get("muon") else group["params"]:
                    optimizer.state[weight] = {
                        "step": torch.tensor(1e9, device=weight.device if group["fused"] else "cpu"),
                        "exp_avg": torch.zeros_like(weight),
                        "exp_avg_sq": torch.zeros_like(weight),
                    }
        return optimizer

    def _clip_grad_norm(self, model: nn.Module) -> Tensor:
        if not self.lean:
            return super()._clip_grad_norm(model)
        optimizer = self.optimizer.optimizer
        # The fused kernel divides by `grad_scale` as it reads, which saves a pass over the gradients.
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        gradients = [weight.grad.reshape(-1) for weight in weights if weight.grad is not None]
        norm = torch.stack([gradient.dot(gradient) for gradient in gradients]).sum().sqrt()
        optimizer.grad_scale = ((norm + 1e-6) / self.args.max_grad_norm).clamp(min=1)
        return norm

    def floating_point_ops(self, inputs: Batch) -> int:
        return self.flops_per_token * inputs["input_ids"].numel()  # The stock method recounts the weights every step.

    def evaluate(self, *unused: Any, **unused_options: Any) -> dict[str, float]:
        assert self.validate is not None
        with self._whole_table():
            metrics = {f"eval_{name}": value for name, value in self.validate().items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        # Logging comes before saving, so the last good checkpoint is still there.
        advice = "Lower --learning_rate or lengthen --warmup_steps."
        require(
            math.isfinite(logs.get("loss", 0)), f"The loss is not finite at step {self.state.global_step}. {advice}"
        )
        super().log(logs, start_time)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        # trainer_state.json comes next and marks the checkpoint as whole, so every process must have written its part.
        self.accelerator.wait_for_everyone()


@contextmanager
def _lean_cpu_kernels(model: PreTrainedModel) -> Iterator[None]:
    embeddings, onednn = model.get_input_embeddings(), cast(Any, torch.backends.mkldnn)
    # A tied head gives the table a dense gradient anyway, to which the looked-up rows are then just added.
    embeddings.sparse = embeddings.weight is getattr(model.get_output_embeddings(), "weight", None)
    # oneDNN compiles its GELU for every new row length. With MKL at hand, no other operation needs this switch.
    was_enabled = onednn.enabled
    onednn.enabled = was_enabled and not torch.backends.mkl.is_available()
    try:
        yield
    finally:
        embeddings.sparse, onednn.enabled = False, was_enabled


class _LogBeforeSaving(TrainerCallback):
    """Log at the end and before each checkpoint, so that a resumed run's mean losses cover the same steps."""

    def on_step_end(self, args: TrainingArguments, state: Any, control: Any, **unused: Any) -> None:
        control.should_log |= control.should_save or state.global_step >= state.max_steps
