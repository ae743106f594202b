"""Tables of idiom detection, for the terminal and the report."""

from collections.abc import Mapping, Sequence

from wuglab.reports.parts import Table, with_deviation, with_unit
from wuglab.reports.tables import as_text
from wuglab.results.record import Score

HEADLINES = ("accuracy", "macro_f1", "majority_baseline")
NOTE = "With several seeds: the mean ± the standard deviation."


def headline_table(title: str, runs: Mapping[str, Sequence[Score]], levels: Sequence[str]) -> Table:
    lines: dict[tuple[str, ...], dict[str, Score]] = {}
    records = []
    for name, rows in runs.items():
        for row in rows:
            if row.get("level") in levels and row["metric"] in HEADLINES:
                group = f"{row['grouping']}: {row['group']}" if "group" in row else "all"
                lines.setdefault((row["split"], row["set"], group, name), {})[row["metric"]] = row
                records.append({"run": name, **row})
    shown = [True, True, "group" in levels, any(runs)]
    header = [name for name, wanted in zip(("split", "set", "idioms", "run"), shown, strict=True) if wanted]
    cells = [
        [
            *(part for part, wanted in zip(key, shown, strict=True) if wanted),
            *(with_deviation(own.get(metric)) for metric in HEADLINES),
            f"{own['accuracy']['n']:,}",
        ]
        for key, own in sorted(lines.items(), key=lambda line: (line[0][0] == "test", *line[0][1:3]))
    ]
    return Table(title, [*header, *map(with_unit, HEADLINES), "rows"], cells, NOTE, records, len(header))


def idiom_summary(runs: Mapping[str, Sequence[Score]], levels: Sequence[str] = ("set", "group")) -> str:
    table = headline_table("", runs, levels)
    return as_text(table) if table.rows else ""
