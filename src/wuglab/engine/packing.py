"""Sentences packed into one row without padding, and the attention function that keeps them apart."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from wuglab.engine.dropout import dropout_factors

ATTENTION = "wuglab_packed"


class Packing:
    """Moves attention's states between a [tokens] row and the right-padded batch that it came from.

    It is built from a CPU mask, so that no shape has to wait for the accelerator. A padding slot repeats the token
    before it: the mask hides it as a key, and as a query it is discarded.
    """

    def __init__(self, present: Tensor, heads: int, device: torch.device) -> None:
        (self.sentences, self.width), self.heads = present.shape, heads
        self.padded = not bool(present.all())
        self.keys = present[:, None, None, :].to(device, non_blocking=True)
        tokens, head = present.flatten().cumsum(0).view(-1, 1, self.width) - 1, torch.arange(heads)
        sentence, position = present.nonzero().split(1, dim=1)
        # Both index rows of one head's size, so that a single gather also does the transposing.
        self._to_batch = (tokens * heads + head[:, None]).flatten().to(device, non_blocking=True)
        self._to_row = ((sentence * heads + head) * self.width + position).flatten().to(device, non_blocking=True)
        self._biases: dict[tuple[int | None, torch.dtype], Tensor] = {}

    def regroup(self, states: Tensor) -> Tensor:
        """[1, tokens, heads, size] to [sentences, heads, width, size]."""
        size = states.shape[-1]
        if not self.padded:
            return states.reshape(self.sentences, self.width, self.heads, size).transpose(1, 2)
        return states.reshape(-1, size).index_select(0, self._to_batch).view(-1, self.heads, self.width, size)

    def ungroup(self, states: Tensor) -> Tensor:
        """[sentences, heads, width, size] to [1, tokens, heads, size]."""
        size = states.shape[-1]
        rows = states.reshape(-1, size).index_select(0, self._to_row) if self.padded else states.transpose(1, 2)
        return rows.reshape(1, -1, self.heads, size)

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


class _AttentionWithDropout(torch.autograd.Function):
    """The fused CPU kernel has no dropout, and autograd's many small steps would cost twice these.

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
        kept = dropout_factors(weights.shape, rate).to(weights.dtype).mul_(packing.keys).mul_(weights)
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
    if dropout and query.is_cpu and not torch.is_autocast_enabled("cpu"):
        return _AttentionWithDropout.apply(*states, packing, bias, scale, dropout), None
    query, key, value = map(packing.regroup, states)
    return packing.ungroup(
        nn.functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=scale)
    ), None


AttentionInterface.register(ATTENTION, packed_attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
