"""Final scores and learning curves, for any command whose scores are by set."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from wuglab.errors import require
from wuglab.reports.figures import Curve, curve_grid
from wuglab.reports.metrics import METRIC_COMMANDS
from wuglab.reports.parts import Entry, Plot, Section, Study, Table, bounded, interval, number, scale, with_unit
from wuglab.reports.probes import PROBE_COMMANDS
from wuglab.reports.transfer import TRANSFER_COMMANDS, is_transfer_score
from wuglab.results.items import BASELINE_METHOD
from wuglab.results.record import ALL, Score

PANELS_A_FIGURE = 24
OWN_SECTIONS = (
    "compare",
    "childes",
    "convert",
    "entitycs",
    "idiom-corpus",
    "add-tokens",
    "facts",
    "profile",
    "download",
    *PROBE_COMMANDS,
    *METRIC_COMMANDS,
)
X_LABELS = {"step": "step", "words_seen": "words seen"}
# A model's default method. Masked and causal models are shown together under them.
LIKELIHOODS = ("pll", "causal")

SetKey = tuple[str, str]  # Level and name.


class Measure(NamedTuple):
    split: str
    metric: str
    method: str | None
    suite: str = ""  # Named after its first run, when runs were scored on different sets.

    @property
    def title(self) -> str:
        details = filter(None, (self.method, self.suite and f"on the sets of {self.suite}"))
        return ", ".join([f"{self.split.capitalize()} {self.metric.replace('_', ' ')}", *details])


@dataclass
class Series:
    """One entry's rows of one measure."""

    name: str
    style: int | None
    sets: dict[SetKey, list[Score]] = field(default_factory=dict)

    def final(self, key: SetKey) -> Score | None:
        return next((row for row in self.sets.get(key, ()) if row["final"]), None)

    def steps(self, key: SetKey) -> list[Score]:
        return [row for row in self.sets.get(key, ()) if "step" in row]


def final_scores(study: Study) -> Section:
    section = Section("Scores")
    for measure, series in _measures(study).items():
        keys = dict.fromkeys(key for own in series for key in own.sets)
        levels = list(dict.fromkeys(level for level, name in keys if name != ALL))
        if any(name == ALL for _, name in keys):
            section.parts.append(_overall_table(measure, series, study.interval_note))
        for level in levels:
            own_keys = [key for key in keys if key[0] == level and key[1] != ALL]
            rows = [[key[1], *(_cell(own.final(key)) for own in series)] for key in own_keys]
            records = [{"run": own.name, **row} for own in series for key in own_keys if (row := own.final(key))]
            header = [level or "set", *(own.name for own in series)]
            section.parts.append(Table(f"{measure.title}, by {header[0]}", header, rows, records=records))
    return section


def learning_curves(study: Study) -> Section:
    section = Section("Learning curves")
    for measure, series in _measures(study).items():
        keys = list(dict.fromkeys(key for own in series for key in own.sets if len(own.steps(key)) > 1))
        axis = _x_axis(study, series)
        draw = partial(curve_grid, x_label=X_LABELS[axis], y_label=with_unit(measure.metric))
        for key in (key for key in keys if key[1] == ALL):
            panel = {"": list(_curves(series, key, axis))}
            section.parts.append(Plot(measure.title, partial(draw, panel), study.interval_note))
        single = [key for key in keys if key[1] != ALL and key[0] != "phenomenon"]
        for start in range(0, len(single), PANELS_A_FIGURE):
            panels = {key[1]: list(_curves(series, key, axis)) for key in single[start : start + PANELS_A_FIGURE]}
            y_range = (0, 100) if scale(measure.metric) == 100 else None
            title = f"{measure.title}, by {single[0][0] or 'set'}" + f" (from {start + 1})" * bool(start)
            section.parts.append(Plot(title, partial(draw, panels, y_range=y_range)))
    return section


