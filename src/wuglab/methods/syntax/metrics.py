"""UUAS, DSpr, NSpr and root accuracy (Hewitt and Manning, 2019), and the edge classes of Chi et al. (2020)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import rankdata

from wuglab.data.treebanks import DEPREL, UPOS
from wuglab.methods.syntax.trees import Edge, Group, spanning_trees
from wuglab.results.items import RATIOS

MEAN_LENGTHS = range(5, 51)
EDGE_CLASSES = ("projective", "nonprojective", "adjective_before", "adjective_after")

Figure = tuple[str, float | None, int, dict[str, Any]]  # Metric, value, n and further keys.


@dataclass
class Outcome:
    """Of one probe on some sentences. Outcomes add up."""

    items: dict[int, dict[str, Any]] = field(default_factory=dict)  # By the sentence's index.
    tally: Counter[str] = field(default_factory=Counter)
    correlations: dict[tuple[str, int], list[float]] = field(
        default_factory=dict
    )  # By metric and length: sum and count.

    def add(self, index: int, tally: dict[str, int], **content: Any) -> None:
        item = self.items.setdefault(index, {"tally": {}})
        item.update(content, tally=item["tally"] | tally)
        self.tally.update(tally)

    def correlate(self, metric: str, length: int, total: float, count: float) -> None:
        sums = self.correlations.setdefault((metric, length), [0, 0])
        sums[:] = sums[0] + total, sums[1] + count

    def figures(self) -> Iterator[Figure]:
        for metric, ((above, *_), (below, *_)) in RATIOS.items():
            if above in self.tally and below in self.tally:
                yield (
                    metric,
                    self.tally[above] / self.tally[below] if self.tally[below] else None,
                    self.tally[below],
                    {},
                )
        for metric in dict.fromkeys(metric for metric, _ in self.correlations):
            means = {
                n: (total / count, int(count))
                for (name, n), (total, count) in sorted(self.correlations.items())
                if name == metric and count
            }
            inside = [means[length] for length in MEAN_LENGTHS if length in means]
            yield metric, fmean(mean for mean, _ in inside) if inside else None, sum(count for _, count in inside), {}
            yield from (
                (f"{metric}_by_length", mean, count, {"length": length}) for length, (mean, count) in means.items()
            )


def pooled(outcomes: Iterable[Outcome]) -> Outcome:
    total = Outcome()
    for own in outcomes:
        total.tally.update(own.tally)
        for key, sums in own.correlations.items():
            total.correlate(*key, *sums)
    return total


def _add_spearman(outcome: Outcome, metric: str, predicted: np.ndarray, gold: np.ndarray) -> None:
    """Along the last axis. A constant row has no correlation, and is counted."""
    length = gold.shape[-1]
    one, other = (rankdata(own, axis=-1) - (length + 1) / 2 for own in (predicted, gold))
    spread = np.sqrt((one**2).sum(-1) * (other**2).sum(-1))
    defined = spread > 0
    outcome.correlate(
        metric, length, float(((one * other).sum(-1)[defined] / spread[defined]).sum()), int(defined.sum())
    )
    outcome.tally["undefined_correlations"] += int((~defined).sum())


@cache
def _edge_classes(group: Group) -> list[dict[str, list[Edge]]]:
    found = []
    for tree, above, punctuation in zip(group.trees, group.ancestors, group.punctuation.tolist(), strict=True):
        classes: dict[str, list[Edge]] = {name: [] for name in EDGE_CLASSES}
        tags = tree.column(UPOS)
        for word, head in enumerate(tree.heads):
            if head < 0 or punctuation[word]:
                continue
            first, last = edge = min(word, head), max(word, head)
            projective = last == first + 1 or above[first + 1 : last, head].all()
            classes["projective" if projective else "nonprojective"].append(edge)
            if (tags[word], tags[head]) == ("ADJ", "NOUN") and set(tags[first + 1 : last]) <= {"ADJ", "ADV"}:
                classes["adjective_before" if word < head else "adjective_after"].append(edge)
        found.append(classes)
    return found


def score_distances(outcome: Outcome, group: Group, distances: np.ndarray, chain: bool = False) -> None:
    """With `chain` the tree joins all neighbours, punctuation included, as the linear baseline of Chi et al. does."""
    neighbours = [(word, word + 1) for word in range(distances.shape[1] - 1)]
    trees = [neighbours] * len(distances) if chain else spanning_trees(distances, group.punctuation)
    for index, edges, gold, classes in zip(group.indices, trees, group.edges, _edge_classes(group), strict=True):
        found = set(edges)
        tally = {"correct_edges": len(found.intersection(gold)), "gold_edges": len(gold)}
        for name, own in classes.items():
            tally |= {f"correct_{name}": len(found.intersection(own)), name: len(own)}
        outcome.add(index, tally, gold=gold, predicted=edges)
    _add_spearman(outcome, "dspr", distances, group.distances)


def score_depths(outcome: Outcome, group: Group, depths: np.ndarray) -> None:
    passed_over = group.punctuation & ~group.punctuation.all(1, keepdims=True)
    roots = np.where(passed_over, np.inf, depths).argmin(1).tolist()
    for index, root, own, gold in zip(
        group.indices, roots, depths.astype(float).round(3).tolist(), group.depths.tolist(), strict=True
    ):
        outcome.add(index, {"correct_roots": int(gold[root] == 0), "roots": 1}, gold=gold, predicted=own)
    _add_spearman(outcome, "nspr", depths, group.depths)


def universal(relation: str) -> str:
    return relation.partition(":")[0]


def score_attachments(outcome: Outcome, group: Group, heads: np.ndarray, relations: Sequence[Sequence[str]]) -> None:
    """Over all words, punctuation included, and without the subtypes of relations."""
    for index, tree, own, names in zip(group.indices, group.trees, heads.tolist(), relations, strict=True):
        attached = [word for word, head in enumerate(own) if head == tree.heads[word]]
        labelled = sum(names[word] == universal(tree.rows[word][DEPREL]) for word in attached)
        tally = {"correct_heads": len(attached), "correct_relations": labelled, "attachments": len(own)}
        outcome.add(index, tally, heads=[head + 1 for head in own], relations=list(names))
