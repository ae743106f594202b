"""Tables of the commands on metrics, for the terminal and the report."""

from collections.abc import Sequence

from wuglab.reports.parts import Table, number
from wuglab.results.record import ALL, Score

METRIC_COMMANDS = ("metric-scores", "metric-regression", "metric-adversarial", "metric-wmt")
NOTES = {
    "metric-scores": "Pearson is the correlation with the human score.",
    "metric-regression": "Weights of z-scored factors. ° marks an interval that holds 0. Pearson is with SEM.",
    "metric-adversarial": "Accuracy is the share of triples in which the paraphrase scores strictly higher.",
    "metric-wmt": "Ties count against a metric in segment tau.",
}


def metric_table(command: str, title: str, scores: Sequence[Score]) -> Table:
    """A line for each metric, and in WMT for each language pair too."""
    lines: dict[tuple[str, ...], dict[str, Score]] = {}
    for row in scores:
        if not row["metric"].startswith(("vif_", "adjusted_")):
            key = ("mean" if row["set"] == ALL else row["set"], *filter(None, [row.get("method")]))
            lines.setdefault(key, {})[row["metric"]] = row
    columns = list(dict.fromkeys(metric for own in lines.values() for metric in own))
    cells = [
        [*key, *(_cell(own.get(metric)) for metric in columns), f"{next(iter(own.values()))['n']:,}"]
        for key, own in lines.items()
    ]
    if inflation := {row["metric"][4:]: row for row in reversed(scores) if row["metric"].startswith("vif_")}:
        cells.append(
            ["VIF", *(_cell(inflation.get(name[5:])) if name.startswith("coef_") else "" for name in columns), ""]
        )
    names = ["languages", "metric"] if command == "metric-wmt" else ["metric"]
    header = [*names, *map(_heading, columns), "n"]
    return Table(title, header, cells, NOTES[command], scores, len(names))


def _heading(metric: str) -> str:
    return (
        metric[5:].upper()
        if metric.startswith("coef_")
        else {"r2": "R²", "accuracy": "accuracy (%)"}.get(metric, metric.replace("_", " "))
    )


def _cell(row: Score | None) -> str:
    if row is None or row["value"] is None:
        return "–"
    unsure = row["metric"].startswith("coef_") and row["low"] is not None and row["low"] <= 0 <= row["high"]
    return number(row["value"], "accuracy") if row["metric"] == "accuracy" else "°" * unsure + f"{row['value']:.3f}"
