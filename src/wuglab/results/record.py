"""`results.json`: what every run writes, and the table that it prints."""

import math
import platform
from collections import Counter
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tabulate import tabulate

from wuglab.results.files import write_json

FORMAT = 1
RESULTS, PREDICTIONS = "results.json", "predictions.jsonl"
ALL, TARGETS = "all", "targets"  # The means over every set, and over those of languages not trained on.
POOLED = "pooled"  # All sets as one.
GAP = "_gap"
LIBRARIES = ("wuglab", "torch", "transformers", "tokenizers", "datasets", "accelerate")

Score = dict[str, Any]


def score(set_name: str, split: str, metric: str, value: float | None, n: int, **keys: Any) -> Score:
    """One row of `scores`. An undefined value becomes null."""
    defined = None if value is None or not math.isfinite(value) else value if type(value) is int else float(value)
    return {"set": set_name, "split": split, "metric": metric, "value": defined, "n": n, **keys}


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


@dataclass
class Results:
    command: str
    model: str | None = None
    scores: list[Score] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    settings: dict[str, Any] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)  # The publishers of the data, as far as they are recognised.
    revisions: dict[str, str] = field(default_factory=dict)  # The commit of each model and dataset from the Hub.
    versions: dict[str, str] = field(default_factory=library_versions)

    def save(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, **vars(self)})

    def count_line(self) -> str:
        counts = ", ".join(f"{name} {count:,}" for name, count in self.counts.items() if count)
        return counts and f"counts: {counts}"


def score_table(scores: list[Score]) -> str:
    rows = [_cells(row) for row in ends_of_curves(scores) if row["metric"] != "sampling_share"]
    columns = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return tabulate([[row[name] for name in columns] for row in rows], columns, disable_numparse=True)


def ends_of_curves(scores: list[Score], with_first: bool = True) -> list[Score]:
    """Learning curves are too long to print: keep the last step of each, and the first too for overall figures."""
    curves: dict[tuple[Any, ...], list[Score]] = {}
    for row in scores:
        name = tuple(row.get(key) for key in ("set", "level", "split", "metric", "method"))
        curves.setdefault(name, []).append(row)
    kept = []
    for first, *later in curves.values():
        if "step" not in first or not later:
            kept += [first, *later]
        else:
            kept += [first, later[-1]] if first["set"] == ALL and with_first else [later[-1]]
    return kept


def _cells(row: Score) -> dict[str, str]:
    return {
        **{key: str(row.get(key, "")) for key in ("set", "level", "split", "metric", "method", "step")},
        "value": "-" if row["value"] is None else f"{row['value']:,.{0 if isinstance(row['value'], int) else 4}f}",
        "95% interval": f"{row['low']:.3f}-{row['high']:.3f}" if "low" in row else "",
        "ties": str(row.get("ties") or ""),
        "n": str(row["n"]),
    }
