"""Sentences packed into one row without padding, and the attention function that keeps them apart."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from wuglab.engine.dropout import dropout as bulk_dropout

ATTENTION = "wuglab_packed"


class Packing:
    """Moves between a right-padded [sentences, width] batch and its [tokens] row.

    It is built from a CPU mask, so that no shape has to wait for the accelerator.
    """

    def __init__(self, present: Tensor, device: torch.device) -> None:
        self.sentences, self.width = present.shape
        self.padded = not bool(present.all())
        self.slots = present.flatten().nonzero()[:, 0].to(device, non_blocking=True)
        # A padding slot repeats the token before it. The mask hides it as a key, and as a query it is discarded.
        self.sources = (present.flatten().cumsum(0) - 1).to(device, non_blocking=True)
        self.keys = present[:, None, None, :].to(device, non_blocking=True)
        self._biases: dict[tuple[int | None, torch.dtype], Tensor] = {}

    def regroup(self, states: Tensor) -> Tensor:
        """[1, heads, tokens, size] to [sentences, heads, width, size]."""
        rows = states.squeeze(0).transpose(0, 1)
        if self.padded:
            rows = _Regroup.apply(rows, self.sources, self.slots)
        return rows.unflatten(0, (self.sentences, self.width)).transpose(1, 2)

    def ungroup(self, states: Tensor) -> Tensor:
        """[sentences, heads, width, size] to [1, tokens, heads, size]."""
        rows = states.transpose(1, 2).flatten(0, 1)
        return (rows.index_select(0, self.slots) if self.padded else rows).unsqueeze(0)

    def bias(self, sliding_window: int | None, dtype: torch.dtype) -> Tensor:
        """The additive attention mask, shared by the layers."""
        if (sliding_window, dtype) not in self._biases:
            visible = self.keys
            if sliding_window is not None and sliding_window < self.width:
                positions = torch.arange(self.width, device=visible.device)
                visible = visible & ((positions[:, None] - positions).abs() < sliding_window)
            bias = torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min)
            self._biases[sliding_window, dtype] = bias
        return self._biases[sliding_window, dtype]


class _Regroup(torch.autograd.Function):
    """Padding slots get no gradient, so the backward pass can gather where autograd would scatter and add."""

    @staticmethod
    def forward(context: Any, rows: Tensor, sources: Tensor, slots: Tensor) -> Tensor:
        context.slots = slots
        return rows.index_select(0, sources)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.slots), None, None


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    packing: Packing | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if packing is None:  # An ordinary call of the model.
        return sdpa_attention_forward(module, query, key, value, attention_mask, dropout, scaling=scaling, **options)
    query, key, value = packing.regroup(query), packing.regroup(key), packing.regroup(value)
    bias = packing.bias(options.get("sliding_window"), query.dtype)
    if dropout and query.device.type == "cpu":  # The fused CPU kernel has no dropout.
        scores = torch.add(bias, query @ key.transpose(2, 3), alpha=scaling or query.shape[-1] ** -0.5)
        output = bulk_dropout(scores.softmax(-1), dropout) @ value
    else:
        output = nn.functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scaling)
    return packing.ungroup(output), None


AttentionInterface.register(ATTENTION, packed_attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
