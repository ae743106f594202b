"""Scores over seeds: their mean, standard deviation and Student-t interval."""

import json
from collections.abc import Sequence
from functools import partial
from statistics import fmean, stdev
from typing import Any

from wuglab.results.folders import SavedRun
from wuglab.results.record import Score

# All other keys of a row say what was measured.
MEASURED = ("value", "n", "low", "high", "std_error", "t", "p", "unmatched", "ties", "step", "words_seen", "milestone")


def subject(row: Score) -> tuple[tuple[str, Any], ...]:
    """What a row is about, apart from the point in training."""
    pairs = sorted((key, value) for key, value in row.items() if key not in MEASURED)
    return tuple((key, json.dumps(value) if isinstance(value, list | dict) else value) for key, value in pairs)


def over_seeds(runs: Sequence[SavedRun], confidence: float, keep_own_intervals: bool = False) -> list[Score]:
    """A row for each point of each curve. `final` marks the mean of the models that were saved.

    Runs that saved models of different steps, as when each keeps its best, get a final row of their own. With
    `keep_own_intervals`, a lone seed's row keeps its interval over items.
    """
    summarised = partial(_summarised, confidence=confidence, keep_own_interval=keep_own_intervals)
    curves: dict[Any, list[list[Score]]] = {}
    for run in runs:
        own: dict[Any, list[Score]] = {}
        for row in run.scores:
            own.setdefault(subject(row), []).append(row)
        for key, rows in own.items():
            saved = [row for row in rows if row.get("step") == run.counts.get("saved_step")]
            curves.setdefault(key, []).append([*rows, (saved or rows)[-1]])
    summary = []
    for key, by_run in curves.items():
        points: dict[Any, dict[int, Score]] = {}
        for seed, rows in enumerate(by_run):
            for row in rows[:-1]:
                points.setdefault(_point(row), {})[seed] = row
        finals = [rows[-1] for rows in by_run]
        together = len({_point(row) for row in finals}) == 1
        for point, by_seed in points.items():
            # A step that only some seeds logged would put a jump into the mean curve.
            if len(by_seed) == len(by_run):
                final = together and point == _point(finals[0])
                summary.append(dict(key) | summarised(list(by_seed.values())) | {"final": final})
        if not together:
            row = summarised(finals)
            summary.append(dict(key) | {name: row[name] for name in row if name not in MEASURED[-3:]} | {"final": True})
    return summary


def _point(row: Score) -> tuple[str, Any]:
    return ("milestone", row["milestone"]) if "milestone" in row else ("step", row.get("step"))


def _summarised(rows: Sequence[Score], confidence: float, keep_own_interval: bool) -> Score:
    values = [row["value"] for row in rows if row["value"] is not None]
    mean = fmean(values) if values else None
    summary = {"value": mean, "n": rows[0]["n"], "seeds": len(values), "std": None, "low": None, "high": None}
    if mean is not None and len(values) > 1:
        from scipy.special import stdtrit  # Commands that only write a card would wait for it.

        spread = stdev(values)
        radius = float(stdtrit(len(values) - 1, (1 + confidence) / 2)) * spread / len(values) ** 0.5
        summary |= {"std": spread, "low": mean - radius, "high": mean + radius}
    elif len(rows) == 1 and keep_own_interval:
        summary |= {"low": rows[0].get("low"), "high": rows[0].get("high")}
    places = (key for key in ("step", "words_seen", "milestone") if all(key in row for row in rows))
    return summary | {key: round(fmean(row[key] for row in rows)) for key in places}
