"""Linear layers through oneDNN. PyTorch gives float32 products to MKL, which leaves AVX-512 unused on AMD cores."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary
from transformers.pytorch_utils import Conv1D

CACHED_FLOATS = 2**18
WHOLE_FLOATS, SLICE_FLOATS = 2**26, 2**21
_GRADIENTS = WeakIdKeyDictionary()


@cache
def onednn_is_faster() -> bool:
    cpu = torch.cpu.get_capabilities()
    libraries = torch.backends.mkl.is_available() and cast(Any, torch.backends.mkldnn).is_available()
    return bool(libraries and cpu.get("avx512_f") and "AMD" in cpu["cpu_name"])


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")  # As torch.compile calls it.


def times_transposed(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right.T`, without a gradient."""
    return _linear(left, right) if left.is_cpu and onednn_is_faster() else left @ right.T


def _weight_gradient(gradient: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
    """`gradient.T @ rows`. The forward kernel is quicker, but wants a transposed copy, which must fit the cache."""
    if gradient.numel() > CACHED_FLOATS:
        return torch.ops.aten.mkldnn_linear_backward_weights(gradient.to_mkldnn(), rows.to_mkldnn(), weight, False)[0]
    # A channel shuffle is a transposition, and unlike `contiguous` it is vectorised.
    channels = gradient.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
    return _linear(torch.channel_shuffle(channels, len(rows)).view(-1, len(rows)), rows.T)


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
            _weight_gradient(rows, states.flatten(0, -2).contiguous(), weight) if of_weight else None,
            rows.sum(0) if of_bias else None,
        )


class _SlicedLinear(torch.autograd.Function):
    """oneDNN copies its operands. For XLM-R's vocabulary that would be gigabytes, so it gets a slice at a time.

    The weight's gradient goes straight into one block that is kept, since the heap would not have room for it twice.
    """

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(states, weight)
        output = states.new_empty(*states.shape[:-1], len(weight))
        for part in _slices(weight):
            output[..., part] = _linear(states, weight[part], None if bias is None else bias[part])
        return output

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, weight = context.saved_tensors
        rows, inputs = gradient.flatten(0, -2), states.flatten(0, -2).contiguous()
        of_states, is_first = torch.zeros_like(inputs), weight.grad is None
        if context.needs_input_grad[1] and is_first:
            if weight not in _GRADIENTS:
                _GRADIENTS[weight] = torch.empty_like(weight)
            weight.grad = _GRADIENTS[weight]
        for part in _slices(weight):
            own = rows[:, part].contiguous()
            of_states += _linear(own, weight[part].T)
            if context.needs_input_grad[1]:
                (Tensor.copy_ if is_first else Tensor.add_)(
                    weight.grad[part], _weight_gradient(own, inputs, weight[part])
                )
        return of_states.view_as(states), None, rows.sum(0) if context.needs_input_grad[2] else None


def _slices(weight: Tensor) -> Iterator[slice]:
    size = max(1, SLICE_FLOATS // weight.shape[1])
    return (slice(start, start + size) for start in range(0, len(weight), size))


def _suits(states: Tensor, weight: Tensor) -> bool:
    floats = states.dtype == weight.dtype == torch.float32
    return floats and bool(states.numel()) and not torch.is_autocast_enabled("cpu")


class _OneDnnLinear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        kind = _SlicedLinear if self.weight.numel() > WHOLE_FLOATS else _Linear
        return kind.apply(states, self.weight, self.bias) if _suits(states, self.weight) else super().forward(states)


class _OneDnnConv1D(Conv1D):
    """GPT-2's linear layer, whose weight is transposed."""

    def forward(self, states: Tensor) -> Tensor:
        return (
            _Linear.apply(states, self.weight.T, self.bias) if _suits(states, self.weight) else super().forward(states)
        )


REPLACEMENTS = {nn.Linear: _OneDnnLinear, Conv1D: _OneDnnConv1D}


def linear_layers(model: nn.Module) -> list[nn.Module]:
    return [module for module in model.modules() if type(module) in REPLACEMENTS]


def fast_linears(model: nn.Module) -> AbstractContextManager[None]:
    """For a model that runs as it is."""
    return through_onednn(linear_layers(model) if next(model.parameters()).is_cpu and onednn_is_faster() else [])


@contextmanager
def through_onednn(layers: Sequence[nn.Module]) -> Iterator[None]:
    kinds = list(map(type, layers))
    for layer, kind in zip(layers, kinds, strict=True):
        layer.__class__ = REPLACEMENTS[kind]
    try:
        yield
    finally:
        for layer, kind in zip(layers, kinds, strict=True):
            layer.__class__ = kind
