"""One split's file, wherever it lies: by itself, in an archive, or among the other splits' rows."""

import io
import re
import tarfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from wuglab.data.files import SPLIT_NAMES, SPLIT_VALUES, format_suffix
from wuglab.data.lines import numbered_lines, read_lines
from wuglab.data.tables import JSON_SUFFIXES, MAX_TITLE_LINES, SEPARATORS, Row, is_table, read_table
from wuglab.data.tasks.tags import standard_tag
from wuglab.errors import InputError, first_line, require

ARCHIVE = ".tar.gz"
# Such a header may stand above a word a line too.
WORD_COLUMNS = {"id", "tokens", "words", "text", "sentence", "ner_tags", "slot_tags", "tags", "labels", "slots", "ner"}


@dataclass(frozen=True)
class Source:
    path: Path
    split: str
    encoding: str = "utf-8"
    named: bool = False  # By a file flag, so rows that are all of one other partition are still used.

    def __str__(self) -> str:
        return f"{self.path} ({self.split})" if self.path.name.endswith(ARCHIVE) else str(self.path)

    def lines(self) -> Iterator[tuple[int, str]]:
        if self.path.name.endswith(ARCHIVE):
            return numbered_lines(str(self), self._open_member, self.encoding)
        return read_lines(self.path, self.encoding)

    def table(self, known_columns: Collection[str], split_column: str = "partition") -> list[Row] | None:
        """Its rows, with class numbers as names. None unless it has columns by name, and an example in each row."""
        header = [] if format_suffix(self.path) in (".parquet", *JSON_SUFFIXES) else self._header(known_columns)
        if header is None:
            return None
        rows = self._own_partition(list(read_table(self.path, header, self.encoding)), split_column)
        for column, names in self._class_names().items():
            name = partial(_class_name, dict(enumerate(names)) | {-1: None})
            for row in rows:
                row.cells[column] = name(row.cells[column])
        return rows

    def _header(self, known_columns: Collection[str]) -> list[str] | None:
        """Two known names, or one at the top of a CSV or TSV file."""
        lines = [line.strip("\n") for _, line in islice(self.lines(), 2 * MAX_TITLE_LINES) if line.strip()]
        for at, line in enumerate(lines[:MAX_TITLE_LINES]):
            cells = [cell.strip().strip('"') for cell in re.split(f"[{SEPARATORS}]", line)]
            names = [cell for cell in cells if cell.casefold() in known_columns]
            alone = at == 0 and is_table(self.path) and not any(map(standard_tag, cells))
            if len(names) > 1 or (names and alone):
                below = lines[at + 1 :]
                a_word_a_row = 4 * sum(" " in row.strip() for row in below) < len(below)
                return None if a_word_a_row and {name.casefold() for name in names} <= WORD_COLUMNS else names
        return None

    def _open_member(self) -> io.TextIOWrapper:
        try:
            with tarfile.open(self.path) as archive:
                members = (own for own in archive if SPLIT_NAMES.get(PurePath(own.name).stem) == self.split)
                file = next((archive.extractfile(member) for member in members if member.isfile()), None)
                return io.TextIOWrapper(io.BytesIO(file.read() if file else b""), self.encoding)
        except tarfile.TarError as error:
            raise InputError(f"{self.path}: not a whole archive ({first_line(error)}). Fetch it again.") from error

    def _own_partition(self, rows: list[Row], column: str) -> list[Row]:
        """MASSIVE and MAGPIE keep all of a language's splits in one file."""
        if not column:
            return rows
        splits = [SPLIT_VALUES.get(str(row.label(column)).lower()) for row in rows]
        if self.named and len(set(splits)) == 1:
            leaks = splits[0] == "test" != self.split
            require(not leaks, f"{self.path}: its rows are all of the test partition. Name other {self.split} data.")
            return rows
        return [row for row, split in zip(rows, splits, strict=True) if split in (None, self.split)]

    def _class_names(self) -> dict[str, list[str]]:
        if format_suffix(self.path) != ".parquet":
            return {}
        import pyarrow.parquet as pq
        from datasets import ClassLabel, Features

        features = Features.from_arrow_schema(pq.read_schema(self.path))
        inner = {column: getattr(feature, "feature", feature) for column, feature in features.items()}
        return {column: feature.names for column, feature in inner.items() if isinstance(feature, ClassLabel)}


def _class_name(names: dict[int, str | None], value: Any) -> Any:
    return [names.get(item, item) for item in value] if isinstance(value, list) else names.get(value, value)
