"""Training a probe as Hewitt and Manning (2019) do. A step takes a millisecond, which Trainer would multiply."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from wuglab.errors import require
from wuglab.methods.syntax.probes import Example, Probe, ProbeShape, new_probe
from wuglab.options import option, require_at_least

MIN_GAIN, DECAY = 1e-4, 0.1
MEASURED_SENTENCES, VALIDATION_BATCH = 500, 64


@dataclass(frozen=True)
class ProbeTraining:
    """Training"""

    learning_rate: float = option(1e-3, "Of Adam. It falls to a tenth after each epoch without gain.")
    per_device_train_batch_size: int = option(20, "Sentences. A probe trains on one device.")
    num_train_epochs: int = option(30, "At most.")
    early_stopping_patience: int = option(5, "Epochs without gain on the source languages' validation data.")
    rescale_vectors: bool = option(
        True, "Train as if the vectors' entries were of size 1, which in many models they are not."
    )

    def __post_init__(self) -> None:
        require_at_least(1, self, "per_device_train_batch_size", "num_train_epochs", "early_stopping_patience")
        require_at_least(0, self, "learning_rate")

    def fit(
        self,
        shape: ProbeShape,
        train: Sequence[Example],
        validation: Sequence[Example],
        seed: int,
        device: torch.device,
        min_steps: int = 1,
    ) -> tuple[Probe, int]:
        """The best probe and its epoch. With few sentences, an epoch repeats them until it has `min_steps`."""
        torch.manual_seed(seed)
        probe, rng, size = new_probe(shape).to(device), np.random.default_rng(seed), self.per_device_train_batch_size
        optimizer = torch.optim.Adam(self._groups(probe, train), self.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimizer, factor=DECAY, patience=0, threshold=MIN_GAIN, eps=0
        )
        best, best_loss, best_epoch = probe, math.inf, 0
        for epoch in range(1, self.num_train_epochs + 1):
            for _ in range(math.ceil(min_steps / math.ceil(len(train) / size))):
                order = rng.permutation(len(train)).tolist()
                for batch in (
                    [train[index] for index in order[start : start + size]] for start in range(0, len(order), size)
                ):
                    probe.zero_grad()
                    (probe.summed_loss(batch) / len(batch)).backward()
                    optimizer.step()
            loss = summed_loss(probe, validation) / len(validation)
            require(
                math.isfinite(loss), f"The probe's loss is not finite at layer {shape.layer}. Lower --learning_rate."
            )
            schedule.step(loss)
            if loss < best_loss - MIN_GAIN:
                best, best_loss, best_epoch = copy.deepcopy(probe), loss, epoch
            elif epoch - best_epoch >= self.early_stopping_patience:
                break
        return best.requires_grad_(False), best_epoch

    def _groups(self, probe: Probe, train: Sequence[Example]) -> list[dict]:
        """Under Adam, scaling a weight and its rate is like scaling its input, and leaves a probe of raw vectors."""
        rates: dict[torch.Tensor, float] = dict.fromkeys(probe.parameters(), self.learning_rate)
        for layer, (weight, power) in enumerate(probe.inputs() if self.rescale_vectors else ()):
            rows = probe.rows(train[:: math.ceil(len(train) / MEASURED_SENTENCES)], layer)
            size = float(rows.square().mean(1).sqrt().median()) or 1.0
            weight.data /= size**power
            rates[weight] /= size**power
        return [{"params": [weight], "lr": rate} for weight, rate in rates.items()]


@torch.no_grad()
def summed_loss(probe: Probe, examples: Sequence[Example]) -> float:
    alike = sorted(examples, key=lambda example: len(example.vectors[0]))
    return sum(
        float(probe.summed_loss(alike[start : start + VALIDATION_BATCH]))
        for start in range(0, len(alike), VALIDATION_BATCH)
    )
