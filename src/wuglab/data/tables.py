"""The one reader of users' tables: CSV, TSV, JSON lines and Parquet."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from wuglab.data.files import format_suffix
from wuglab.data.lines import MAX_LINE_CHARACTERS, read_filled_lines, read_lines
from wuglab.errors import InputError, first_line, require

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


class Row(NamedTuple):
    place: str  # File and line, for messages.
    cells: dict[str, Any]

    def find(self, column: str) -> Any:
        """The cell under a name in any letter case, or None."""
        if column in self.cells:
            return self.cells[column]
        return next((value for name, value in self.cells.items() if name.casefold() == column.casefold()), None)

    def label(self, column: str) -> str | None:
        value = self.find(column)
        return None if value is None else str(value).strip() or None

    def text(self, column: str, allow_empty: bool = False) -> str:
        value = self.find(column)
        if value is None and column.casefold() not in map(str.casefold, self.cells):
            raise InputError(f"{self.place}: no column {column!r} among {list(self.cells)}. Name the right column.")
        if not isinstance(value, str | None):
            raise InputError(f"{self.place}: {column!r} holds {type(value).__name__}, not text. Name a text column.")
        text = (value or "").strip()
        if not text and not allow_empty:
            raise InputError(f"{self.place}: {column!r} is empty. Fill it in or remove the row.")
        return text


def is_table(path: Path) -> bool:
    return format_suffix(path) in TABLE_SUFFIXES + JSON_SUFFIXES


def read_table(path: Path, columns: Sequence[str], encoding: str = "utf-8", spaced: bool = False) -> Iterator[Row]:
    """The rows that are not empty. In a separated file, the header is the first line that names all `columns`.

    With `spaced`, spaces separate the cells if the header has no other separator.
    """
    if format_suffix(path) == ".parquet":
        return read_parquet(path, str(path))
    if format_suffix(path) in JSON_SUFFIXES:
        return _read_json_lines(path, encoding)
    return _read_separated(path, columns, encoding, spaced)


def read_parquet(
    source: Path | IO[bytes], path: str, choose_columns: Callable[[list[str]], list[str] | None] = lambda names: None
) -> Iterator[Row]:
    try:
        with pq.ParquetFile(source) as file:
            batches = file.iter_batches(batch_size=2048, columns=choose_columns(file.schema_arrow.names))
            rows = (cells for batch in batches for cells in batch.to_pylist())
            for number, cells in enumerate(rows, start=1):
                yield Row(f"{path}, row {number}", cells)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not readable as Parquet ({first_line(error)}). Check the file.") from error


def _read_json_lines(path: Path, encoding: str) -> Iterator[Row]:
    for number, line in read_filled_lines(path, encoding):
        place = f"{path}, line {number}"
        try:
            cells = json.loads(line)
            if "\\ud" in line or "\\uD" in line:  # Half of an escaped emoji parses, but no tokenizer takes it.
                json.dumps(cells, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place}: not valid JSON ({first_line(error)}). Write one object a line.") from error
        require(isinstance(cells, dict), f"{place}: not a JSON object. Write one object a line.")
        yield Row(place, cells)


def _read_separated(path: Path, columns: Sequence[str], encoding: str, spaced: bool) -> Iterator[Row]:
    lines = read_lines(path, encoding)
    header_number, header = find_header(path, lines, columns, spaced)
    # The header holds no prose, so it is the one line whose separator is beyond doubt.
    separator = max("\t" + SEPARATORS, key=header.count)
    if separator not in header and spaced:
        separator = " "
    elif separator not in header and format_suffix(path) == ".csv":
        separator = "\0"  # One column: cells may be quoted, and nothing splits them.
    names = next(_split([(header_number, header)], separator, path))[1]
    twice = [name for index, name in enumerate(names) if name and name.casefold() in map(str.casefold, names[:index])]
    require(not twice, f"{path}, line {header_number}: the header repeats {twice}. Rename one column.")
    for number, cells in _split(lines, separator, path):
        if not any(cells):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under a header of {len(names)}. "
                f"Add the missing cells, or put text that holds {separator!r} in double quotes."
            )
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        yield Row(f"{path}, line {number}", named if names[0] else {"": cells[0], **named})


def find_header(
    path: Path, lines: Iterator[tuple[int, str]], columns: Sequence[str], spaced: bool = False
) -> tuple[int, str]:
    wanted = {column.casefold() for column in columns}
    opening, separators = "", SEPARATORS + " " * spaced
    for number, line in islice(lines, MAX_TITLE_LINES):
        if wanted <= {cell.strip().strip('"').casefold() for cell in re.split(f"[{separators}]", line)}:
            return number, line
        opening = opening or line.strip()[:80]
    found = f"it begins {opening!r}" if opening else "it is empty"
    raise InputError(f"{path}: no header names the columns {list(columns)}; {found}. Add one, or name your columns.")


def tab_cells(line: str) -> list[str]:
    """Many TSV writers never quote, so a cell may open with a quotation mark that belongs to the sentence."""
    cells = (cell.strip() for cell in line.split("\t"))
    return [cell[1:-1].replace('""', '"') if QUOTED_CELL.fullmatch(cell) else cell for cell in cells]


def _split(lines: Iterable[tuple[int, str]], separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t":
        yield from ((number, tab_cells(line)) for number, line in lines)
        return
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.rstrip(" \n") + "\n"

    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True):
            yield numbers[0], [cell.strip() for cell in cells]
            numbers.clear()
    except csv.Error as error:
        mend = "Put the whole cell in double quotes, and double the quotes inside it."
        raise InputError(f"{path}, line {numbers[0]}: a stray quotation mark ({error}). {mend}") from error
