"""Zero-shot transfer: languages by models, span types, and what the tokenizers make of each language."""

from collections.abc import Sequence
from functools import partial

from wuglab.reports.figures import dots
from wuglab.reports.parts import Plot, Section, Study, Table, number, with_unit
from wuglab.reports.transfer import (
    COVERAGE,
    TRANSFER_COMMANDS,
    ByModel,
    by_label,
    by_split,
    language_tables,
    records_of,
    spread_over_seeds,
    table_rows,
)
from wuglab.results.record import Score


def transfer(study: Study) -> Section:
    section = Section("Transfer")
    for command in TRANSFER_COMMANDS:
        entries = study.of(command)
        styles = {entry.name: study.entries.index(entry) for entry in entries}
        for split, models in by_split({entry.name: entry.scores for entry in entries}).items():
            prefix = f"{command}, {split}"
            for metric, table in language_tables(models, prefix):
                section.parts.append(table)
                points = {name: _points(rows, metric) for name, rows in models.items()}
                if len({language for own in points.values() for language in own}) > 1:
                    draw = partial(dots, points, styles, with_unit(metric))
                    section.parts.append(Plot(f"{table.title}, drawn", draw, "Bars span one standard deviation."))
            section.parts.extend(filter(None, [_type_table(models, prefix), _coverage_table(models, prefix)]))
    return section


def _points(rows: Sequence[Score], metric: str) -> dict[str, tuple[float, float]]:
    own = sorted(by_label(rows, metric).items(), key=lambda item: item[0][0])
    return {
        label: (100 * row["value"], 100 * (spread_over_seeds(row) or 0))
        for (rank, label), row in own
        if rank <= 0 and row["value"] is not None
    }


def _type_table(models: ByModel, prefix: str) -> Table | None:
    values: dict[str, dict[str, list[float]]] = {}
    for name, rows in models.items():
        for row in rows:
            if row["metric"] == "type_f1" and row["n"]:
                values.setdefault(row["type"], {}).setdefault(name, []).append(row["value"])
    lines = [
        [kind, *(number(sum(own[name]) / len(own[name]) if name in own else None, "f1") for name in models)]
        for kind, own in sorted(values.items())
    ]
    note = "The mean over seeds, and over the languages whose gold has the type. The CSV file has each language."
    table = Table(f"{prefix}: f1 (%) by type", ["type", *models], lines, note, records_of(models, ["type_f1"]))
    return table if lines else None


def _coverage_table(models: ByModel, prefix: str) -> Table:
    """Models with one tokenizer share their columns."""
    tokenizers: dict[str, tuple[list[str], list[dict[tuple[int, str], Score]]]] = {}
    for name, rows in models.items():
        columns = [by_label(rows, metric) for metric in COVERAGE]
        tokenizers.setdefault(repr(table_rows(columns)), ([], columns))[0].append(name)
    owners = [f", {' and '.join(names)}" if len(tokenizers) > 1 else "" for names, _ in tokenizers.values()]
    header = ["language", *(with_unit(metric) + owner for owner in owners for metric in COVERAGE)]
    lines = table_rows([column for _, columns in tokenizers.values() for column in columns])
    note = "Words are the dataset's own. In WiC they are the stretches between spaces, which some scripts lack."
    return Table(f"{prefix}: subwords by language", header, lines, note, records_of(models, COVERAGE))
