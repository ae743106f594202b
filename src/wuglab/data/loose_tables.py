"""Tables whose columns have several possible names, or no header at all, and the numbers in their cells."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wuglab.data.files import format_suffix
from wuglab.data.lines import read_lines
from wuglab.data.tables import JSON_SUFFIXES, MAX_TITLE_LINES, SEPARATORS, Row, read_table, tab_cells
from wuglab.errors import InputError, require

MISSING = ("", "na", "n/a", "#n/a", "null", "none")


def is_number(text: str | None) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text or ""))


def number_in(row: Row, column: str) -> float | None:
    """None for an empty cell. A decimal comma is read too."""
    if (text := row.label(column) or "").lower() in MISSING:
        return None
    with suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    raise InputError(f"{row.place}: {column} is {text[:40]!r}, and not a finite number. Mend it, or leave it empty.")


def headerless_rows(path: Path, names: Sequence[str], encoding: str, is_sts: bool = False) -> Iterator[Row]:
    """A row is one line, so that an unclosed quotation mark cannot swallow the next. STS quotes nothing."""
    for number, line in read_lines(path, encoding):
        if not line.strip():
            continue
        cells = line.rstrip("\n").split("\t")[: len(names)] if is_sts else tab_cells(line)
        if any(cells[len(names) :]):  # A quoted cell may hold a tab.
            cells = next(csv.reader([line], delimiter="\t"))
        cells = _without_padding(cells, len(names))
        place = f"{path}, line {number}"
        mend = "Mend it, or add a header. For pairs, check --layout."
        require(len(cells) == len(names), f"{place}: has {len(cells)} fields between tabs, not {len(names)}. {mend}")
        yield Row(place, dict(zip(names, cells, strict=True)))


def _without_padding(cells: list[str], size: int) -> list[str]:
    """A spreadsheet may save empty columns after the last."""
    return cells if any(map(str.strip, cells[size:])) else cells[:size]


def named_rows(path: Path, wanted: Sequence[Sequence[str]], encoding: str) -> list[Row] | None:
    """None unless the file has a header with a name from each of the `wanted` lists."""
    if format_suffix(path) in (".parquet", *JSON_SUFFIXES):
        rows = list(read_table(path, (), encoding))
        absent = dict.fromkeys(name for row in rows for name in row.cells)
        return [row._replace(cells=absent | row.cells) for row in rows]
    for _, line in islice(read_lines(path, encoding), MAX_TITLE_LINES):
        cells = {cell.strip().strip('"').casefold() for cell in re.split(f"[{SEPARATORS}]", line)}
        if all(cells.intersection(names) for names in wanted):
            return list(read_table(path, [name for names in wanted for name in names if name in cells], encoding))
    return None


def first_cells(path: Path, encoding: str) -> list[str]:
    """Every layout has three or more."""
    return _without_padding(next((tab_cells(line) for _, line in read_lines(path, encoding) if line.strip()), []), 3)
