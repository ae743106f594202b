"""The statistics of `wuglab childes`."""

from collections import Counter
from functools import partial

from wuglab.reports.figures import bars
from wuglab.reports.parts import Plot, Section, Study, Table, number, with_unit


def corpora(study: Study) -> Section:
    section = Section("Corpora")
    for entry in study.of("childes"):
        run = entry.condition.runs[0]
        metrics = list(dict.fromkeys(row["metric"] for row in run.scores))
        for level in dict.fromkeys(row["level"] for row in run.scores):
            records = [row for row in run.scores if row["level"] == level]
            cells: dict[tuple[str, str], list[str]] = {}
            for row in records:
                cells.setdefault((row["split"], row["set"]), []).append(number(row["value"], row["metric"]))
            header, rows = ["split", level, *map(with_unit, metrics)], [[*key, *own] for key, own in cells.items()]
            title = entry.name if level == "overall" else f"{entry.name}, by {level}"
            section.parts.append(Table(title, header, rows, records=records, text_columns=2))
        words: Counter[str] = Counter()
        for row in run.scores:
            if (row["level"], row["metric"]) == ("age", "words"):
                words[row["set"]] += row["value"]
        by_age = dict(sorted(words.items(), key=lambda item: (len(item[0]), item[0])))
        section.parts.append(Plot(f"{entry.name}: words by the child's age in years", partial(bars, by_age, "words")))
        counts = [[name.replace("_", " "), f"{count:,}"] for name, count in run.counts.items() if count]
        section.parts.append(Table(f"{entry.name}: read, dropped and kept", ["what", "count"], counts))
    return section
