"""Logits at chosen positions, by the fast path or the plain one.

The fast path runs the stock modules on a row without padding. Hooks drop every position that is not chosen as soon as
nothing attends to it any more, so that most of the last layer and all of the head run on the chosen ones alone.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import PreTrainedModel

from wuglab.engine.loading import first_position
from wuglab.engine.packing import ATTENTION, Packing

logger = logging.getLogger(__name__)

Narrowing = Callable[[PreTrainedModel, Tensor], list[RemovableHandle]]


def _narrow_output(base: PreTrainedModel, rows: Tensor) -> list[RemovableHandle]:
    def select(module: nn.Module, inputs: Any, output: Any) -> None:
        output["last_hidden_state"] = output["last_hidden_state"].index_select(1, rows)

    return [base.register_forward_hook(select)]


def _selecting(rows: Tensor) -> Callable[[nn.Module, tuple[Tensor, ...]], tuple[Tensor, ...]]:
    return lambda module, inputs: tuple(states.index_select(1, rows) for states in inputs)


def _narrow_bert(base: PreTrainedModel, rows: Tensor) -> list[RemovableHandle]:
    return [base.encoder.layer[-1].attention.output.register_forward_pre_hook(_selecting(rows))]


def _narrow_modernbert(base: PreTrainedModel, rows: Tensor) -> list[RemovableHandle]:
    # The layer itself adds the residual, so the narrowed feed-forward output has to be widened again.
    layer, widths = base.layers[-1], []

    def widen(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        return output.new_zeros(1, widths.pop(), output.shape[2]).index_copy(1, rows, output)

    return [
        layer.mlp_norm.register_forward_pre_hook(lambda module, inputs: widths.append(inputs[0].shape[1])),
        layer.mlp_norm.register_forward_pre_hook(_selecting(rows)),
        layer.mlp.register_forward_hook(widen),
        *_narrow_output(base, rows),
    ]


# The architectures whose equality with the plain path is tested.
NARROWINGS: dict[str, Narrowing] = {
    "bert": _narrow_bert,
    "camembert": _narrow_bert,
    "distilbert": _narrow_output,
    "electra": _narrow_bert,
    "modernbert": _narrow_modernbert,
    "roberta": _narrow_bert,
    "xlm-roberta": _narrow_bert,
}


def has_fast_path(model: PreTrainedModel) -> bool:
    config = model.config
    stock = type(model).__module__.startswith("transformers.")
    unusual = getattr(config, "is_decoder", False) or config.chunk_size_feed_forward
    return config.model_type in NARROWINGS and stock and not unusual


class ChosenLogits:
    """Runs `model` on right-padded CPU batches, and gives [chosen, vocabulary] logits in reading order."""

    def __init__(self, model: PreTrainedModel, fast_path: bool = True, recomputes_layers: bool = False) -> None:
        self.model = model
        self.recomputes_layers = recomputes_layers
        self.fast = fast_path and has_fast_path(model)
        if self.fast:
            model.set_attn_implementation(ATTENTION)
        elif fast_path:
            logger.info("There is no fast path for this %s model, so the plain one runs.", model.config.model_type)

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, wrapped: Any = None) -> Tensor:
        """`wrapped` is the model as Accelerate prepared it, which must be the one called when gradients are shared."""
        model, device = self.model if wrapped is None else wrapped, self.model.device
        if not self.fast:
            logits = model(input_ids=input_ids.to(device), attention_mask=attention_mask.to(device)).logits
            return logits.flatten(0, 1) if chosen.all() else logits[chosen.to(device)]

        present = attention_mask.bool()
        packing = Packing(present, self.model.config.num_attention_heads, device)
        with self._narrowed(chosen[present].nonzero()[:, 0].to(device, non_blocking=True)):
            output = model(
                input_ids=input_ids[present][None].to(device, non_blocking=True),
                position_ids=self._positions(input_ids)[present][None].to(device, non_blocking=True),
                attention_mask=packing.keys,  # Given a 4D mask, the model builds no [tokens, tokens] one.
                packing=packing,
            )
        return output.logits.squeeze(0)

    def _positions(self, input_ids: Tensor) -> Tensor:
        if first_position(self.model):
            embeddings = self.model.base_model.embeddings
            return embeddings.create_position_ids_from_input_ids(input_ids, embeddings.padding_idx)
        return torch.arange(input_ids.shape[1]).expand_as(input_ids)

    @contextmanager
    def _narrowed(self, rows: Tensor) -> Iterator[None]:
        base = self.model.base_model
        narrow = NARROWINGS[self.model.config.model_type]
        if self.recomputes_layers:  # Activation checkpointing reruns the last layer after the hooks have gone.
            narrow = _narrow_output
        with ExitStack() as hooks:
            for hook in narrow(base, rows):
                hooks.enter_context(hook)
            yield
