"""Two SQLite files that workers read: the labels of each article's item, and the redirects."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from wuglab.errors import InputError, first_line, require
from wuglab.results.files import PARTIAL

FORMAT = 1
ITEMS, REDIRECTS = (
    "items (title TEXT PRIMARY KEY, qid TEXT, labels BLOB)",
    "redirects (title TEXT PRIMARY KEY, target TEXT, to_section INTEGER)",
)
MAX_REDIRECTS = 10


class Entity(NamedTuple):
    qid: str
    labels: dict[str, str]


def write_table(path: Path, table: str, rows: Iterable[Sequence[Any]], **about: Any) -> None:
    """Of rows with one title, the first is kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL + path.name)
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial)) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; CREATE TABLE about (json TEXT); CREATE TABLE {table};")
            added = database.executemany(f"INSERT OR IGNORE INTO {table.split()[0]} VALUES (?, ?, ?)", rows).rowcount
            database.execute("INSERT INTO about VALUES (?)", [json.dumps({"format": FORMAT, "rows": added, **about})])
            database.commit()
        partial.replace(path)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: cannot be written ({first_line(error)}). Mend that and resume.") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        # Immutable, so that it takes no locks on a shared disk.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: is not a whole label store ({first_line(error)}). Name another.") from error


def read_about(path: Path) -> dict[str, Any]:
    with _reading(path) as database:
        about = json.loads(database.execute("SELECT json FROM about").fetchone()[0])
    require(about["format"] <= FORMAT, f"{path}: has format {about['format']}, from a later wuglab. Upgrade.")
    return about


class Titles:
    def __init__(self, items: sqlite3.Connection, redirects: sqlite3.Connection, section_links: bool) -> None:
        self.items, self.redirects, self.section_links = items, redirects, section_links

    def resolve(self, title: str) -> Entity | None:
        """A redirect with an item of its own keeps it. One to a section is about less than the article is."""
        for _ in range(MAX_REDIRECTS):
            if item := self.items.execute("SELECT qid, labels FROM items WHERE title = ?", [title]).fetchone():
                return Entity(item[0], msgspec.json.decode(item[1]))
            query = self.redirects.execute("SELECT target, to_section FROM redirects WHERE title = ?", [title])
            if not (redirect := query.fetchone()) or (redirect[1] and not self.section_links):
                break
            title = redirect[0]
        return None


@contextmanager
def open_titles(store: Path, redirects: Path, section_links: bool) -> Iterator[Titles]:
    with _reading(redirects) as redirect_table, _reading(store) as items:
        yield Titles(items, redirect_table, section_links)
