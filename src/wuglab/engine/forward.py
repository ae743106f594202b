"""Logits at chosen positions, by the fast path or the plain one.

The fast path runs the stock modules on a row without padding. Hooks drop every position that is not chosen as soon as
nothing attends to it any more, so that most of the last layer and all of the head run on the chosen ones alone.
"""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import PreTrainedModel

from wuglab.engine.linear import linear_layers, onednn_is_faster, through_onednn
from wuglab.engine.loading import first_position, is_masked
from wuglab.engine.packing import ATTENTION, Packing

logger = logging.getLogger(__name__)

Hooks = list[RemovableHandle]


class Rows(NamedTuple):
    """Positions in a packed row."""

    chosen: Tensor
    as_chosen: Tensor  # For each position, an index into `chosen`. It is arbitrary for those not chosen.


def chosen_rows(chosen: Tensor) -> Rows:
    return Rows(chosen.nonzero()[:, 0], (chosen.cumsum(0) - 1).clamp(min=0))


def _selecting(rows: Tensor) -> Callable[[nn.Module, tuple[Tensor, ...]], tuple[Tensor, ...]]:
    return lambda module, inputs: tuple(states.index_select(1, rows) for states in inputs)


def _only_for(rows: Rows, first: nn.Module, last: nn.Module | None = None) -> Hooks:
    """Run the modules from `first` to `last` on some positions, and spread the output back to the row's full length."""
    if not len(rows.chosen):
        return []
    return [
        first.register_forward_pre_hook(_selecting(rows.chosen)),
        (last or first).register_forward_hook(lambda module, inputs, output: output.index_select(1, rows.as_chosen)),
    ]


def _narrow_output(base: PreTrainedModel, rows: Rows) -> Hooks:
    def select(module: nn.Module, inputs: Any, output: Any) -> None:
        output["last_hidden_state"] = output["last_hidden_state"].index_select(1, rows.chosen)

    return [base.register_forward_hook(select)]


def _narrow_bert(base: PreTrainedModel, rows: Rows) -> Hooks:
    attention = base.encoder.layer[-1].attention
    return [*_only_for(rows, attention.self.query), attention.output.register_forward_pre_hook(_selecting(rows.chosen))]


def _narrow_modernbert(base: PreTrainedModel, rows: Rows) -> Hooks:
    return [*_only_for(rows, base.layers[-1].mlp_norm, base.layers[-1].mlp), *_narrow_output(base, rows)]


def _share_first_projections(base: PreTrainedModel, row: dict[str, Tensor]) -> Hooks:
    """Without dropout, the first layer's input depends only on token and position, which masked copies repeat."""
    keys = row["input_ids"] * 2**25 + row["position_ids"] * 2 + row.get("token_type_ids", 0)
    _, first, inverse = np.unique(keys.numpy(), return_index=True, return_inverse=True)
    rows = Rows(torch.from_numpy(first).to(base.device), torch.from_numpy(inverse).to(base.device))
    attention = base.encoder.layer[0].attention.self
    return [hook for module in (attention.query, attention.key, attention.value) for hook in _only_for(rows, module)]


# The architectures whose equality with the plain path is tested.
NARROWINGS: dict[str, Callable[[PreTrainedModel, Rows], Hooks]] = {
    "bert": _narrow_bert,
    "camembert": _narrow_bert,
    "distilbert": _narrow_output,
    "electra": _narrow_bert,
    "llama": _narrow_output,
    "modernbert": _narrow_modernbert,
    "modernbert-decoder": _narrow_output,
    "roberta": _narrow_bert,
    "xlm-roberta": _narrow_bert,
}


def has_fast_path(model: PreTrainedModel) -> bool:
    config = model.config
    stock = all(type(part).__module__.startswith(("transformers.", "wuglab.")) for part in (model, model.base_model))
    if config.model_type not in NARROWINGS or not stock or config.chunk_size_feed_forward:
        return False
    # DistilBERT ignores `is_decoder`, and Packing has one number of heads for queries and keys.
    ignored = config.model_type == "distilbert" and not is_masked(config)
    return not ignored and getattr(config, "num_key_value_heads", None) in (None, config.num_attention_heads)


