"""Other programs' predictions of two classes, read from one table as if each were a run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wuglab.data.files import existing_file
from wuglab.data.tables import Row, read_table
from wuglab.errors import InputError, require
from wuglab.options import option
from wuglab.results.folders import Condition, SavedRun
from wuglab.results.items import class_tally

SUFFIX = "_prediction"


@dataclass(frozen=True)
class _TableRun(SavedRun):
    items: list[dict[str, Any]]

    def predictions(self) -> Iterator[dict[str, Any]]:
        return iter(self.items)


@dataclass
class PredictionTable:
    """Predictions in a table"""

    predictions_file: str | None = option(
        None, "In place of --runs: a column of labels, and for each model NAME_prediction and perhaps NAME_p_CLASS."
    )
    label_column: str = option("label", "Of that table. It holds two classes.")
    group_column: str | None = option(None, "Rows that share its value are resampled together.")
    filter_column: str | None = option(None, "Use only the rows that have 1 or true in it.")
    encoding: str = option("utf-8", "Of that table.")

    def conditions(self) -> list[Condition]:
        if not self.predictions_file:
            return []
        path = existing_file(self.predictions_file)
        needed = list(filter(None, (self.label_column, self.group_column, self.filter_column)))
        rows = list(read_table(path, needed, self.encoding))
        if self.filter_column:
            rows = [row for row in rows if _cell(row, self.filter_column) in ("1", "true")]
        require(rows, f"{path}: has no rows to compare. Check the file and --filter_column.")
        columns = list(rows[0].cells)
        names = [column[: -len(SUFFIX)] for column in columns if column.lower().endswith(SUFFIX)]
        require(len(names) > 1, f"{path}: needs two or more columns named like NAME{SUFFIX}. Rename yours.")
        classes = sorted({_cell(row, own) for row in rows for own in (self.label_column, *(n + SUFFIX for n in names))})
        require(len(classes) <= 2, f"{path}: has the classes {classes[:9]}. Write labels and predictions with two.")

        prefixes = [f"{name.lower()}_p_" for name in names]
        offered = [
            {own.lower()[len(start) :] for own in columns if own.lower().startswith(start)} for start in prefixes
        ]
        shared = sorted(set.intersection(*offered))
        require(shared or not all(offered), f"{path}: its probabilities are of different classes. Give those of one.")

        def items(name: str) -> Iterator[dict[str, Any]]:
            for number, row in enumerate(rows):
                gold, predicted = (classes.index(_cell(row, own)) for own in (self.label_column, name + SUFFIX))
                item = {"set": path.stem, "id": number, "tally": class_tally(gold, predicted)}
                item["group"] = _cell(row, self.group_column) if self.group_column else None
                yield item | {"probability": _probability(row, f"{name}_p_{shared[0]}") if shared else math.nan}

        return [Condition(name, [_TableRun(path, "", None, [], {}, {}, list(items(name)))]) for name in names]


def _cell(row: Row, column: str) -> str:
    require(row.label(column), f"{row.place}: has no value for {column!r}. Fill it in, or name another column.")
    return str(row.label(column)).casefold().removesuffix(".0")


def _probability(row: Row, column: str) -> float:
    try:
        return float(str(row.label(column)).replace(",", "."))
    except ValueError as error:
        raise InputError(f"{row.place}: {column!r} holds no number. Mend it.") from error
