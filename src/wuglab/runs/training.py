"""A training run's side of the output folder and the results."""

import logging
from collections.abc import Mapping
from typing import Any

from wuglab.engine.batches import total_batch_size
from wuglab.engine.trainer import Trainer
from wuglab.errors import InputError, first_line
from wuglab.results.record import ALL, Score, score
from wuglab.runs.run import Run

logger = logging.getLogger(__name__)

# Settings that leave the weights and the curves as they are, or whose effect is compared in another form.
FREE_ON_RESUME = (
    *("output_dir", "overwrite_output_dir", "resume_from_checkpoint", "run_name", "report_to", "disable_tqdm"),
    *(
        "push_to_hub",
        "hub_",
        "log",
        "save_",
        "eval_",
        "do_",
        "ddp_",
        "dataloader_pin",
        "local_rank",
        "accelerator_config",
        "use_cpu",
    ),
    *("num_threads", "num_processes", "per_device_", "gradient_", "activation_", "fast_path", "batch_tokens"),
    *("train_file", "validation_file", "test_file", "dataset_name", "tokenizer_name", "probe_suite", "frequency_file"),
    *(
        "probe_steps",
        "max_steps",
        "num_train_epochs",
        "max_words_seen",
        "max_predict_samples",
        "label_map",
        "early_stopping",
        "show_examples",
    ),
)


def train(run: Run, trainer: Trainer, data_identity: Mapping[str, Any]) -> int:
    """Train or resume, record the curves, and give the step whose weights the model then has."""
    args = trainer.args
    checkpoint = run.checkpoint()
    try:
        trainer.get_optimizer_cls_and_kwargs(args, trainer.model)
    except (ImportError, ValueError) as error:
        raise InputError(f"--optim {args.optim.value} is not usable ({first_line(error)}).") from error
    fixed = {f"--{name}": value for name, value in run.settings.items() if not name.startswith(FREE_ON_RESUME)}
    run.claim({**fixed, "the total batch size": total_batch_size(args), **data_identity})
    trainer.accelerator.wait_for_everyone()

    steps = trainer.batches.max_steps
    if (warmup := args.get_warmup_steps(steps)) > steps:
        logger.warning("The run ends within its warm-up. Give --warmup_steps as a share of the run, such as 0.06.")
    args.eval_on_start &= checkpoint is None
    logger.info(
        "%s %s steps (%s of warm-up) of %d inputs, in %d process(es) of %d thread(s) on %s.",
        f"Resuming from {checkpoint}:" if checkpoint else "Training for",
        *(
            f"{steps:,}",
            f"{warmup:,}",
            total_batch_size(args),
            args.world_size,
            run.settings["num_threads"],
            args.device,
        ),
    )
    trainer.train(checkpoint)
    state = trainer.state
    run.results.scores += _curves(state.log_history)
    run.results.counts.update(steps=state.global_step, warmup_steps=warmup)
    if args.load_best_model_at_end and state.best_model_checkpoint:
        run.results.counts["saved_step"] = state.best_global_step
    return run.results.counts.get("saved_step", state.global_step)


def held_out_scores(split: str, metrics: Mapping[str, float], **keys: Any) -> list[Score]:
    """`targets` is the number of things scored."""
    count = int(metrics["targets"])
    return [score(ALL, split, name, value, count, **keys) for name, value in metrics.items() if name != "targets"]


def _curves(history: list[dict[str, Any]]) -> list[Score]:
    rows, previous = [], 0
    for entry in history:
        step = entry["step"]
        if "loss" in entry:
            rows.append(score(ALL, "train", "loss", entry["loss"], step - previous, step=step))
            rows.append(score(ALL, "train", "grad_norm", entry.get("grad_norm"), 1, step=step))
            previous = step
        elif "eval_targets" in entry:
            metrics = {name.removeprefix("eval_"): value for name, value in entry.items() if name.startswith("eval_")}
            rows += held_out_scores("validation", metrics, step=step)
    return rows
