"""Training steps as CUDA graphs. On a small batch a GPU waits for Python, which launches each of a thousand kernels.

A graph has fixed shapes. So the packed row is filled up to one of a few lengths, and attention reads it as one line.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from wuglab.engine.forward import ChosenLogits, Rows, chosen_rows
from wuglab.engine.packing import OneLine

MAX_TOKENS = 2048  # Attention within one line is quadratic, and longer rows keep a GPU busy anyway.
MIN_STEP, STEPS_TO_DOUBLE = 64, 4
MIN_CHOSEN = 32
FILLER = -1  # As a token's sentence.


def filled_sizes(tokens: int, chosen: int) -> tuple[int, int]:
    step = max(MIN_STEP, 2 ** (tokens.bit_length() - 1) // STEPS_TO_DOUBLE)
    length = -(-tokens // step) * step
    return length, min(length, max(MIN_CHOSEN, 2 ** (chosen - 1).bit_length()))


class FixedShapes(ChosenLogits):
    """The fast path as a function of one [fields, length] tensor, in which nothing waits for the CPU."""

    def fields(self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, length: int) -> Tensor:
        present = attention_mask.bool()
        row = self._row(input_ids, present)
        values = [present.nonzero()[:, 0], *chosen_rows(chosen[present]), *row.values()]
        fields = torch.zeros(len(values), length, dtype=torch.long)
        fields[0], fields[3] = FILLER, input_ids[0, 0]  # An id that has an embedding row.
        for field, own in zip(fields, values, strict=True):
            field[: len(own)] = own
        return fields

    def of_fields(self, model: nn.Module, fields: Tensor, chosen: int) -> Tensor:
        owners, chosen_places, as_chosen, *values = fields
        row = dict(zip(("input_ids", "position_ids", "token_type_ids"), values, strict=False))
        packing = OneLine(owners, self.model.config.num_attention_heads, self.causal)
        hooks = self._narrowing(self.model.base_model, Rows(chosen_places[:chosen], as_chosen))
        return self._packed(model, row, packing, hooks).logits.squeeze(0)


class GraphedLogits(FixedShapes):
    """For one process that runs the backward pass of each call before the next."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.steps: dict[tuple[int, int], _Step] = {}
        self.outputs: dict[int, Tensor] = {}  # By the number of chosen rows: logits, and then their gradient.
        self.gradients: dict[Tensor, Tensor] = {}

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, wrapped: Any = None) -> Tensor:
        tokens, count = int(attention_mask.sum()), int(chosen.sum())
        if tokens > MAX_TOKENS or not count:
            return super().__call__(input_ids, attention_mask, chosen, wrapped)
        sizes = filled_sizes(tokens, count)
        fields = self.fields(input_ids, attention_mask, chosen, sizes[0]).pin_memory()
        if sizes not in self.steps:
            model = self.model if wrapped is None else wrapped
            self.steps[sizes] = self._record(lambda own: self.of_fields(model, own, sizes[1]), fields)
        self._keep_gradients()
        self.steps[sizes].fields.copy_(fields, non_blocking=True)
        return _Replay.apply(torch.empty(0, requires_grad=True), self.steps[sizes], count)

    def release(self) -> None:
        self.model.zero_grad()
        for kept in (self.steps, self.outputs, self.gradients, self.__dict__.pop("_place", {})):
            kept.clear()

    @cached_property
    def _place(self) -> dict[str, Any]:
        """No two steps overlap, so all share their memory."""
        return {"pool": torch.cuda.graph_pool_handle(), "stream": torch.cuda.Stream(self.model.device)}

    def _record(self, run: Callable[[Tensor], Tensor], fields: Tensor) -> "_Step":
        fields, stream = fields.to(self.model.device), self._place["stream"]
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        stream.wait_stream(torch.cuda.current_stream())
        # Libraries choose their kernels in a first pass, which a recording does not allow. It must not use up dropout.
        with torch.random.fork_rng([self.model.device]), torch.cuda.stream(stream):
            logits = run(fields)
            used = [own is not None for own in torch.autograd.grad(logits.sum(), weights, allow_unused=True)]
            logits = logits.detach()
        torch.cuda.current_stream().wait_stream(stream)
        if not self.gradients:
            self.gradients = {own: torch.zeros_like(own) for own, is_used in zip(weights, used, strict=True) if is_used}
        if len(logits) not in self.outputs:
            self.outputs[len(logits)] = torch.empty_like(logits)
        self._keep_gradients()
        return _Step(run, fields, self.outputs[len(logits)], self._place)

    def _keep_gradients(self) -> None:
        """A graph adds to the tensors that it was recorded with, which `zero_grad` takes from the weights."""
        if any(weight.grad is not kept for weight, kept in self.gradients.items()):
            torch._foreach_zero_(list(self.gradients.values()))
            for weight, kept in self.gradients.items():
                weight.grad = kept if weight.grad is None else kept.copy_(weight.grad)


class _Step:
    def __init__(self, run: Callable[[Tensor], Tensor], fields: Tensor, output: Tensor, place: dict[str, Any]) -> None:
        self.fields, self.output = fields, output
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.forward, **place):
            logits = run(fields)
            output.copy_(logits.detach())
        with torch.cuda.graph(self.backward, **place):
            logits.backward(output)


class _Replay(torch.autograd.Function):
    """`anchor` only makes autograd call `backward`. The graph itself adds to all the weights' gradients."""

    @staticmethod
    def forward(context: Any, anchor: Tensor, step: _Step, count: int) -> Tensor:
        context.step = step
        step.forward.replay()
        return step.output[:count].clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, None]:
        context.step.output.zero_()[: len(gradient)] = gradient
        context.step.backward.replay()
        return None, None, None
