"""Structural probes on a set of trees: their examples, their predictions and the linear baseline."""

from collections.abc import Sequence

import numpy as np
import torch

from wuglab.data.treebanks import DEPREL
from wuglab.engine.batches import IGNORED
from wuglab.methods.syntax.metrics import Outcome, score_attachments, score_depths, score_distances, universal
from wuglab.methods.syntax.probes import RELATIONS, DepProbe, Example, Probe, ProbeShape
from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import Vectors


def relation_classes(sets: Sequence[TreeSet]) -> list[str]:
    """UD's 37, and any other that the training data has."""
    return sorted({universal(row[DEPREL]) for own in sets for tree in own.trees for row in tree.rows}.union(RELATIONS))


def tree_examples(sets: Sequence[TreeSet], vectors: Vectors, shape: ProbeShape) -> list[Example]:
    numbers, examples = {name: number for number, name in enumerate(shape.classes)}, []
    for own in sets:
        layers = zip(*(vectors.of(own, layer) for layer in shape.layers), strict=True)
        for tree, states, gold in zip(
            own.trees, layers, own.gold("depths" if shape.task == "depth" else "distances"), strict=True
        ):
            labels = np.array([numbers.get(universal(row[DEPREL]), IGNORED) for row in tree.rows]) if numbers else None
            examples.append(Example(states, gold, labels))
    return examples


@torch.no_grad()
def evaluate(probe: Probe, trees: TreeSet, vectors: Vectors) -> Outcome:
    outcome, examples = Outcome(), tree_examples([trees], vectors, probe.shape)
    for group in trees.groups:
        own = [examples[index] for index in group.indices]
        predicted = probe(own).cpu().numpy()
        (score_depths if probe.shape.task == "depth" else score_distances)(outcome, group, predicted)
        if isinstance(probe, DepProbe):
            score_attachments(outcome, group, *probe.decode(own, predicted))
    return outcome


def linear_baseline(trees: TreeSet, task: str, chain: bool) -> Outcome:
    """Words are as far apart as they stand, and as deep as they are late."""
    outcome = Outcome()
    for group in trees.groups:
        places = np.broadcast_to(np.arange(group.depths.shape[1]), group.depths.shape)
        if task == "depth":
            score_depths(outcome, group, places)
        else:
            score_distances(outcome, group, np.abs(places[:, :, None] - places[:, None]), chain)
    return outcome
