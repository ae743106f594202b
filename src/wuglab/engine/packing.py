"""Sentences packed into one row without padding, and the attention function that keeps them apart."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from wuglab.engine.dropout import dropout_factors

ATTENTION = "wuglab_packed"
SHORT_LINE = 128


def _fill_lines(lengths: list[int], width: int) -> list[int]:
    """The number of tokens in each line, when a sentence goes on the current line if it fits."""
    lines = [0]
    for length in lengths:
        if lines[-1] + length > width:
            lines.append(0)
        lines[-1] += length
    return lines


class Packing:
    """Moves attention's states between a [tokens] row and lines as long as the longest sentence.

    Short sentences share a line, and the mask keeps them apart. A padding slot repeats the token before it: the mask
    hides it as a key, and as a query it is discarded. It is built from a CPU mask of a right-padded batch, so that no
    shape has to wait for the accelerator.
    """

    def __init__(self, batch: Tensor, heads: int, device: torch.device, causal: bool = False) -> None:
        self.width, self.heads, self.causal = batch.shape[1], heads, causal
        lengths = batch.sum(1)
        present = torch.arange(self.width) < torch.tensor(_fill_lines(lengths.tolist(), self.width))[:, None]
        self.padded = not bool(present.all())
        self.keys = present[:, None, None, :].to(device, non_blocking=True)
        tokens, head = present.flatten().cumsum(0).view(-1, 1, self.width) - 1, torch.arange(heads)
        line, position = present.nonzero().split(1, dim=1)
        shared = len(present) < len(batch)
        self._owners = (
            torch.repeat_interleave(lengths)[tokens][:, None].to(device, non_blocking=True) if shared else None
        )
        # Both index rows of one head's size, so that a single gather also does the transposing.
        self._to_batch = (tokens * heads + head[:, None]).flatten().to(device, non_blocking=True)
        self._to_row = ((line * heads + head) * self.width + position).flatten().to(device, non_blocking=True)
        self._biases: dict[tuple[int | None, torch.dtype], Tensor] = {}

    def regroup(self, states: Tensor) -> Tensor:
        """[1, tokens, heads, size] to [lines, heads, width, size]."""
        size = states.shape[-1]
        if not self.padded:
            return states.reshape(-1, self.width, self.heads, size).transpose(1, 2)
        return states.reshape(-1, size).index_select(0, self._to_batch).view(-1, self.heads, self.width, size)

    def ungroup(self, states: Tensor) -> Tensor:
        """[lines, heads, width, size] to [1, tokens, heads, size]."""
        size = states.shape[-1]
        rows = states.reshape(-1, size).index_select(0, self._to_row) if self.padded else states.transpose(1, 2)
        return rows.reshape(1, -1, self.heads, size)

    def bias(self, sliding_window: int | None, dtype: torch.dtype) -> Tensor:
        """The additive attention mask, shared by the layers."""
        if (sliding_window, dtype) not in self._biases:
            visible, positions = self.keys, torch.arange(self.width, device=self.keys.device)
            if self._owners is not None:
                visible = visible & (self._owners == self._owners.mT)
            if sliding_window is not None and sliding_window < self.width:
                visible = visible & ((positions[:, None] - positions).abs() < sliding_window)
            if self.causal:
                visible = visible & (positions[:, None] >= positions)
            bias = torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min)
            self._biases[sliding_window, dtype] = bias
        return self._biases[sliding_window, dtype]


class _CpuAttention(torch.autograd.Function):
    """The fused CPU kernel has no dropout and is slow on short lines. Autograd's small steps would cost twice these.

    Weights are held as [key, query]: softmax over a short last dimension is not vectorised.
    """

    @staticmethod
    def forward(
        context: Any,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        packing: Packing,
        bias: Tensor,
        scale: float,
        rate: float,
    ) -> Tensor:
        query, key, value = (packing.regroup(states).contiguous() for states in (query, key, value))
        weights = torch.add(bias.mT, key @ query.mT, alpha=scale).softmax(-2)
        # With no weights, padding queries pass no gradient on, although they repeat a token that has one.
        kept = weights * packing.keys
        if rate:
            kept.mul_(dropout_factors(weights.shape, rate))
        context.save_for_backward(query, key, value, weights, kept)
        context.packing, context.scale = packing, scale
        return packing.ungroup(kept.mT @ value)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, weights, kept = context.saved_tensors
        gradient = context.packing.regroup(gradient).contiguous()
        of_scores = (value @ gradient.mT).mul_(kept)
        of_scores.addcmul_(weights, of_scores.sum(-2, keepdim=True), value=-1).mul_(context.scale)
        gradients = (of_scores.mT @ key, of_scores @ query, kept @ gradient)
        return (*map(context.packing.ungroup, gradients), None, None, None, None)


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
    states = query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
    bias, scale = packing.bias(options.get("sliding_window"), query.dtype), scaling or query.shape[-1] ** -0.5
    trains_on_short_lines = query.requires_grad and packing.width <= SHORT_LINE
    if (dropout or trains_on_short_lines) and query.is_cpu and not torch.is_autocast_enabled("cpu"):
        return _CpuAttention.apply(*states, packing, bias, scale, dropout), None
    query, key, value = map(packing.regroup, states)
    return packing.ungroup(
        nn.functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scale)
    ), None


AttentionInterface.register(ATTENTION, packed_attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
