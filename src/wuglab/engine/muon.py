"""Muon (Jordan et al., 2024) for the layers' matrices, and AdamW for all other weights, as one optimiser.

torch.optim.Muon always orthogonalises in bfloat16, which is many times slower than float32 on most CPUs.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from wuglab.engine.linear import times_transposed

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix).to(torch.float32 if matrix.is_cpu else torch.bfloat16).contiguous()
    wide = wide / wide.norm().clamp(min=1e-7)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = times_transposed(wide, wide)
        polynomial = times_transposed(gram, gram).mul_(quintic).add_(gram, alpha=cubic)
        polynomial.diagonal().add_(linear)
        wide = times_transposed(polynomial, wide.T)
    return wide.T if tall else wide


def parameter_groups(model: PreTrainedModel, decayed: set[str], weight_decay: float, muon_rate: float) -> list[dict]:
    tables = [module for module in model.modules() if isinstance(module, nn.Embedding)]
    lookups = {id(module.weight) for module in (*tables, model.get_output_embeddings()) if module is not None}
    matrices, others, undecayed = [], [], []
    for name, weight in model.named_parameters():
        if weight.ndim == 2 and id(weight) not in lookups:
            matrices.append(weight)
        elif name in decayed:
            others.append(weight)
        else:
            undecayed.append(weight)
    return [
        {"params": others, "weight_decay": weight_decay},
        {"params": undecayed, "weight_decay": 0.0},
        {"params": matrices, "weight_decay": weight_decay, "lr": muon_rate, "muon": True},
    ]


class MuonWithAdamW(torch.optim.AdamW):
    def __init__(self, groups: list[dict], **options: Any) -> None:
        super().__init__(groups, **options)
        self._step_supports_amp_scaling = False  # So float16's scaler skips an overflowed step for Muon too.

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"] if group.get("muon") else ():
                if weight.grad is not None:
                    self._update(weight, weight.grad, group["lr"], group["weight_decay"])
                    weight.grad = None  # AdamW then passes over it.
        return super().step(closure)

    def _update(self, weight: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        if (scale := getattr(self, "grad_scale", None)) is not None:
            gradient = gradient / scale
        if not self.state[weight]:  # AdamW expects a step in every state that it loads.
            self.state[weight] = {"step": torch.zeros(()), "momentum": torch.zeros_like(weight)}
        momentum = self.state[weight]["momentum"].lerp_(gradient, 1 - MOMENTUM)
        direction = orthogonalised(gradient.lerp(momentum, MOMENTUM))
        stretch = max(1, weight.shape[0] / weight.shape[1]) ** 0.5
        weight.mul_(1 - rate * decay).add_(direction, alpha=-rate * stretch)
