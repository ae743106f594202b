"""The vectors from heads to their dependents, sampled and laid out in a plane (Chi, Hewitt and Manning, 2020)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA

from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import Vectors

PROJECTIONS = ("tsne", "pca", "unprojected_tsne")
UNPROJECTED_DIMENSIONS = 32
EARLY_ITERATIONS, ITERATIONS = 250, 1000


class Point(NamedTuple):
    trees: TreeSet
    sentence: int
    word: int


def sample_points(sets: Sequence[TreeSet], limit: int, seed: int) -> list[Point]:
    """An equal share of `limit` for each set, at most. A root has no head, and so no point."""
    rng, points = np.random.default_rng(seed), []
    for own in sets:
        every = [
            Point(own, at, word)
            for at, tree in enumerate(own.trees)
            for word, head in enumerate(tree.heads)
            if head >= 0
        ]
        points += [every[index] for index in np.sort(rng.permutation(len(every))[: limit // len(sets)])]
    return points


def differences(points: Sequence[Point], vectors: Vectors, layer: int) -> np.ndarray:
    """The dependent's vector minus its head's."""
    states = {own: vectors.of(own, layer) for own in dict.fromkeys(point.trees for point in points)}
    found = np.empty((len(points), vectors.width), np.float32)
    for row, (trees, sentence, word) in enumerate(points):
        found[row] = states[trees][sentence][word] - states[trees][sentence][trees.trees[sentence].heads[word]]
    return found


def lay_out(name: str, raw: np.ndarray, probe: np.ndarray, perplexity: float, seed: int, threads: int) -> np.ndarray:
    """[points, 2]. `unprojected_tsne` is the control, which does without the probe."""
    from openTSNE import TSNE

    if name == "pca":
        return PCA(2, random_state=seed).fit_transform(raw @ probe)
    rows = (
        raw @ probe
        if name == "tsne"
        else PCA(min(UNPROJECTED_DIMENSIONS, *raw.shape), random_state=seed).fit_transform(raw)
    )
    steps = {"early_exaggeration_iter": EARLY_ITERATIONS, "n_iter": ITERATIONS - EARLY_ITERATIONS}
    return np.asarray(
        TSNE(perplexity=min(perplexity, (len(rows) - 1) / 3), n_jobs=threads, random_state=seed, **steps).fit(rows)
    )