def _measures(study: Study) -> dict[Measure, list[Series]]:
    """Test scores first. The frequency baseline joins each method's series."""
    found: dict[Measure, dict[str, Series]] = {}
    entries = study.apart_from(*OWN_SECTIONS)
    mixed = {row.get("method") for entry in entries for row in entry.scores} >= set(LIKELIHOODS)
    objectives = [entry.condition.runs[0].settings.get("objective") for entry in entries]
    suites = _suite_names(entries)
    for style, entry in enumerate(entries):
        for row in _own_rows(entry):
            if row["metric"] != "grad_norm":
                name, method = entry.name, row.get("method")
                if mixed and method in LIKELIHOODS and row["metric"] == "accuracy":
                    name, method = f"{name} ({method})", " or ".join(LIKELIHOODS)
                elif row["metric"] in ("loss", "perplexity") and {"masked", "causal"} <= set(objectives):
                    method = objectives[style]
                suite = suites.get((entry.name, row["split"], row["metric"]), "")
                series = found.setdefault(Measure(row["split"], row["metric"], method, suite), {})
                own = series.setdefault(name, Series(name, style))
                own.sets.setdefault((row.get("level", ""), row["set"]), []).append(row)
    measures = {measure: list(series.values()) for measure, series in found.items()}
    for baseline in [measure for measure in measures if measure.method == BASELINE_METHOD]:
        peers = [measure for measure in measures if measure._replace(method=baseline.method) == baseline != measure]
        if peers:
            distinct = _distinct_baselines(measures.pop(baseline))
            for peer in peers:
                measures[peer] += distinct
    return dict(sorted(measures.items(), key=lambda item: {"test": 0, "validation": 1}.get(item[0].split, 2)))


def _own_rows(entry: Entry) -> list[Score]:
    """Of a fine-tuning run, only the curves. Its languages have their own section."""
    if entry.command == "idioms":
        return [row for row in entry.scores if "step" in row]
    return [row for row in entry.scores if entry.command not in TRANSFER_COMMANDS or not is_transfer_score(row)]


def _suite_names(entries: list[Entry]) -> dict[tuple[str, str, str], str]:
    """By entry, split and metric. Means over different sets must not share a table or a baseline."""
    sets: dict[tuple[str, str, str], set[str]] = {}
    for entry in entries:
        for row in _own_rows(entry):
            sets.setdefault((entry.name, row["split"], row["metric"]), set()).add(row["set"])
    firsts: dict[tuple[str, ...], dict[frozenset[str], str]] = {}
    for key, own in sets.items():
        firsts.setdefault(key[1:], {}).setdefault(frozenset(own), key[0])
    return {key: firsts[key[1:]][frozenset(own)] for key, own in sets.items() if len(firsts[key[1:]]) > 1}


def _distinct_baselines(series: list[Series]) -> list[Series]:
    distinct: dict[str, Series] = {}
    for own in series:
        finals = {key: row for key in own.sets if (row := own.final(key))}
        # It learns nothing and draws nothing, so it has neither steps nor seeds.
        bare = {"std": None, "low": None, "high": None, "seeds": None}
        sets = {key: [{name: row[name] for name in row if name not in X_LABELS} | bare] for key, row in finals.items()}
        values = repr([(key, round(row["value"], 9)) for key, row in finals.items()])
        distinct.setdefault(values, Series(f"frequency baseline of {own.name}", None, sets))
    baselines = list(distinct.values())
    return [Series("frequency baseline", None, baselines[0].sets)] if len(baselines) == 1 else baselines


def _overall_table(measure: Measure, series: list[Series], note: str) -> Table:
    finals = [(own.name, row) for own in series for key in own.sets if key[1] == ALL and (row := own.final(key))]
    rows = [
        [
            name,
            *(number(row[key], measure.metric) for key in ("value", "std")),
            interval(row),
            str(row["seeds"] or "–"),
            f"{row['n']:,}",
        ]
        for name, row in finals
    ]
    header = ["run", with_unit(measure.metric), "std", "interval", "seeds", "n"]
    return Table(measure.title, header, rows, note, [{"run": name, **row} for name, row in finals])


def _cell(row: Score | None) -> str:
    if row is None:
        return "–"
    return number(row["value"], row["metric"]) + ("" if row["low"] is None else f" ({interval(row)})")


def _x_axis(study: Study, series: list[Series]) -> str:
    rows = [row for own in series for key in own.sets if len(own.steps(key)) > 1 for row in own.steps(key)]
    has_words = all("words_seen" in row for row in rows)
    require(has_words or study.x_axis != "words_seen", "A streamed run has no count of words seen. Use --x_axis step.")
    return study.x_axis or ("words_seen" if has_words and any("milestone" in row for row in rows) else "step")


def _curves(series: list[Series], key: SetKey, axis: str) -> Iterator[Curve]:
    for own in series:
        trained = len(own.steps(key)) > 1
        rows = sorted(own.steps(key), key=lambda row: row[axis]) if trained else filter(None, [own.final(key)])
        points = [(row[axis] if trained else None, *_scaled(row)) for row in rows if row["value"] is not None]
        if points:
            yield Curve(own.name, own.style, points)


def _scaled(row: Score) -> Iterator[float | None]:
    for value in (row["value"], row["low"], row["high"]):
        yield None if value is None else scale(row["metric"]) * bounded(value, row["metric"])
