"""Paired tests of the difference between two conditions, for each set and for the unweighted mean over sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from wuglab.errors import require
from wuglab.options import option, require_at_least, require_confidence
from wuglab.results.items import Items, Outcomes
from wuglab.results.record import ALL, Score, score

TESTS = ("p_bootstrap", "p_mcnemar", "p_wilcoxon")
PROBABILITY_DECIMALS = 4
DRAWS_AT_ONCE = 2**22
DECIMALS = 12  # Equal differences must tie, whatever the rounding of their sums.


@dataclass(frozen=True)
class TestSettings:
    """Tests"""

    resamples: int = option(10_000, "Of the bootstrap.")
    confidence: float = option(0.95, "Of the intervals.")
    correction: Literal["holm", "bonferroni", "fdr_bh", "none"] = option("holm", "For multiple comparisons.")

    def __post_init__(self) -> None:
        require_at_least(100, self, "resamples")
        require(self.resamples <= 10**6, "--resamples must be at most 1,000,000.")
        require_confidence(self)


def compare(items: Items, first: Outcomes, second: Outcomes, settings: TestSettings, seed: int) -> list[Score]:
    """Rows of `second` minus `first`: the mean over sets, and then each set."""
    rng, size = np.random.default_rng(seed), len(items.sets)
    by_seed = [_with_mean(_set_values(items, side)) for side in (first, second)]  # [seed, 1 + set]
    before, after = (values.mean(0) for values in by_seed)
    # A cell is a unit's part in a set. Summed over seeds, equal outcomes stay exactly equal.
    cells, cell_of = np.unique(items.unit_of * size + items.set_of, return_inverse=True)
    sums = [own for side in (first, second) for tally in (side.numerators, side.denominators) for own in tally.sum(0).T]
    tallies = np.stack([np.bincount(cell_of, own) for own in sums], axis=1)
    units, sets = np.divmod(cells, size)

    resampled = _resampled_tallies(tallies, units, sets, size, settings.resamples, rng)
    observed = _gains(np.stack([np.bincount(sets, own, size) for own in tallies.T], axis=1)[None])
    # Resampling n units gives (n - 1) / n of their variance, which matters in a mean over many small sets.
    drawn = np.bincount(sets) if len(np.unique(units)) == len(units) else np.full(size, len(np.unique(units)))
    replicates = after - before + _with_mean((_gains(resampled) - observed) * np.sqrt(_ratio(drawn, drawn - 1)))
    if (drawn == 1).any():
        replicates[:, 0] = np.nan
    for values in by_seed:
        if len(values) > 1:  # Resampling so few seeds would understate their spread.
            error = values.std(0, ddof=1) / len(values) ** 0.5
            replicates += stats.t.rvs(len(values) - 1, size=(settings.resamples, 1), random_state=rng) * error

    rows = []
    method = first.method if first.method == second.method else f"{first.method} / {second.method}"
    names = {"first": first.name, "second": second.name, "method": method}
    for column, name in enumerate([ALL, *items.sets]):
        inside = sets == column - 1 if column else np.ones(len(sets), bool)
        own_units = np.unique(units[inside], return_inverse=True)[1]
        by_unit = np.stack([np.bincount(own_units, own) for own in tallies[inside].T], axis=1)
        gains = _gains(by_unit)
        ranked = (after - before)[1:] if not column and size > 1 else gains
        members = items.set_of == column - 1 if column else np.ones(len(items.set_of), bool)
        count = int(members.sum())
        rows.append(
            {
                **score(name, "test", f"{items.metric}_difference", after[column] - before[column], count),
                **names,
                "level": "set" if column else "overall",
                "first_value": _defined(before[column]),
                "second_value": _defined(after[column]),
                "units": len(gains),
                **_bootstrap_summary(replicates[:, column] if len(gains) > 1 else np.empty(0), settings.confidence),
                "p_mcnemar": _mcnemar(gains),
                "p_wilcoxon": _wilcoxon(ranked),
                **_item_tests(items.metric, first, second, members),
            }
        )
    return rows if size > 1 else rows[:1]


def correct(rows: Sequence[Score], correction: str) -> None:
    """Add `_adjusted` p-values. For each test, the overall rows are one family and the single sets another."""
    for test in TESTS:
        for level in ("overall", "set"):
            family = [row for row in rows if row["level"] == level and row[test] is not None]
            values = [row[test] for row in family]
            adjusted = multipletests(values, method=correction)[1] if family and correction != "none" else values
            for row, value in zip(family, adjusted, strict=True):
                row[f"{test}_adjusted"] = float(value)
        for row in rows:
            row.setdefault(f"{test}_adjusted", None)


def _ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    return np.divide(numerators, denominators, out=np.full(numerators.shape, np.nan), where=denominators > 0)


def _mean(values: np.ndarray) -> np.ndarray:
    """Of those along the last axis that are defined."""
    defined = ~np.isnan(values)
    return _ratio(np.where(defined, values, 0).sum(-1), defined.sum(-1))


def _gains(tallies: np.ndarray) -> np.ndarray:
    """From [..., 4 x ratios]: the first's numerators and denominators, and the second's."""
    parts = np.split(tallies, 4, axis=-1)
    return _mean(_ratio(parts[2], parts[3])) - _mean(_ratio(parts[0], parts[1]))


def _set_values(items: Items, side: Outcomes) -> np.ndarray:
    by_set = partial(np.apply_along_axis, partial(np.bincount, items.set_of), 1)
    return _mean(_ratio(by_set(side.numerators), by_set(side.denominators)))


def _with_mean(by_set: np.ndarray) -> np.ndarray:
    """A resample of groups may miss a set. The mean is then over the others."""
    return np.column_stack([_mean(by_set), by_set])


def _resampled_tallies(
    tallies: np.ndarray, units: np.ndarray, sets: np.ndarray, size: int, resamples: int, rng: np.random.Generator
) -> np.ndarray:
    """[resample, set, tally], from drawing units with replacement: within each set, unless a group spans several."""
    if len(np.unique(units)) < len(units):
        width = tallies.shape[1]
        places = units.repeat(width), (width * sets[:, None] + np.arange(width)).ravel()
        table = sparse.csr_array((tallies.ravel(), places), shape=(units.max() + 1, width * size))
        return _resampled_sums(table, np.ones(table.shape[0], int), resamples, rng).reshape(resamples, size, width)
    # Units with equal tallies are interchangeable. Accuracy has a handful of kinds, however many items there are.
    kinds = (np.unique(tallies[sets == own], axis=0, return_counts=True) for own in range(size))
    return np.stack([_resampled_sums(table, counts, resamples, rng) for table, counts in kinds], axis=1)


def _resampled_sums(table: np.ndarray, counts: np.ndarray, resamples: int, rng: np.random.Generator) -> np.ndarray:
    total, at_once = int(counts.sum()), max(1, DRAWS_AT_ONCE // len(counts))
    sizes = (min(at_once, resamples - start) for start in range(0, resamples, at_once))
    return np.concatenate([rng.multinomial(total, counts / total, size).astype(float) @ table for size in sizes])


def _bootstrap_summary(replicates: np.ndarray, confidence: float) -> dict[str, float | None]:
    """The percentile interval, and the two-sided p-value that goes with it."""
    values = replicates[~np.isnan(replicates)].round(DECIMALS)
    if not len(values):
        return {"low": None, "high": None, "p_bootstrap": None}
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    beyond = int(min((values <= 0).sum(), (values >= 0).sum()))
    return {"low": low, "high": high, "p_bootstrap": min(1.0, 2 * (beyond + 1) / (len(values) + 1))}


def _mcnemar(gains: np.ndarray) -> float:
    gains = gains.round(DECIMALS)
    return float(mcnemar([[0, (gains < 0).sum()], [(gains > 0).sum(), 0]], exact=True).pvalue)


def _wilcoxon(gains: np.ndarray) -> float:
    gains = gains[np.abs(gains) > 10.0**-DECIMALS].round(DECIMALS)
    return float(stats.wilcoxon(gains).pvalue) if len(gains) else 1.0


def _item_tests(metric: str, first: Outcomes, second: Outcomes, members: np.ndarray) -> dict[str, float | None]:
    """For classifiers: the tests that papers report, which take the items of a group for independent."""
    before, after = (side.probabilities.mean(0)[members].round(PROBABILITY_DECIMALS) for side in (first, second))
    if metric != "accuracy" or np.isnan(before + after).any():
        return {}
    gains = (second.numerators.mean(0) - first.numerators.mean(0))[members, 0].round(DECIMALS)
    shift = stats.wilcoxon(before, after, zero_method="zsplit", correction=True) if (before != after).any() else None
    return {
        "only_first_right": int((gains < 0).sum()),
        "only_second_right": int((gains > 0).sum()),
        "p_mcnemar_items": _mcnemar(gains),
        "shift_w": shift and float(shift.statistic),
        "p_shift": float(shift.pvalue) if shift else 1.0,
    }


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
