"""The probes. Their weights have the names that the original's `predictor.params` uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wuglab.engine.batches import IGNORED
from wuglab.methods.syntax.trees import grow_trees

INITIAL_RANGE = 0.05
ROOT = "root"
RELATIONS = (
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated expl fixed "
    "flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum root vocative xcomp"
).split()


@dataclass(frozen=True)
class ProbeShape:
    task: str  # distance, depth, labelled or label.
    width: int
    layer: int
    rank: int | None  # None for a full matrix that need not be positive semi-definite.
    classes: Sequence[str] = ()
    relation_layer: int | None = None

    @property
    def layers(self) -> list[int]:
        return [self.layer] if self.relation_layer is None else [self.layer, self.relation_layer]


class Example(NamedTuple):
    """A sentence."""

    vectors: tuple[np.ndarray, ...]  # [words, width] for each of the probe's layers.
    gold: np.ndarray | None = None  # Distances or depths.
    labels: np.ndarray | None = None


class Probe(nn.Module):
    def __init__(self, shape: ProbeShape) -> None:
        super().__init__()
        self.shape = shape

    def inputs(self) -> list[tuple[Tensor, int]]:
        """For each layer, the weight that reads it, and the power of the vectors' scale that it has to undo."""
        raise NotImplementedError

    def summed_loss(self, examples: Sequence[Example]) -> Tensor:
        raise NotImplementedError

    def joined(self, arrays: Sequence[np.ndarray | None]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays)).to(next(self.parameters()).device)  # type: ignore[arg-type]

    def rows(self, examples: Sequence[Example], layer: int = 0) -> Tensor:
        """[all words, width]. They are projected before any padding."""
        return self.joined([example.vectors[layer] for example in examples])


class StructureProbe(Probe):
    """Squared distances between words, or squared norms as their depths. L1 loss, as a mean within each sentence."""

    def __init__(self, shape: ProbeShape) -> None:
        super().__init__(shape)
        self.proj = nn.Parameter(
            torch.empty(shape.width, shape.rank or shape.width).uniform_(-INITIAL_RANGE, INITIAL_RANGE)
        )

    def inputs(self) -> list[tuple[Tensor, int]]:
        return [(self.proj, 1 if self.shape.rank else 2)]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """[sentences, words, words] or [sentences, words], padded with anything."""
        lengths = np.array([len(example.vectors[0]) for example in examples])
        places = (lengths.cumsum() - lengths)[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        index, rows = self.joined([places.ravel()]), self.rows(examples)
        left = (rows @ self.proj).index_select(0, index).unflatten(0, places.shape)
        right = left if self.shape.rank else rows.index_select(0, index).unflatten(0, places.shape)
        if self.shape.task == "depth":
            return (left * right).sum(2)
        # A Gram matrix spares the [words, words, rank] differences.
        gram = left @ right.mT
        halves = gram.diagonal(dim1=1, dim2=2)[:, :, None] - gram
        distances = halves + halves.mT
        return distances.clamp(min=0) if self.shape.rank else distances

    def summed_loss(self, examples: Sequence[Example]) -> Tensor:
        predicted = self(examples)
        gold, weights = np.zeros((2, *predicted.shape), np.float32)
        for row, example in enumerate(examples):
            assert example.gold is not None
            inside = (row, *map(slice, example.gold.shape))
            gold[inside], weights[inside] = example.gold, 1 / example.gold.size
        target, weight = (torch.from_numpy(own).to(predicted.device) for own in (gold, weights))
        return (predicted - target).abs().flatten().dot(weight.flatten())


class DepProbe(StructureProbe):
    """A distance probe and a linear classifier of relations (Müller-Eberstein, van der Goot and Plank, 2022)."""

    def __init__(self, shape: ProbeShape) -> None:
        super().__init__(shape)
        self.relations = nn.Linear(shape.width, len(shape.classes), bias=False)

    def inputs(self) -> list[tuple[Tensor, int]]:
        return [*super().inputs(), (self.relations.weight, 1)]

    def summed_loss(self, examples: Sequence[Example]) -> Tensor:
        labels = self.joined([example.labels for example in examples])
        of_words = nn.functional.cross_entropy(self.relations(self.rows(examples, 1)), labels)
        return super().summed_loss(examples) + len(examples) * of_words

    def decode(self, examples: Sequence[Example], distances: np.ndarray) -> tuple[np.ndarray, list[list[str]]]:
        """Heads and relations for sentences of one length. The tree grows from the likeliest root."""
        scores = self.relations(self.rows(examples, 1)).log_softmax(1).cpu().numpy().reshape(*distances.shape[:2], -1)
        root = self.shape.classes.index(ROOT)
        heads = grow_trees(distances, scores[:, :, root].argmax(1))
        scores[:, :, root] = np.where(heads < 0, np.inf, -np.inf)
        return heads, [[self.shape.classes[own] for own in row] for row in scores.argmax(2).tolist()]


class LabelProbe(Probe):
    """Two affine maps through `rank` dimensions, with nothing between them."""

    def __init__(self, shape: ProbeShape) -> None:
        super().__init__(shape)
        self.linear1 = nn.Linear(shape.width, shape.rank or shape.width)
        self.linear2 = nn.Linear(shape.rank or shape.width, len(shape.classes))

    def inputs(self) -> list[tuple[Tensor, int]]:
        return [(self.linear1.weight, 1)]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """[all words, classes]."""
        return self.linear2(self.linear1(self.rows(examples)))

    def summed_loss(self, examples: Sequence[Example]) -> Tensor:
        labels = self.joined([example.labels for example in examples])
        return nn.functional.cross_entropy(self(examples), labels, reduction="sum", ignore_index=IGNORED)


def new_probe(shape: ProbeShape) -> Probe:
    return {"labelled": DepProbe, "label": LabelProbe}.get(shape.task, StructureProbe)(shape)
