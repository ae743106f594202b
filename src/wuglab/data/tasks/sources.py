"""One split's file, wherever it lies: by itself, in an archive, or among the other splits' rows."""

import io
import re
import tarfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any

from wuglab.data.files import SPLIT_NAMES, format_suffix
from wuglab.data.lines import numbered_lines, read_lines
from wuglab.data.tables import JSON_SUFFIXES, MAX_TITLE_LINES, SEPARATORS, Row, read_table
from wuglab.errors import InputError, first_line

ARCHIVE = ".tar.gz"


@dataclass(frozen=True)
class Source:
    path: Path
    split: str
    encoding: str = "utf-8"
    named: bool = False  # By a file flag, so it is of this split whatever it says itself.

    def __str__(self) -> str:
        return f"{self.path} ({self.split})" if self.path.name.endswith(ARCHIVE) else str(self.path)

    def lines(self) -> Iterator[tuple[int, str]]:
        if self.path.name.endswith(ARCHIVE):
            return numbered_lines(str(self), self._open_member, self.encoding)
        return read_lines(self.path, self.encoding)

    def table(self, known_columns: Collection[str]) -> list[Row] | None:
        """Its rows, with class numbers as names. None unless it has columns by name, two of them known."""
        header: list[str] = []
        if format_suffix(self.path) not in (".parquet", *JSON_SUFFIXES):
            for _, line in islice(self.lines(), MAX_TITLE_LINES):
                cells = [cell.strip().strip('"') for cell in re.split(f"[{SEPARATORS}]", line)]
                if len(header := [cell for cell in cells if cell.casefold() in known_columns]) > 1:
                    break
            else:
                return None
        rows = self._own_partition(list(read_table(self.path, header, self.encoding)))
        for column, names in self._class_names().items():
            name = partial(_class_name, dict(enumerate(names)) | {-1: None})
            for row in rows:
                row.cells[column] = name(row.cells[column])
        return rows

    def _open_member(self) -> IO[str]:
        try:
            with tarfile.open(self.path) as archive:
                members = (own for own in archive if SPLIT_NAMES.get(PurePath(own.name).stem) == self.split)
                file = next((archive.extractfile(member) for member in members if member.isfile()), None)
                return io.TextIOWrapper(io.BytesIO(file.read() if file else b""), self.encoding)
        except tarfile.TarError as error:
            raise InputError(f"{self.path}: not a whole archive ({first_line(error)}). Fetch it again.") from error

    def _own_partition(self, rows: list[Row]) -> list[Row]:
        """MASSIVE keeps all of a language's splits in one file."""
        splits = [SPLIT_NAMES.get(str(row.cells.get("partition")).lower()) for row in rows]
        if self.named and len(set(splits)) == 1:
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
