"""A profile's parts as the stages of a sweep, and that sweep's results as the profile's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from wuglab.errors import require
from wuglab.options import whole_number
from wuglab.results.folders import SWEEP, Condition, short_names, sweep_conditions
from wuglab.results.items import BASELINE_METHOD, Outcomes, line_up
from wuglab.results.record import ALL, Score, score
from wuglab.results.significance import TestSettings, compare

AXIS, OF_BASELINE = "model", "_baseline"
OF_THE_DATA_FOLDER = ("eval_languages", "languages", "relations")  # A budget may name these, and a sample lacks them.
MAX_FOR_ALL_PAIRS = 4
CHANCE = 0.5

Settings = dict[str, Any]


@dataclass(frozen=True)
class Part:
    title: str
    command: str
    data: Settings
    optional_data: Settings = field(default_factory=dict)
    settings: Settings = field(default_factory=dict)
    own: Settings = field(default_factory=dict)
    quick: Settings = field(default_factory=dict)
    full: Settings = field(default_factory=dict)
    baseline: Settings | None = None
    has_sample: bool = True

    def absence(self, folder: Path | None) -> str | None:
        """Why there is no data for it."""
        if not folder:
            return None if self.has_sample else "there is no sample of it"
        absent = [name for name in self.data.values() if not (folder / name).exists()]
        return f"the data folder has no {absent[0]}" if absent else None

    def resolved(self, folder: Path | None, budget: str) -> Settings:
        limits = getattr(self, budget)
        if not folder:
            return (
                self.settings | {"sample": True} | {key: limits[key] for key in limits if key not in OF_THE_DATA_FOLDER}
            )
        paths = {
            key: str(path) for key, name in (self.data | self.optional_data).items() if (path := folder / name).exists()
        }
        return {key: value for key, value in (self.settings | paths | self.own | limits).items() if value is not None}


PARTS = {name: Part(**own) for name, own in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items()}


def named_models(names: Sequence[str], with_checkpoints: bool) -> dict[str, str]:
    """By a short name. A run's checkpoints come in the order of their training, before the run's own model."""
    models: list[str] = []
    for name in dict.fromkeys(names):
        if with_checkpoints:
            saved = list(Path(name).glob("milestones/*")) or list(Path(name).glob("checkpoint-*"))
            require(saved, f"{name}: has no milestones or checkpoints. Leave out --checkpoints.")
            models += map(str, sorted(saved, key=lambda path: whole_number(path.name.rpartition("-")[2])))
        models.append(name)
    return dict(zip(short_names(list(map(Path, models))), models, strict=True))


def stages_of(parts: Mapping[str, Settings], models: Mapping[str, str], shared: Settings) -> Settings:
    stages, grid = {}, {AXIS: {name: {"model_name_or_path": model} for name, model in models.items()}}
    for name, settings in parts.items():
        stages[name] = {"command": PARTS[name].command, "settings": settings | shared, "grid": grid}
        if baseline := PARTS[name].baseline:
            stages[name + OF_BASELINE] = {"command": PARTS[name].command, "settings": settings | baseline}
    return stages


def outcomes_of(sweep: Path) -> tuple[dict[str, list[Condition]], list[tuple[str, str, str, int]]]:
    """The finished runs by stage, under their models' names; and the stage, model, cause and status of each other."""
    finished: dict[str, list[Condition]] = {}
    for own in (own for own in sweep_conditions(sweep) if own.runs):
        finished.setdefault(str(own.stage), []).append(replace(own, name=own.name.removeprefix(f"{AXIS}=")))
    runs = (own for own in json.loads((sweep / SWEEP).read_bytes())["runs"] if "failure" in own)
    return finished, [
        (own["stage"], own["setting"].removeprefix(f"{AXIS}="), own["failure"], own["status"]) for own in runs
    ]


def part_scores(name: str, finished: Mapping[str, list[Condition]], tests: TestSettings, seed: int) -> Iterator[Score]:
    """Each model's figure with its interval, the baseline's, and the differences between models."""
    conditions = finished[name]
    items, by_method = line_up(conditions, None)
    chosen = [_chosen(*own) for own in zip(conditions, by_method, strict=True)]
    for outcomes, details in chosen:
        # Its lead over a model that gets nothing right is its own score, with the same bootstrap.
        nothing = replace(outcomes, numerators=np.zeros_like(outcomes.numerators))
        for row in compare(items, nothing, outcomes, tests, seed):
            keys = {"part": name, "model": outcomes.name, "low": row["low"], "high": row["high"], **details}
            yield score(row["set"], "test", items.metric, row["second_value"], row["n"], **keys)
    yield from _baselines(name, items.metric, finished)
    pairs = combinations([own for own, _ in chosen], 2)
    for first, second in pairs if len(chosen) <= MAX_FOR_ALL_PAIRS else ((chosen[0][0], own) for own, _ in chosen[1:]):
        yield compare(items, first, second, tests, seed)[0] | {"part": name}


def _chosen(condition: Condition, outcomes: Sequence[Outcomes]) -> tuple[Outcomes, dict[str, Any]]:
    """Of a model's probes, the one that does best on English validation data."""
    rows = [
        row
        for row in condition.runs[0].scores
        if (row["metric"], row["split"], row["set"]) == ("uuas", "validation", "en")
    ]
    if not rows:
        return outcomes[0], {"method": outcomes[0].method}
    layer = max(rows, key=lambda row: row["value"] or 0)["layer"]
    return next(own for own in outcomes if f"_layer-{layer}_" in str(own.method)), {"layer": layer}


def _baselines(name: str, metric: str, finished: Mapping[str, list[Condition]]) -> Iterator[Score]:
    rows = [row for row in finished.get(name + OF_BASELINE, finished[name])[0].runs[0].scores if row["split"] == "test"]
    kinds = {
        "word frequency": [row for row in rows if row.get("method") == BASELINE_METHOD],
        "neighbouring words": [row for row in rows if row.get("method") == "linear" and row["metric"] == metric],
        "majority answer": [row for row in rows if row["metric"] == "majority_baseline" and "relation" not in row],
        "chance": [{"set": ALL, "value": CHANCE, "n": 0}] * (PARTS[name].command == "minimal-pairs"),
    }
    for kind, own in [(kind, own) for kind, own in kinds.items() if own][:1]:
        yield from (score(row["set"], "test", metric, row["value"], row["n"], part=name, baseline=kind) for row in own)
