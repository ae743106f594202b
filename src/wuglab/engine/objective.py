"""What the Trainer minimises."""

from typing import Any

import torch
from torch import Tensor

from wuglab.engine.batches import IGNORED, Batch


class Objective:
    """A sum of mean cross-entropies, one for each of a batch's `keys`. This one has a label at some positions."""

    keys: tuple[str, ...] = ("labels",)
    separator: int | None = None  # The token after which a second segment starts.

    def chosen(self, batch: Batch) -> Tensor:
        """The positions whose logits are needed."""
        return batch["labels"] != IGNORED

    def terms(self, logits: Tensor, batch: Batch, chosen: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Logits and labels for each key."""
        return [(logits, batch["labels"][chosen])]


class CrossEntropyInPlace(torch.autograd.Function):
    """The sum over rows that all have a label. The logits become their own gradient, where torch needs four copies."""

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor) -> Tensor:
        values = logits.detach()
        picked = values.sub_(values.amax(1, keepdim=True)).gather(1, labels[:, None])
        sums = values.exp_().sum(1, keepdim=True)
        context.save_for_backward(values, sums, labels)
        return (sums.log() - picked).sum()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        values, sums, labels = context.saved_tensors
        return values.scatter_add_(1, labels[:, None], -sums).mul_(gradient / sums), None
