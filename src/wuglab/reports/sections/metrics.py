"""Metrics of text similarity: their factors' weights, adversarial tests and agreement with people."""

from collections.abc import Sequence
from functools import partial

from wuglab.reports.figures import dots
from wuglab.reports.metrics import METRIC_COMMANDS, metric_table
from wuglab.reports.parts import Plot, Section, Study, spread
from wuglab.results.record import Score

TITLES = dict(zip(METRIC_COMMANDS, ("Scores", "Factor weights", "Adversarial test", "Agreement with WMT"), strict=True))


def metrics(study: Study) -> Section:
    section = Section("Metrics")
    for entry in study.of(*METRIC_COMMANDS):
        title = f"{TITLES[entry.command]}: {entry.name}"
        rows = [row for row in entry.scores if row["value"] is not None]
        if rows:
            section.parts.append(metric_table(entry.command, title, entry.scores))
        if weights := [row for row in rows if row["metric"].startswith("coef_")]:
            factors = dict.fromkeys(row["metric"] for row in weights)
            series = {own[5:].upper(): _points([row for row in weights if row["metric"] == own]) for own in factors}
            draw = partial(dots, series, {name: at for at, name in enumerate(series)}, "weight")
            section.parts.append(Plot(f"{title}, drawn", draw, study.interval_note))
        if wins := _points([row for row in rows if row["metric"] == "accuracy"]):
            name = "the paraphrase wins; chance is 50"
            section.parts.append(
                Plot(f"{title}, drawn", partial(dots, {name: wins}, {name: 0}, "triples (%)"), study.interval_note)
            )
    return section


def _points(rows: Sequence[Score]) -> dict[str, tuple[float, ...]]:
    return {row["set"]: spread(row) for row in rows}
