"""Tables of languages, with the means with and without the source language. For the terminal and the report."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from wuglab.reports.parts import Table, number, with_unit
from wuglab.reports.tables import as_text
from wuglab.results.record import ALL, GAP, TARGETS, Score

TRANSFER_COMMANDS = ("ner", "slots", "wic")
LEVELS = ("source", "target", "overall")
HEADLINES = ("f1", "accuracy", "intent_accuracy", "exact_match")
COVERAGE = ("subwords_per_word", "unknown_rate")
COLUMNS = ("f1", "precision", "recall", "strict_f1", *HEADLINES[1:], "majority_baseline", *COVERAGE)
MEANS = {ALL: "mean", TARGETS: "mean without source"}
NOTE = (
    "Mean ± standard deviation over seeds, which divides by their number as EntityCS does. Means over languages are "
    "unweighted. The transfer gap is the source's score minus the mean without it."
)

ByModel = Mapping[str, Sequence[Score]]


def is_transfer_score(row: Score) -> bool:
    """As opposed to a point of a learning curve."""
    return row.get("level") in LEVELS


def sweep_summary(command: str, models: ByModel) -> str:
    """The tables for a paper, as text."""
    tables = [
        table for split, own in by_split(models).items() for _, table in language_tables(own, f"{command}, {split}")
    ]
    texts = [f"{table.title}\n{as_text(table)}" for table in tables]
    return "\n\n".join([*texts, textwrap.fill(NOTE, 100)] if texts else [])


def run_summary(scores: Sequence[Score]) -> str:
    """One run's languages by metrics, as text."""
    metrics = [metric for metric in COLUMNS if any(row["metric"] == metric for row in scores)]
    rows = table_rows([by_label(scores, metric) for metric in metrics])
    header = [f"{scores[0]['split']} set", *map(with_unit, metrics)]
    return as_text(Table("", header, rows))


def by_split(models: ByModel) -> dict[str, dict[str, list[Score]]]:
    splits: dict[str, dict[str, list[Score]]] = {}
    for name, rows in models.items():
        for row in filter(is_transfer_score, rows):
            splits.setdefault(row["split"], {}).setdefault(name, []).append(row)
    return splits


def by_label(rows: Sequence[Score], metric: str) -> dict[tuple[int, str], Score]:
    """By the rank and the name of their line in a table."""
    found = {}
    for row in rows:
        if row["metric"] == metric + GAP:
            found[3, "transfer gap"] = row
        elif row["metric"] == metric and row["level"] == "overall":
            found[1 + (row["set"] == TARGETS), MEANS[row["set"]]] = row
        elif row["metric"] == metric:
            found[(-1, f"{row['set']} (source)") if row["level"] == "source" else (0, row["set"])] = row
    return found


def table_rows(columns: Sequence[Mapping[tuple[int, str], Score]]) -> list[list[str]]:
    labels = sorted(dict.fromkeys(label for column in columns for label in column), key=lambda label: label[0])
    labels = labels[:1] if len(labels) == 2 and labels[1][1] == MEANS[ALL] else labels
    return [[label[1], *(_cell(column.get(label)) for column in columns)] for label in labels]


def spread_over_seeds(row: Score) -> float | None:
    return None if row.get("std") is None else row["std"] * (1 - 1 / row["seeds"]) ** 0.5


def _cell(row: Score | None) -> str:
    if row is None:
        return "–"
    spread = None if row["metric"] in COVERAGE else spread_over_seeds(row)
    return number(row["value"], row["metric"]) + ("" if spread is None else f" ± {number(spread, row['metric'])}")


def records_of(models: ByModel, metrics: Sequence[str]) -> list[Score]:
    rows = ((name, row) for name, own in models.items() for row in own if row["metric"] in metrics)
    return [{"run": name, **row, "std_over_n": spread_over_seeds(row)} for name, row in rows]


def language_tables(models: ByModel, prefix: str) -> Iterator[tuple[str, Table]]:
    for metric in HEADLINES:
        columns = {name: column for name, rows in models.items() if (column := by_label(rows, metric))}
        if columns:
            sets = {frozenset(row["set"] for row in own.values()) - {TARGETS} for own in columns.values()}
            note = NOTE + " These runs differ in their languages, so their means do not compare." * (len(sets) > 1)
            title, rows = f"{prefix}: {with_unit(metric)} by language", table_rows(list(columns.values()))
            if len(sets) > 1:  # The files for a paper have no notes.
                rows.append(["languages", *(str(sum(rank <= 0 for rank, _ in own)) for own in columns.values())])
            yield metric, Table(title, ["language", *columns], rows, note, records_of(models, [metric, metric + GAP]))
