"""Accuracy for each relation, its unweighted means, and agreement between languages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from wuglab.results.record import ALL, Score, score

Item = dict[str, Any]
SUBSETS = {"all": range(1, 2**30), "single": range(1, 2), "multi": range(2, 2**30)}  # By the tokens of the gold label.


def _grouped(rows: Iterable[Item], *keys: str) -> dict[tuple[Any, ...], list[Item]]:
    groups: dict[tuple[Any, ...], list[Item]] = {}
    for row in rows:
        groups.setdefault(tuple(row.get(key) for key in keys), []).append(row)
    return groups


def add_weights(items: Sequence[Item]) -> None:
    """Each relation counts alike in a language's accuracy, and so it must in a comparison."""
    for own in _grouped((item for item in items if item["tally"]), "method", "set", "relation").values():
        for item in own:
            item["weight"] = 1 / len(own)


def fact_scores(items: Sequence[Item], empty_as_zero: bool) -> list[Score]:
    by_relation = [row for key, own in _grouped(items, "method", "set", "relation").items() for row in _rows(key, own)]
    by_language = _means(by_relation, "language", empty_as_zero)
    overall = _means([row | {"set": ALL} for row in by_language], "overall", empty_as_zero)
    return [*by_relation, *by_language, *overall, *_agreement(items)]


def _rows(names: Sequence[str], items: list[Item]) -> Iterator[Score]:
    method, language, relation = names
    keys, scored = {"level": "relation", "relation": relation, "method": method}, [own for own in items if own["tally"]]
    for subset, lengths in SUBSETS.items():
        right = [item["tally"]["correct"] for item in scored if item["gold_tokens"] in lengths]
        yield score(language, "test", "accuracy", fmean(right) if right else None, len(right), subset=subset, **keys)
    answers = Counter(name for item in scored for name in {*item["accepted"]})
    share = max(answers.values()) / len(scored) if scored else None
    yield score(language, "test", "majority_baseline", share, len(scored), subset="all", **keys)


def _means(rows: Sequence[Score], level: str, empty_as_zero: bool) -> list[Score]:
    means = []
    for (name, metric, subset, method), own in _grouped(rows, "set", "metric", "subset", "method").items():
        values = [row["value"] or 0 for row in own if row["value"] is not None or empty_as_zero]
        keys = {"subset": subset, "level": level, "method": method}
        means.append(
            score(name, "test", metric, fmean(values) if values else None, sum(row["n"] for row in own), **keys)
        )
    return means


def _agreement(items: Sequence[Item]) -> Iterator[Score]:
    """Of the facts that two languages share, those whose answers name the same entity, right or wrong."""
    for (method,), own in _grouped((item for item in items if item["tally"]), "method").items():
        named = {
            name: {item["id"]: set(item["entities"]) for item in part} for (name,), part in _grouped(own, "set").items()
        }
        for one, other in combinations(named, 2):
            if same := [bool(named[one][key] & named[other][key]) for key in named[one].keys() & named[other]]:
                yield score(
                    one, "test", "same_entity", fmean(same), len(same), level="pair", other=other, method=method
                )
