"""Probes of several source languages, held against each other: the angles between them, and which transfers best."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles
from scipy.stats import spearmanr

from wuglab.data.tasks.layouts import base_language
from wuglab.methods.syntax.probes import Probe
from wuglab.results.record import ALL, Score, score

MIN_SOURCES_TO_CORRELATE = 3


def subspace_angle(one: Probe, other: Probe) -> float:
    """The mean principal angle between their column spaces, in degrees."""
    return float(
        np.degrees(subspace_angles(*(own.get_parameter("proj").double().numpy() for own in (one, other))).mean())
    )


def source_scores(probes: Sequence[tuple[dict[str, Any], Probe]], scores: Sequence[Score]) -> list[Score]:
    """Each probe comes with the keys of its rows."""
    alike: dict[tuple, dict[str, Probe]] = {}
    for keys, probe in (pair for pair in probes if "source" in pair[0]):
        alike.setdefault(tuple(item for item in keys.items() if item[0] != "source"), {})[keys["source"]] = probe
    return [row for keys, own in alike.items() for row in _rows(dict(keys), own, scores)]


def _rows(keys: dict[str, Any], probes: dict[str, Probe], scores: Sequence[Score]) -> Iterator[Score]:
    angles = {}
    for one, other in combinations(probes, 2) if "rank" in keys else ():
        angles[one, other] = angles[other, one] = subspace_angle(probes[one], probes[other])
    for (source, target), angle in sorted(angles.items()):
        yield score(target, "train", "subspace_angle", angle, keys["rank"], source=source, **keys)
    transfers: dict[tuple[str, str, str], dict[str, Score]] = {}
    for row in scores:
        abroad = (
            base_language(row["set"]) not in (ALL, base_language(row.get("source", ""))) and row["value"] is not None
        )
        if abroad and row["metric"] in ("uuas", "dspr") and keys.items() <= row.items():
            transfers.setdefault((row["set"], row["split"], row["metric"]), {})[row["source"]] = row
    for (target, split, metric), rows in transfers.items():
        best = max(rows.values(), key=lambda row: row["value"])
        yield score(target, split, f"best_single_source_{metric}", best["value"], best["n"], **keys)
        # Positive if sources with a more similar subspace transfer better.
        pairs = [(-angles[source, target], row["value"]) for source, row in rows.items() if (source, target) in angles]
        if metric == "uuas" and len(pairs) >= MIN_SOURCES_TO_CORRELATE:
            yield score(target, split, "angle_transfer_correlation", spearmanr(pairs).statistic, len(pairs), **keys)
