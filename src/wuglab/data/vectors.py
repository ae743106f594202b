"""Word vectors in word2vec's text format."""

import math
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path

import numpy as np

from wuglab.data.lines import read_lines
from wuglab.errors import InputError, require


def write_vectors(path: Path, vectors: Mapping[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(vectors)} {max(map(len, vectors.values()), default=0)}\n")
        file.writelines(f"{name} {' '.join(map(str, vector))}\n" for name, vector in vectors.items())


def read_vectors(path: Path, encoding: str) -> dict[str, np.ndarray]:
    """On each line a name, which may hold spaces, and its numbers."""
    vectors, size = dict[str, np.ndarray](), 0
    for number, line in read_lines(path, encoding):
        # Other white space is part of a name: fastText has a vector for the no-break space.
        fields = list(filter(None, line.rstrip().replace("\t", " ").split(" ")))
        if not fields:
            continue
        if not vectors and len(fields) == 2 and all(map(str.isdecimal, fields)):
            size = int(fields[1])
            continue
        size = size or len(list(takewhile(_is_number, reversed(fields[1:]))))
        words, values = fields[:-size], fields[-size:]
        # A name may end in a whole number, as `catch 22` does. A fraction there is a value too many.
        surplus = len(words) > 1 and "." in words[-1] and _is_number(words[-1])
        if not (size and words and all(map(_is_number, values))) or surplus:
            raise InputError(
                f"{path}, line {number}: not a name and {size or 'its'} numbers. "
                "Mend it, or give the count of vectors and their size as the first line."
            )
        name, vector = " ".join(words), np.array(values, np.float32)
        if name in vectors and not np.array_equal(vectors[name], vector):
            raise InputError(f"{path}, line {number}: a second, different vector for {name[:80]!r}. Remove one.")
        vectors[name] = vector
    require(vectors, f"{path}: holds no vectors. Give a name and its numbers on each line.")
    return vectors


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
