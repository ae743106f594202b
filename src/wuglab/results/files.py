"""Writing that leaves either the whole file or none."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

PARTIAL = ".partial-"


@contextmanager
def open_atomically(path: Path) -> Iterator[IO[str]]:
    """Open a UTF-8 file for writing, compressed if its suffix says so. It gets its name when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL + path.name)
    try:
        with xopen(partial, "wt", encoding="utf-8", newline="", threads=0) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with open_atomically(path) as file:
        file.write(json.dumps(content, indent=1, allow_nan=False, default=str) + "\n")


def write_json_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    with open_atomically(path) as file:
        file.writelines(encode(row) + "\n" for row in rows)
