"""Idiom detection: scores, groups, confusions, and the idioms that a model gets most wrong."""

from typing import Any

from wuglab.reports.idioms import NOTE, headline_table
from wuglab.reports.parts import Entry, Section, Study, Table, with_deviation, with_unit
from wuglab.results.record import Score

LABELS = ("idiomatic", "literal")
CLASS_METRICS = ("precision", "recall", "f1")
WORST_NOTE = "The first seed's idioms with the most mistakes, each with its surest mistake. Brackets mark the span."


def idioms(study: Study) -> Section:
    section, entries = Section("Idioms"), study.of("idioms")
    runs = {entry.name: entry.scores for entry in entries}
    tables = [headline_table("Idiom detection", runs, ["set"]), headline_table("Scores by group", runs, ["group"])]
    tables += [_confusions(entry) for entry in entries]
    tables += [_worst(entry, study.examples) for entry in entries if entry.condition.runs[0].has_predictions]
    section.parts.extend(table for table in tables if table.rows)
    return section


def _confusions(entry: Entry) -> Table:
    rows = [row for row in entry.scores if "label" in row]
    last = "test" if any(row["split"] == "test" for row in rows) else "validation"
    lines: dict[tuple[str, str, str], dict[str, Score]] = {}
    for row in (row for row in rows if row["split"] == last):
        group = f"{row['grouping']}: {row['group']}" if "group" in row else "all"
        lines.setdefault((row["set"], group, row["label"]), {})[row.get("predicted") or row["metric"]] = row
    cells = [
        [
            *key,
            *(f"{own[label]['value']:,.0f}" for label in LABELS),
            *(with_deviation(own[name]) for name in CLASS_METRICS),
        ]
        for key, own in lines.items()
    ]
    header = ["set", "idioms", "gold", *(f"called {label}" for label in LABELS), *map(with_unit, CLASS_METRICS)]
    return Table(f"Confusion matrices of {entry.name}, {last}", header, cells, NOTE, rows, text_columns=3)


def _worst(entry: Entry, count: int) -> Table:
    splits: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for item in entry.condition.runs[0].predictions():
        if item["tally"]:
            splits.setdefault(item["split"], {}).setdefault(item["group"], []).append(item)
    last = "test" if "test" in splits else "validation"
    by_idiom = splits.get(last, {})
    wrong = {idiom: [item for item in own if not item["tally"]["correct"]] for idiom, own in by_idiom.items()}
    rows = []
    for idiom in sorted(filter(wrong.get, wrong), key=lambda idiom: (-len(wrong[idiom]), idiom))[:count]:
        item = max(wrong[idiom], key=lambda own: abs(own["probability"] - 0.5))
        text, (start, end) = item["text"], item["span"] or (0, len(item["text"]))
        figures = f"{item['probability']:.2f}", f"{len(wrong[idiom]):,}", f"{len(by_idiom[idiom]):,}"
        rows.append([idiom, f"{text[:start]}[{text[start:end]}]{text[end:]}", item["gold"], *figures])
    header = ["idiom", "example", "gold", "P(idiomatic)", "mistakes", "rows"]
    return Table(f"Worst idioms of {entry.name}, {last}", header, rows, WORST_NOTE, text_columns=3, has_sentences=True)
