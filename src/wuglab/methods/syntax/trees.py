"""The geometry of gold trees, and trees from distances. Sentences of one length are handled together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wuglab.data.treebanks import UPOS, Tree

PUNCTUATION = frozenset(("PUNCT", "''", ",", ".", ":", "-LRB-", "-RRB-", "``"))
PAIRS_AT_ONCE = 2**21

Edge = tuple[int, int]  # The earlier word first.


def ancestors(heads: np.ndarray) -> np.ndarray:
    """[sentences, word, ancestor] from [sentences, word]. A word is its own."""
    found = np.zeros((*heads.shape, heads.shape[1]), bool)
    sentences, words = (own.ravel() for own in np.indices(heads.shape))
    above = words
    while len(words):
        found[sentences, words, above] = True
        rising = (above := heads[sentences, above]) >= 0
        sentences, words, above = sentences[rising], words[rising], above[rising]
    return found


def grow_trees(costs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Prim's algorithm on [sentences, words, words]: the word from which each was reached, or -1."""
    every, costs = np.arange(len(costs)), costs.astype(np.float64)
    heads, best = np.full(costs.shape[:2], -1), np.full(costs.shape[:2], np.inf)
    free, newest = np.ones(costs.shape[:2], bool), starts
    for _ in range(costs.shape[1] - 1):
        free[every, newest], best[every, newest] = False, np.inf
        nearer = free & ((row := costs[every, newest]) < best)
        best, heads = np.where(nearer, row, best), np.where(nearer, newest[:, None], heads)
        newest = best.argmin(1)
    return heads


def spanning_trees(distances: np.ndarray, left_out: np.ndarray) -> list[list[Edge]]:
    """Minimal over the words not `left_out`. Of equal pairs the first in row-major order wins."""
    first, second = np.triu_indices(distances.shape[1], 1)
    weights = np.where(left_out[:, first] | left_out[:, second], np.inf, distances[:, first, second])
    # Ranks never tie, so there is one minimal tree, whichever way it is found.
    ranks = np.empty(weights.shape, np.int32)
    np.put_along_axis(ranks, weights.argsort(1, kind="stable"), np.arange(len(first), dtype=np.int32)[None], 1)
    costs = np.zeros(distances.shape, np.int32)
    costs[:, first, second] = costs[:, second, first] = ranks
    found = zip(grow_trees(costs, left_out.argmin(1)).tolist(), left_out.tolist(), strict=True)
    return [
        sorted(
            (min(word, head), max(word, head))
            for word, head in enumerate(heads)
            if head >= 0 and not (out[word] or out[head])
        )
        for heads, out in found
    ]


def by_length(lengths: list[int]) -> Iterator[list[int]]:
    """Indices of sentences of one length, in groups of bounded size."""
    groups: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        groups.setdefault(length, []).append(index)
    for length, own in sorted(groups.items()):
        size = max(1, PAIRS_AT_ONCE // max(1, length) ** 2)
        yield from (own[start : start + size] for start in range(0, len(own), size))


@dataclass(eq=False)
class Group:
    """Sentences of one length."""

    indices: list[int]
    trees: list[Tree]

    @cached_property
    def ancestors(self) -> np.ndarray:
        return ancestors(np.array([tree.heads for tree in self.trees]))

    @cached_property
    def depths(self) -> np.ndarray:
        return (self.ancestors.sum(2) - 1).astype(np.int16)

    @cached_property
    def distances(self) -> np.ndarray:
        """Several roots are two apart, as if they hung from one more."""
        above = self.ancestors.astype(np.float32)
        return (self.depths[:, :, None] + self.depths[:, None] + 2 - 2 * above @ above.transpose(0, 2, 1)).astype(
            np.int16
        )

    @cached_property
    def punctuation(self) -> np.ndarray:
        return np.array([[row[UPOS] in PUNCTUATION for row in tree.rows] for tree in self.trees])

    @cached_property
    def edges(self) -> list[list[Edge]]:
        """They differ from the heads only where punctuation has dependents."""
        return spanning_trees(self.distances, self.punctuation)


@dataclass(eq=False)
class TreeSet:
    name: str
    split: str
    trees: list[Tree]
    origin: tuple[str, str | None, int] = ("", None, 0)  # For stored vectors: its file's split, language and size.
    language: str | None = None  # Its code, if the names tell it.

    @cached_property
    def groups(self) -> list[Group]:
        lengths = [len(tree.rows) for tree in self.trees]
        return [Group(own, [self.trees[index] for index in own]) for own in by_length(lengths)]

    def gold(self, name: str) -> list[np.ndarray]:
        """`distances` or `depths`, for each sentence."""
        found = {
            index: own for group in self.groups for index, own in zip(group.indices, getattr(group, name), strict=True)
        }
        return [found[index] for index in range(len(self.trees))]
