"""The items that runs scored, lined up so that they can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wuglab.errors import InputError, require
from wuglab.results.folders import Condition, SavedRun

# Each metric is a ratio of two sums of the counts in the items' tallies.
RATIOS = {
    "accuracy": (["correct"], ["total"]),
    "surprisal": (["surprisal"], ["words"]),
    "f1": (["matched", "matched"], ["predicted", "gold"]),
    "precision": (["matched"], ["predicted"]),
    "recall": (["matched"], ["gold"]),
    "intent_accuracy": (["correct_intents"], ["intents"]),
    "exact_match": (["exact"], ["frames"]),
    "uuas": (["correct_edges"], ["gold_edges"]),
    "root_accuracy": (["correct_roots"], ["roots"]),
    "uas": (["correct_heads"], ["attachments"]),
    "las": (["correct_relations"], ["attachments"]),
    **{f"f1_of_{label}": ([f"correct_{label}"] * 2, [f"correct_{label}"] * 2 + ["wrong"]) for label in (0, 1)},
    **{f"{kind}_recall": ([f"correct_{kind}"], [kind]) for kind in ("projective", "nonprojective")},
    **{f"{kind}_accuracy": ([f"correct_{kind}"], [kind]) for kind in ("adjective_before", "adjective_after")},
}
# A metric is the mean of those of its ratios that are defined.
METRICS = {name: [name] for name in RATIOS if "_of_" not in name} | {"macro_f1": ["f1_of_0", "f1_of_1"]}
# What an item is, as opposed to what a model made of it.
CONTENT = (
    "good",
    "bad",
    "prefix",
    "text",
    "group",
    "tokens",
    "sentence1",
    "sentence2",
    "gold",
    "gold_intent",
    "query",
    "anchor",
    "paraphrase",
    "adversary",
)
BASELINE_METHOD = "frequency"

Key = tuple[str, Any]  # Set and id.
_Scored = dict[Key, tuple[int, list[float]]]  # A hash of the content; the numerators, denominators and probability.


def class_tally(gold: int, predicted: int) -> dict[str, int]:
    """Of an item in one of two classes."""
    right = int(gold == predicted)
    return {"correct": right, "total": 1, "wrong": 1 - right, f"correct_{gold}": right}


@dataclass(frozen=True)
class Items:
    metric: str
    sets: list[str]
    set_of: np.ndarray  # For each item, an index into `sets`.
    unit_of: np.ndarray  # Its group's number, or one of its own.


@dataclass(frozen=True)
class Outcomes:
    """A condition's tallies under one method, as [seed, item, ratio] arrays."""

    name: str
    method: str | None
    numerators: np.ndarray
    denominators: np.ndarray
    probabilities: np.ndarray  # [seed, item]. NaN where a run gives none.


