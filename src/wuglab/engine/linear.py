"""Linear layers through oneDNN. PyTorch gives float32 products to MKL, which leaves AVX-512 unused on AMD cores."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor, nn


@cache
def onednn_is_faster() -> bool:
    cpu = torch.cpu.get_capabilities()
    libraries = torch.backends.mkl.is_available() and cast(Any, torch.backends.mkldnn).is_available()
    return bool(libraries and cpu.get("avx512_f") and "AMD" in cpu["cpu_name"])


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")  # As torch.compile calls it.


def _transposed(rows: Tensor) -> Tensor:
    """A contiguous copy of `rows.T`. A channel shuffle is the same move, and its kernel is vectorised."""
    channels = rows.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
    return torch.channel_shuffle(channels, len(rows)).view(-1, len(rows))


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(states, weight)
        return _linear(states, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, weight = context.saved_tensors
        rows, (of_states, of_weight, of_bias) = gradient.flatten(0, -2), context.needs_input_grad
        return (
            _linear(gradient, weight.T) if of_states else None,
            _linear(_transposed(rows), states.flatten(0, -2).contiguous().T) if of_weight else None,
            rows.sum(0) if of_bias else None,
        )


class _OneDnnLinear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        if (
            states.dtype == self.weight.dtype == torch.float32
            and states.numel()
            and not torch.is_autocast_enabled("cpu")
        ):
            return _Linear.apply(states, self.weight, self.bias)
        return super().forward(states)


@contextmanager
def through_onednn(layers: Sequence[nn.Linear]) -> Iterator[None]:
    for layer in layers:
        layer.__class__ = _OneDnnLinear
    try:
        yield
    finally:
        for layer in layers:
            layer.__class__ = nn.Linear
