"""Word vectors in word2vec's text format."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from wuglab.data.lines import read_filled_lines
from wuglab.errors import InputError


def write_vectors(path: Path, vectors: Mapping[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(vectors)} {max(map(len, vectors.values()), default=0)}\n")
        file.writelines(f"{name} {' '.join(map(str, vector))}\n" for name, vector in vectors.items())


def read_vectors(path: Path, encoding: str) -> dict[str, np.ndarray]:
    """On each line a name, which may hold spaces, and its numbers."""
    vectors, size = dict[str, np.ndarray](), 0
    for number, line in read_filled_lines(path, encoding):
        fields = line.split()
        if not vectors and len(fields) == 2 and all(map(str.isdecimal, fields)):
            size = int(fields[1])
            continue
        size = size or next((at for at, field in enumerate(reversed(fields)) if not _is_number(field)), 0)
        name, values = " ".join(fields[:-size]), fields[-size:]
        if not (size and name and all(map(_is_number, values))):
            raise InputError(f"{path}, line {number}: not a name and {size or 'its'} numbers. Mend the line.")
        vectors[name] = np.array(values, np.float32)
    return vectors


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
