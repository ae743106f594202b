"""The table of fact retrieval by language, for the terminal and the report."""

from collections.abc import Mapping, Sequence

from wuglab.reports.parts import Table, number
from wuglab.results.record import ALL, Score

COLUMNS = {
    "all (%)": ("accuracy", "all"),
    "single-token (%)": ("accuracy", "single"),
    "multi-token (%)": ("accuracy", "multi"),
    "majority (%)": ("majority_baseline", "all"),
}
NOTE = (
    "Unweighted means over relations, and then over languages. Majority is the accuracy of each relation's best "
    "constant answer. Which facts are single-token depends on the tokenizer."
)


def language_table(runs: Mapping[str, Sequence[Score]]) -> Table:
    lines: dict[tuple[str, ...], dict[tuple[str, str], Score]] = {}
    records = [
        {"run": name, **row} for name, rows in runs.items() for row in rows if row["level"] in ("language", "overall")
    ]
    for row in sorted(records, key=lambda row: (row["set"] == ALL, row["set"])):
        key = ("mean" if row["set"] == ALL else row["set"], *filter(None, [row["run"]]), row["method"])
        lines.setdefault(key, {})[row["metric"], row["subset"]] = row
    cells = [
        [
            *key,
            *(number(own[column]["value"], column[0]) for column in COLUMNS.values()),
            *(f"{own['accuracy', subset]['n']:,}" for subset in ("all", "single")),
        ]
        for key, own in lines.items()
    ]
    header = ["language", *["run"] * any(runs), "decoding"]
    return Table(
        "Fact retrieval by language", [*header, *COLUMNS, "facts", "single"], cells, NOTE, records, len(header)
    )