class ChosenLogits:
    """Runs `model` on right-padded CPU batches, and gives [chosen, outputs] logits in reading order.

    What follows the token `separator` is marked as the second segment.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        fast_path: bool = True,
        recomputes_layers: bool = False,
        separator: int | None = None,
    ) -> None:
        self.model, self.separator, self.fast_path = model, separator, fast_path
        self.recomputes_layers = recomputes_layers
        self.fast = fast_path and has_fast_path(model)
        self.causal = self.fast and not is_masked(model.config)
        self.linears = linear_layers(model)
        if self.fast and recomputes_layers:  # The backward pass then needs it too.
            model.set_attn_implementation(ATTENTION)
        if fast_path and not self.fast:
            logger.info("There is no fast path for this %s model, so the plain one runs.", model.config.model_type)

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, wrapped: Any = None) -> Tensor:
        """`wrapped` is the model as Accelerate prepared it, which must be the one called when gradients are shared."""
        logits = self._forward(input_ids, attention_mask, chosen, wrapped).logits
        if self.fast:
            return logits.squeeze(0)
        return logits.flatten(0, 1) if chosen.all() else logits[chosen.to(logits.device)]

    def _segments(self, input_ids: Tensor) -> Tensor | None:
        if self.separator is None:
            return None
        ends = (input_ids == self.separator).long()
        return (ends.cumsum(1) - ends).clamp(max=1)

    def _forward(
        self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, wrapped: Any = None, **options: Any
    ) -> Any:
        model, device = self.model if wrapped is None else wrapped, self.model.device
        if not self.fast:
            inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
            if (segments := self._segments(input_ids)) is not None:
                inputs["token_type_ids"] = segments
            scores_on_cpu = self.fast_path and device.type == "cpu" and not torch.is_grad_enabled()
            with through_onednn(self.linears if scores_on_cpu and onednn_is_faster() else []):
                return model(**{name: values.to(device) for name, values in inputs.items()}, **options)
        present = attention_mask.bool()
        packing, row = (
            Packing(present, self.model.config.num_attention_heads, device, self.causal),
            self._row(input_ids, present),
        )
        return self._packed(model, row, packing, self._hooks(row, chosen[present]))

    def _row(self, input_ids: Tensor, present: Tensor) -> dict[str, Tensor]:
        row = {"input_ids": input_ids[present], "position_ids": self._positions(input_ids)[present]}
        if (segments := self._segments(input_ids)) is not None:
            row["token_type_ids"] = segments[present]
        return row

    def _packed(self, model: nn.Module, row: dict[str, Tensor], packing: Packing, hooks: Hooks) -> Any:
        config, device = self.model.config, self.model.device
        with ExitStack() as changes:
            for hook in hooks:
                changes.enter_context(hook)
            changes.callback(setattr, config, "_attn_implementation", config._attn_implementation)
            config._attn_implementation = ATTENTION
            if device.type == "cpu" and onednn_is_faster() and not self.recomputes_layers:
                changes.enter_context(through_onednn(self.linears))
            return model(
                **{name: values[None].to(device, non_blocking=True) for name, values in row.items()},
                attention_mask=packing.keys,  # Given a 4D mask, the model builds no [tokens, tokens] one.
                packing=packing,
                **({"use_cache": False} if self.causal else {}),
            )

    def _positions(self, input_ids: Tensor) -> Tensor:
        if first_position(self.model):
            embeddings = self.model.base_model.embeddings
            return embeddings.create_position_ids_from_input_ids(input_ids, embeddings.padding_idx)
        return torch.arange(input_ids.shape[1]).expand_as(input_ids)

    def _hooks(self, row: dict[str, Tensor], chosen: Tensor) -> Hooks:
        base, config = self.model.base_model, self.model.config
        rows = Rows(*(index.to(base.device, non_blocking=True) for index in chosen_rows(chosen)))
        shares = self._narrowing is _narrow_bert and config.num_hidden_layers > 1 and not base.training
        return self._narrowing(base, rows) + (_share_first_projections(base, row) if shares else [])

    @property
    def _narrowing(self) -> Callable[[PreTrainedModel, Rows], Hooks]:
        # Activation checkpointing reruns the last layer after the hooks have gone.
        return _narrow_output if self.recomputes_layers else NARROWINGS[self.model.config.model_type]
