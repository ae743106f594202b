"""Lists of idioms, the sentences that come with them, and vectors for them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wuglab.data.files import SPLITS, existing_file
from wuglab.data.lines import read_filled_lines
from wuglab.data.tables import is_table
from wuglab.data.tasks.idioms import EXPRESSIONS, SENTENCES, IdiomReader, Usage, published_files
from wuglab.data.tasks.layouts import Layout
from wuglab.data.tasks.sources import Source
from wuglab.errors import InputError, require


def listed_usages(names: Sequence[str], encoding: str) -> list[Usage]:
    """From datasets, tables, and files with an idiom on each line. A mere list gives empty sentences."""
    usages = []
    for name in names:
        if (path := Path(name).expanduser()).is_file() or is_table(path) or path.suffix.lower() == ".txt":
            found = list(_from_file(Source(existing_file(name), "", encoding, named=True)))
        else:
            layout = Layout(name, None, None, "en", published=published_files)
            sources = (own for s in SPLITS for each in layout.languages(s) for own in layout.sources(each, s, encoding))
            found = [usage for source in sources for usage in _from_file(source)]
        require(found, f"{name}: holds no idiom. Check the file.")
        usages += found
    return usages


def _from_file(source: Source) -> Iterator[Usage]:
    rows = source.table({*EXPRESSIONS, *SENTENCES}, split_column="") if is_table(source.path) else None
    if rows is None:
        require(not is_table(source.path), f"{source}: has no column named {' or '.join(EXPRESSIONS)}. Add a header.")
        lines = read_filled_lines(source.path, source.encoding)
        return (Usage(f"{source}, line {number}", " ".join(text.split()), "") for number, text in lines)
    return map(IdiomReader().unlabelled_usage, rows)


def read_vectors(path: Path, encoding: str) -> dict[str, np.ndarray]:
    """word2vec's text format: on each line a name, which may hold spaces, and its numbers."""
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
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
