"""Metrics against WMT's human judgements."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from statistics import fmean

import numpy as np

from wuglab.data.wmt import Judgements, Key
from wuglab.errors import require
from wuglab.methods.similarity.regression import ENSEMBLE, ensemble, pearson
from wuglab.results.record import Score, score

MIN_COVERAGE = 0.95  # Means over different segments do not compare. A few empty outputs do no harm.
MAX_ENSEMBLES = 20_000


class Judge:
    """Of one language pair. It holds the places of its judgements in a column of scores, whose last entry is NaN."""

    def __init__(self, lp: str, judgements: Judgements, places: Mapping[Key, int]) -> None:
        self.lp, self.judgements = lp, judgements

        def place(systems: Sequence[str], sid: str) -> int:
            return next((places[lp, own, sid] for own in systems if (lp, own, sid) in places), -1)

        self.segments = [place(systems, sid) for systems, sid, _ in judgements.segments]
        self.rankings = np.array([[place([own], sid) for own in both] for sid, *both in judgements.rankings], int)
        self.size = len({sid for own, _, sid in places if own == lp})
        self.systems: dict[str, list[int]] = {name: [] for name in judgements.systems}
        for (own, system, _), at in places.items():
            if own == lp and system in self.systems:
                self.systems[system].append(at)

    def scores(self, name: str, column: np.ndarray) -> Iterator[Score]:
        def row(metric: str, value: float | None, size: int, judged: int, **keys: int) -> Score:
            return score(self.lp, "test", metric, value, size, method=name, unmatched=judged - size, **keys)

        if self.segments:
            human = [own[2] for own in self.judgements.segments]
            yield row("segment_pearson", *pearson(column[self.segments], human), len(human))
        if len(self.rankings):
            gains = column[self.rankings[:, 0]] - column[self.rankings[:, 1]]
            size, wins, ties = (int(own.sum()) for own in (~np.isnan(gains), gains > 0, gains == 0))
            yield row("segment_tau", (2 * wins - size) / size if size else None, size, len(gains), ties=ties)
        if self.systems:
            defined = (column[own][~np.isnan(column[own])] for own in self.systems.values())
            means = [own.mean() if len(own) >= max(1, MIN_COVERAGE * self.size) else None for own in defined]
            yield row("system_pearson", *pearson(means, list(self.judgements.systems.values())), len(means))


def columns_of(scores: Mapping[str, Mapping[Key, float]]) -> tuple[dict[Key, int], dict[str, np.ndarray]]:
    places = {key: at for at, key in enumerate(sorted({key for own in scores.values() for key in own}))}
    return places, {name: np.array([*map(own.get, places), None], float) for name, own in scores.items()}


def held_out_ensembles(judges: Sequence[Judge], columns: Mapping[str, np.ndarray], size: int) -> dict[str, str]:
    """For each language pair, the ensemble of up to `size` metrics that does best on the other pairs."""
    sizes = range(1, min(size, len(columns)) + 1)
    require(len(judges) > 1, "A search needs two language pairs: it chooses on others than the one that is scored.")
    require(sum(comb(len(columns), own) for own in sizes) <= MAX_ENSEMBLES, "Too many ensembles. Lower --search_size.")
    quality: dict[str, dict[str, float]] = {}
    for name in (ENSEMBLE.join(members) for own in sizes for members in combinations(columns, own)):
        column = ensemble(name, columns)
        firsts = {judge.lp: next(judge.scores(name, column))["value"] for judge in judges}
        quality[name] = {lp: -1 if value is None else value for lp, value in firsts.items()}
    lps = [judge.lp for judge in judges]
    return {lp: max(quality, key=lambda name: fmean(quality[name][own] for own in lps if own != lp)) for lp in lps}
