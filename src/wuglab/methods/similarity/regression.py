"""A metric as a weighted sum of factors, and ensembles of metrics."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from wuglab.errors import require
from wuglab.results.record import Score, score

MAX_VIF = 1e8
ENSEMBLE = "+"


def standardised(values: np.ndarray) -> np.ndarray:
    """By the population's standard deviation. NaN marks a missing value."""
    return (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)


def ensemble(name: str, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """The mean z-score of the members in `a+b`. It is missing wherever one of them is."""
    for member in name.split(ENSEMBLE):
        require(member in columns, f"The ensemble {name}: there is no {member!r} among {', '.join(columns)}.")
        require(np.nanstd(columns[member]) > 0, f"The ensemble {name}: {member} is constant. Leave it out.")
    return np.mean([standardised(columns[member]) for member in name.split(ENSEMBLE)], axis=0)


def pearson(
    one: Sequence[float | None] | np.ndarray, other: Sequence[float | None] | np.ndarray
) -> tuple[float | None, int]:
    """Over the rows that have both, and their number."""
    both = np.array([one, other], float)
    both = both[:, ~np.isnan(both).any(0)]
    return float(np.corrcoef(both)[0, 1]) if both.shape[1] > 2 and np.ptp(both, axis=1).all() else None, both.shape[1]


def explain(name: str, values: np.ndarray, factors: Mapping[str, np.ndarray], confidence: float) -> Iterator[Score]:
    """Least squares on z-scores, over the rows in which nothing is missing."""
    from statsmodels.regression.linear_model import OLS

    table = np.column_stack([values, *factors.values()])
    table = table[~np.isnan(table).any(1)]
    size, mend = len(table), "Leave it out with --metrics or --factors."
    require(size > len(factors) + 1, f"{name}: only {size} rows have it and all {len(factors)} factors. Give more.")
    for column, spread in zip((name, *factors), np.ptp(table, axis=0), strict=True):
        require(spread, f"The column {column} is constant. {mend}")
    table = standardised(table)
    correlations = table[:, 1:].T @ table[:, 1:] / size
    require(np.linalg.cond(correlations) < MAX_VIF, f"One of {', '.join(factors)} follows from the others. {mend}")
    fit, inflation = OLS(table[:, 0], table[:, 1:]).fit(), np.diag(np.linalg.inv(correlations))
    yield score(name, "test", "r2", fit.rsquared, size)
    yield score(name, "test", "adjusted_r2", fit.rsquared_adj, size)
    details = np.column_stack([fit.conf_int(1 - confidence), fit.bse, fit.tvalues, fit.pvalues])
    for at, factor in enumerate(factors):
        known = [float(own) if np.isfinite(own) else None for own in details[at]]
        keys = dict(zip(("low", "high", "std_error", "t", "p"), known, strict=True))
        yield score(name, "test", f"coef_{factor}", fit.params[at], size, **keys)
        yield score(name, "test", f"vif_{factor}", inflation[at], size)
