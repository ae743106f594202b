"""Word counts for the frequency baseline."""

import re
from collections import Counter

from wuglab.data.files import existing_file
from wuglab.data.tables import read_table
from wuglab.errors import InputError, require

DEFAULT_COLUMN = "total-frequency"
# A spreadsheet's `12.000` may be twelve or twelve thousand, so only `12` and `12.0` pass.
WHOLE_NUMBER = re.compile(r"([0-9]{1,18})([.,]00?)?")


def read_frequencies(name: str, column: str = DEFAULT_COLUMN, encoding: str = "utf-8") -> Counter[str]:
    """A table with the words in a column named `word`, or else in its first."""
    counts: Counter[str] = Counter()
    for row in read_table(existing_file(name), [column], encoding):
        count = row.label(column)
        number = WHOLE_NUMBER.fullmatch(count or "")
        if not number:
            raise InputError(f"{row.place}: {column!r} is {count!r}. Give a whole count, without thousands separators.")
        first = next(iter(row.cells))
        word_column = "word" if row.find("word") is not None or first.casefold() == column.casefold() else first
        if word := row.text(word_column, allow_empty=True):  # Zorro's table also counts white space.
            counts[word] += int(number[1])
    require(counts, f"{name}: holds no words. Give a table of words and their counts.")
    return counts
