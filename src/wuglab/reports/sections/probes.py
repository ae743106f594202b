"""Structural and label probes: scores, curves over layers and ranks, transfer, confusions and trees."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from wuglab.reports.figures import Curve, curve_grid, heat_map
from wuglab.reports.parts import Entry, Plot, Section, Study, Table, bounded, scale, with_unit
from wuglab.reports.probes import HEADLINES, PROBE_COMMANDS, probe_table
from wuglab.reports.trees import arcs
from wuglab.results.record import ALL, POOLED, Score

EDGE_CLASSES = ("projective_recall", "nonprojective_recall", "adjective_before_accuracy", "adjective_after_accuracy")
SOURCE_FIGURES = ("best_single_source_uuas", "best_single_source_dspr", "angle_transfer_correlation")
PROBE_KEYS = ("method", "source", "layer", "rank")
MAX_CLASSES, MAX_TREES, TREE_WORDS = 30, 4, range(6, 15)


def probes(study: Study) -> Section:
    section, entries = Section("Probes"), study.of(*PROBE_COMMANDS)
    rows = [{"run": entry.name, **row} for entry in entries for row in entry.scores]
    tables = [
        probe_table("Probe scores", rows),
        probe_table("Classes of edges", rows, EDGE_CLASSES),
        probe_table("Source languages", rows, SOURCE_FIGURES),
    ]
    drawn = [
        row for entry in entries for row in _main_split(entry) if row["set"] != POOLED and row["value"] is not None
    ]
    for axis in ("layer", "rank"):
        section.parts.extend(_curves([row for row in drawn if row["metric"] in HEADLINES], axis, study.interval_note))
    for entry in entries:
        own = [row for row in drawn if row["run"] == entry.name]
        section.parts.extend(
            [*_heat_maps(entry.name, own), *_confusions(entry.name, own), *_trees(entry, own, study.examples)]
        )
    section.parts.extend(table for table in tables if table.rows)
    return section


def _main_split(entry: Entry) -> list[Score]:
    """Validation scores if there are any, since layers and ranks get chosen from figures."""
    passed_over = "test" if any(row["split"] == "validation" for row in entry.scores) else None
    return [{"run": entry.name, **row} for row in entry.scores if row["split"] != passed_over]


def _label(row: Score, keys: Sequence[str]) -> str:
    return ", ".join(str(row[key]) if key in ("run", "method") else f"{key} {row[key]}" for key in keys if key in row)


def _curves(rows: list[Score], axis: str, note: str) -> Iterator[Plot]:
    """A panel for each set. A baseline without layers is a level line."""
    sources = {(row["run"], row.get("source")) for row in rows if row["set"] not in (ALL, row.get("source"))}
    several = {run for run, count in Counter(run for run, _ in sources).items() if count > 1}
    for metric, split in dict.fromkeys((row["metric"], row["split"]) for row in rows):
        panels: dict[str, dict[str, list[Score]]] = {}
        for row in (
            row
            for row in rows
            if (row["metric"], row["split"]) == (metric, split) and (row["set"] != ALL or row["split"] == "train")
        ):
            keys = [key for key in ("run", *PROBE_KEYS) if key != axis and (key != "source" or row["run"] in several)]
            panels.setdefault(row["set"], {}).setdefault(_label(row, keys), []).append(row)
        panels = {name: lines for name, lines in panels.items() if any(len(own) > 1 for own in lines.values())}
        names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
        curves = {
            panel: [
                Curve(
                    name, names.index(name) if len(own) > 1 else None, [_point(row, axis, len(own) > 1) for row in own]
                )
                for name, own in lines.items()
                if len(own) > 1 or own[0].get("method")
            ]
            for panel, lines in panels.items()
        }
        if curves:
            draw = partial(curve_grid, curves, "log₂ rank" if axis == "rank" else axis, f"{split} {with_unit(metric)}")
            yield Plot(f"{split} {with_unit(metric)} by {axis}", draw, note)


def _point(row: Score, axis: str, on_a_curve: bool) -> tuple[float | None, ...]:
    place = (math.log2(row[axis]) if axis == "rank" else row[axis]) if on_a_curve else None
    values = (row[key] for key in ("value", "low", "high"))
    return place, *(None if own is None else scale(row["metric"]) * bounded(own, row["metric"]) for own in values)


def _heat_maps(run: str, rows: list[Score]) -> Iterator[Plot]:
    grids: dict[tuple[str, str], dict[tuple[str, str], float]] = {}
    for row in (
        row for row in rows if row["metric"] in (*HEADLINES, "subspace_angle") and "source" in row and row["set"] != ALL
    ):
        cells = grids.setdefault((row["metric"], _label(row, ("layer", "rank", "split"))), {})
        cells[row["source"], row["set"]] = scale(row["metric"]) * row["value"]
    for (metric, probe), cells in grids.items():
        sources, targets = ({pair[side] for pair in cells} for side in (0, 1))
        if len(sources) > 1 and len(targets) > 1 and (metric == "subspace_angle" or len(cells) > len(targets)):
            yield Plot(
                f"{run}: {with_unit(metric)} across languages, {probe}",
                partial(heat_map, cells, "trained on", "trained on" if metric == "subspace_angle" else "scored on"),
            )


def _confusions(run: str, rows: list[Score]) -> Iterator[Plot | Table]:
    """For each set, of its most accurate probe."""
    accuracies = sorted(
        (row for row in rows if row["metric"] == "accuracy" and row["set"] != ALL), key=lambda row: row["value"]
    )
    for name, best in {row["set"]: row for row in accuracies}.items():
        label = _label(best, PROBE_KEYS)
        own = [
            row for row in rows if (row["metric"], row["set"], _label(row, PROBE_KEYS)) == ("confusion", name, label)
        ]
        gold, predicted = Counter[str](), Counter[str]()
        for row in own:
            gold[row["gold"]] += row["value"]
            predicted[row["predicted"]] += row["value"]
        shown = sorted(kind for kind, _ in (gold + predicted).most_common(MAX_CLASSES))
        counts = {(row["gold"], row["predicted"]): row["value"] for row in own}
        cells = {
            (one, other): 100 * counts.get((one, other), 0) / gold[one] for one in shown if gold[one] for other in shown
        }
        if cells:
            note = f"Percent of each gold label, for the {len(shown)} commonest. Its most accurate probe: {label}."
            yield Plot(f"{run}: confusions on {name}", partial(heat_map, cells, "gold", "predicted"), note)
            lines = [[kind, f"{gold[kind]:,.0f}", f"{predicted[kind]:,.0f}"] for kind in shown]
            yield Table(
                f"{run}: labels of {name}",
                ["label", "gold", "predicted"],
                lines,
                "The CSV file has the confusions' counts.",
                own,
            )


def _trees(entry: Entry, rows: list[Score], count: int) -> Iterator[Plot]:
    scored, run = [row for row in rows if row["metric"] == "uuas" and row["set"] != ALL], entry.condition.runs[0]
    if not (scored and count and run.has_predictions):
        return
    best = max(scored, key=lambda row: row["value"])
    wanted = [best.get(key) for key in ("set", "split", "source", "layer", "rank")]
    items = (
        item
        for item in run.predictions()
        if [item.get(key) for key in ("set", "split", "source", "layer", "rank")] == wanted
    )
    short = islice((item for item in items if len(item["tokens"]) in TREE_WORDS), min(count, MAX_TREES))
    if sentences := [(item["tokens"], item["gold"], item["predicted"]) for item in short]:
        note = f"The first short sentences of {best['set']}, by the best probe ({_label(best, PROBE_KEYS)}). "
        note += "Gold arcs are above, and predicted ones below; wrong ones are red."
        yield Plot(f"{entry.name}: gold and predicted trees", partial(arcs, sentences), note, has_sentences=True)
