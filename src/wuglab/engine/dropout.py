"""Dropout that draws 16 random bits per value. PyTorch's CPU kernel draws 64, one value at a time."""

import torch
from torch import Tensor, nn

LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """As `F.dropout`, with the rate rounded to a multiple of 1/65,536. It uses, and so resumes with, torch's RNG."""
    dropped = round(rate * LEVELS)
    if values.device.type != "cpu" or dropped == LEVELS:
        return nn.functional.dropout(values, rate)
    if not dropped:
        return values
    words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: values.numel()].view(values.shape)
    # 1 where the draw reaches the cut, else 0. Float arithmetic is vectorised, while boolean kernels are not.
    keep = draws.float().sub_(dropped - LEVELS // 2 - 1).clamp_(0, 1)
    return values * keep.mul_(LEVELS / (LEVELS - dropped)).to(values.dtype)


class BulkDropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return dropout(values, self.p) if self.training else values


def use_bulk_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, BulkDropout(child.p).train(child.training))
