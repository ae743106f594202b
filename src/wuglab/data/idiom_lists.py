"""Lists of idioms, and the sentences that come with them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wuglab.data.files import SPLITS, existing_file
from wuglab.data.lines import read_filled_lines
from wuglab.data.loose_tables import named_rows
from wuglab.data.tables import is_table
from wuglab.data.tasks.idioms import EXPRESSIONS, SENTENCES, IdiomReader, Usage, published_files
from wuglab.data.tasks.layouts import Layout
from wuglab.data.tasks.sources import Source
from wuglab.errors import require


def listed_usages(names: Sequence[str], encoding: str) -> list[Usage]:
    """From datasets, tables, and files with an idiom on each line. A mere list gives empty sentences."""
    usages, reader = [], IdiomReader()
    for name in names:
        if (path := Path(name).expanduser()).is_file() or is_table(path) or path.suffix.lower() == ".txt":
            found = list(_from_file(Source(existing_file(name), "", encoding, named=True), reader))
        else:
            layout = Layout(name, None, None, "en", published=published_files)
            sources = (own for s in SPLITS for each in layout.languages(s) for own in layout.sources(each, s, encoding))
            found = [usage for source in sources for usage in _from_file(source, reader)]
        require(found, f"{name}: holds no idiom. Check the file.")
        usages += found
    return usages


def listed_sentences(names: Sequence[str], encoding: str) -> Iterator[str]:
    """From datasets of idioms, tables, and files with a sentence on each line."""
    for name in names:
        if (path := Path(name).expanduser()).is_file() and not is_table(path):
            found = [text for _, text in read_filled_lines(path, encoding)]
        elif path.is_file():
            rows = Source(path, "", encoding).table({*SENTENCES, *EXPRESSIONS, "label"}, split_column="") or []
            cells = (row.find(column) for row in rows for column in ("context", *SENTENCES))
            found = [str(cell[len(cell) // 2] if isinstance(cell, list) else cell) for cell in cells if cell]
        else:
            found = [usage.sentence for usage in listed_usages([name], encoding)]
        require(any(found), f"{name}: holds no sentences. Give one on each line, or a column sentence.")
        yield from found


def _from_file(source: Source, reader: IdiomReader) -> Iterator[Usage]:
    rows = source.table({*EXPRESSIONS, *SENTENCES}, split_column="") if is_table(source.path) else None
    if rows is None and is_table(source.path):  # A list has one known column, which may stand under a title.
        rows = named_rows(source.path, [EXPRESSIONS], source.encoding)
    if rows is None:
        require(not is_table(source.path), f"{source}: has no column named {' or '.join(EXPRESSIONS)}. Add a header.")
        lines = read_filled_lines(source.path, source.encoding)
        return (Usage(f"{source}, line {number}", reader.spelling(text), "") for number, text in lines)
    return map(reader.unlabelled_usage, rows)
