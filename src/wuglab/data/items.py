"""Texts to be scored one by one, from a line file or a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wuglab.data.files import existing_file, set_names
from wuglab.data.lines import read_filled_lines, with_plain_spaces
from wuglab.data.tables import is_table, read_table
from wuglab.errors import require


class Item(NamedTuple):
    set: str
    id: int  # Its place in the file, from 0.
    text: str
    prefix: str
    columns: dict[str, Any]  # The rest of its table row.


def read_items(names: Sequence[str], text_column: str, prefix_column: str | None, encoding: str) -> list[Item]:
    paths = [existing_file(name) for name in names]
    used = [text_column, prefix_column] if prefix_column else [text_column]
    items: list[Item] = []
    for path, name in zip(paths, set_names(paths), strict=True):
        before = len(items)
        if is_table(path):
            for index, row in enumerate(read_table(path, used, encoding)):
                prefix = row.text(prefix_column, allow_empty=True) if prefix_column else ""
                rest = {key: cell for key, cell in row.cells.items() if key.casefold() != text_column.casefold()}
                items.append(Item(name, index, row.text(text_column), prefix, rest))
        else:
            require(not prefix_column, f"{path}: a text file has no columns. Leave out --prefix_column.")
            lines = read_filled_lines(path, encoding)
            items += [Item(name, index, text, "", {}) for index, (_, text) in enumerate(lines)]
        require(len(items) > before, f"{path}: holds no text. Write a sentence a line, or give a table.")
    return [item._replace(text=with_plain_spaces(item.text), prefix=with_plain_spaces(item.prefix)) for item in items]