class _Reader:
    def __init__(self, wanted_methods: Sequence[str] | None, metric: str) -> None:
        self.wanted, self.metric = wanted_methods, metric
        self.reference: tuple[SavedRun, _Scored] | None = None
        self.groups: dict[Key, Any] = {}

    def read(self, run: SavedRun) -> Iterator[tuple[str | None, np.ndarray]]:
        """[item, 2 x ratios + 1] for each method, in the order of the first run's items."""
        methods: dict[str | None, _Scored] = {}
        tested = any(row["split"] == "test" for row in run.scores)
        for item in run.predictions():
            if tested and item.get("split") == "validation":
                continue
            if self.wanted and item.get("method") not in self.wanted:
                continue
            scored, key = methods.setdefault(item.get("method"), {}), (item["set"], item["id"])
            if key in scored:
                raise InputError(f"{run.folder}: holds item {key[1]} of {key[0]} twice. Score the run again.")
            scored[key] = (hash(repr([item.get(name) for name in CONTENT])), self._numbers(item, run))
            if self.reference is None and item.get("group") is not None:
                self.groups[key] = item["group"]
        which = f" by {' or '.join(self.wanted)}" if self.wanted else ""
        require(methods, f"{run.folder}: has no predictions{which}. Check the folder and --methods.")
        for method, scored in methods.items():
            counted = any(any(numbers[len(numbers) // 2 : -1]) for _, numbers in scored.values())
            require(counted, f"{run.folder}: its tallies give no {self.metric}. Compare runs of one task.")
            self.reference = self.reference or (run, scored)
            self._require_same(run, scored)
            yield method, np.array([scored[key][1] for key in self.reference[1]], float)

    def _numbers(self, item: dict[str, Any], run: SavedRun) -> list[float]:
        """An item without labels counts for nothing."""
        sums = (RATIOS[ratio][side] for side in (0, 1) for ratio in METRICS[self.metric])
        try:
            numbers = [item.get("weight", 1) * sum(float(item["tally"].get(key, 0)) for key in keys) for keys in sums]
            return [*numbers, float(item.get("probability", "nan"))]
        except (TypeError, ValueError) as error:
            raise InputError(f"{run.folder}: its tallies are not numbers. Score the run again.") from error

    def _require_same(self, run: SavedRun, scored: _Scored) -> None:
        assert self.reference
        first, expected = self.reference
        unshared = [key for key in (*expected, *scored) if key not in scored or key not in expected]
        changed = unshared or [key for key in expected if expected[key][0] != scored[key][0]]
        if changed:
            how = "are in only one of them" if unshared else "have another text or group"
            raise InputError(
                f"{first.folder} and {run.folder}: their items differ. {len(changed):,} {how}, such as item "
                f"{changed[0][1]} of {changed[0][0]}. Score both on the same data, with the same limits."
            )

    def items(self) -> Items:
        assert self.reference
        keys = self.reference[1]
        sets = {name: number for number, name in enumerate(dict.fromkeys(name for name, _ in keys))}
        units: dict[Any, int] = {}
        unit_of = [units.setdefault(repr(self.groups[key]) if key in self.groups else key, len(units)) for key in keys]
        return Items(self.metric, list(sets), np.array([sets[name] for name, _ in keys]), np.array(unit_of))


def _usual_metric(run: SavedRun) -> str:
    tallies = (item["tally"].keys() for item in run.predictions())
    found = (name for keys in tallies for name, (above, below) in RATIOS.items() if keys >= {*above, *below})
    metric = next(found, None)
    require(metric, f"{run.folder}: its tallies give no metric. Compare runs that were scored against labels.")
    return str(metric)


def line_up(
    conditions: Sequence[Condition], methods: Sequence[str] | None, metric: str | None = None
) -> tuple[Items, list[list[Outcomes]]]:
    """The common items, and each condition's outcomes by method. Runs whose items differ are refused."""
    reader, outcomes = _Reader(methods, metric or _usual_metric(conditions[0].runs[0])), []
    size = len(METRICS[reader.metric])
    for condition in conditions:
        runs = [dict(reader.read(run)) for run in condition.runs]
        require(all(run.keys() == runs[0].keys() for run in runs), f"{condition.name}: its seeds differ in methods.")
        # Beside a model's own scores, the baseline is the same in every run.
        own = [method for method in runs[0] if method != BASELINE_METHOD or methods] or list(runs[0])
        numbers = {method: np.stack([run[method] for run in runs]) for method in own}
        outcomes.append(
            [
                Outcomes(condition.name, method, table[..., :size], table[..., size:-1], table[..., -1])
                for method, table in numbers.items()
            ]
        )
    return reader.items(), outcomes


def matched_methods(first: Sequence[Outcomes], second: Sequence[Outcomes]) -> list[tuple[Outcomes, Outcomes]]:
    """The methods that both have. A masked and a causal model have none in common, and each uses its only one."""
    pairs = [(one, other) for one in first for other in second if one.method == other.method]
    models = [[own for own in side if own.method != BASELINE_METHOD] or side for side in (first, second)]
    if all(one.method == BASELINE_METHOD for one, _ in pairs) and len(models[0]) == len(models[1]) == 1:
        return [(models[0][0], models[1][0])]
    if pairs:
        return pairs
    own = [", ".join(str(outcome.method) for outcome in side) for side in (first, second)]
    raise InputError(
        f"{first[0].name} is scored by {own[0]}, and {second[0].name} by {own[1]}. Name one of each with --methods."
    )
