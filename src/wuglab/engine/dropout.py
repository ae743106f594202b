"""Dropout that draws 16 random bits per value, in bulk. PyTorch's CPU kernel draws 64, one value at a time."""

import numpy as np
import torch
from torch import Tensor, nn

LEVELS = 2**16


def dropout_factors(shape: torch.Size, rate: float) -> Tensor:
    """0 or 1 / (1 - rate), with the rate rounded to a multiple of 1/65,536.

    The seed comes from torch's generator, so resuming and activation checkpointing restore the draws.
    """
    dropped, size = min(round(rate * LEVELS), LEVELS - 1), shape.numel()
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw((size + 3) // 4).view(np.uint16)[:size]
    scale = np.float32(LEVELS / (LEVELS - dropped) if rate < 1 else 0)
    return torch.from_numpy(np.multiply(draws >= dropped, scale, dtype=np.float32).reshape(shape))


class BulkDropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if self.training and self.p and values.is_cpu and values.dtype == torch.float32:
            return values * dropout_factors(values.shape, self.p)
        return super().forward(values)


def use_bulk_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, BulkDropout(child.p).train(child.training))
