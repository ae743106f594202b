"""Training only the embeddings that the data looks up. Two thirds of XLM-R's weights are rows that English never does.

AdamW moves a row without gradients by weight decay alone, which scales all such rows alike. A spare row of ones is
trained in their place, and so holds that factor.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class _Rows(nn.Embedding):
    row_of_id: Tensor

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(self.row_of_id[ids])


class UsedRows:
    def __init__(self, model: PreTrainedModel, ids: Collection[int]) -> None:
        self.model, self.table = model, model.get_input_embeddings()
        weight, padding = self.table.weight, self.table.padding_idx
        used = sorted({*ids, padding or 0})
        self.ids = torch.tensor(used, device=weight.device)
        self.rows = _Rows.from_pretrained(
            weight.new_empty(len(used) + 1, weight.shape[1]),
            freeze=not weight.requires_grad,
            padding_idx=None if padding is None else used.index(padding),
        )
        # Any other id is out of range, so that looking it up fails.
        self.rows.row_of_id = torch.full((len(weight),), len(used) + 1, device=weight.device)
        self.rows.row_of_id[self.ids] = torch.arange(len(used), device=weight.device)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The model has the used rows in place of its table."""
        self._narrow()
        try:
            yield
        finally:
            self._widen()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """The model has its whole table, up to date."""
        narrowed = self.model.get_input_embeddings() is self.rows
        self._widen()
        try:
            yield
        finally:
            if narrowed:
                self._narrow()

    @torch.no_grad()
    def _narrow(self) -> None:
        torch.index_select(self.table.weight, 0, self.ids, out=self.rows.weight[:-1])
        self.rows.weight[-1] = 1
        self.model.set_input_embeddings(self.rows)

    @torch.no_grad()
    def _widen(self) -> None:
        if self.model.get_input_embeddings() is self.rows:
            if (decay := float(self.rows.weight[-1, 0])) != 1:
                self.table.weight.mul_(decay)
            self.table.weight[self.ids] = self.rows.weight[:-1]
            self.model.set_input_embeddings(self.table)
