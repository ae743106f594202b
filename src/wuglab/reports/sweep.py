"""What a sweep prints: each command's runs in the table that suits them."""

from collections.abc import Sequence

from tabulate import tabulate

from wuglab.reports.idioms import idiom_summary
from wuglab.reports.probes import PROBE_COMMANDS, probe_summary
from wuglab.reports.transfer import TRANSFER_COMMANDS, is_transfer_score, sweep_summary
from wuglab.results.folders import DEFAULT_SETTING, Condition
from wuglab.results.record import ALL, Score


def sweep_tables(conditions: Sequence[tuple[Condition, list[Score]]], confidence: float) -> list[str]:
    """Each condition comes with its rows over seeds. A table without rows is an empty text."""
    others, probed, transfer = [], [], dict[str, dict[str, list[Score]]]()
    detectors: dict[str, list[Score]] = {}
    for condition, rows in (pair for pair in conditions if pair[1]):
        first = condition.runs[0]
        if first.command in TRANSFER_COMMANDS and any(map(is_transfer_score, rows)):
            name = str(first.model if condition.name == DEFAULT_SETTING else condition.name)
            models = transfer.setdefault(first.command, {})
            models[f"{name} ({condition.stage})" if name in models else name] = rows
        elif first.command == "idioms":
            detectors[condition.name] = rows
        elif first.command in PROBE_COMMANDS:
            probed += [{"run": condition.name, **row} for row in rows]
        else:
            others += rows
    tables = [_overall(others, confidence), probe_summary(probed), idiom_summary(detectors, ["set"])]
    return [*tables, *(sweep_summary(*task) for task in transfer.items())]


def _overall(scores: list[Score], confidence: float) -> str:
    rows = [row for row in scores if row["final"] and row["set"] == ALL and row["metric"] != "grad_norm"]
    keys = ("stage", "setting", "split", "metric", "method", "value", "std", "low", "high", "seeds")
    header = [*keys[:5], "mean", "std", f"{confidence:.0%} from", "to", "seeds"]
    cells = [[row.get(key) for key in keys] for row in rows]
    return tabulate(cells, header, floatfmt=".4f", missingval="-") if rows else ""
