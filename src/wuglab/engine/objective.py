"""What the Trainer minimises."""

from torch import Tensor

from wuglab.engine.batches import IGNORED, Batch


class Objective:
    """A sum of mean cross-entropies, one for each of a batch's `keys`. This one has a label at some positions."""

    keys: tuple[str, ...] = ("labels",)
    separator: int | None = None  # The token after which a second segment starts.

    def chosen(self, batch: Batch) -> Tensor:
        """The positions whose logits are needed."""
        return batch["labels"] != IGNORED

    def terms(self, logits: Tensor, batch: Batch, chosen: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Logits and labels for each key."""
        return [(logits, batch["labels"][chosen])]
