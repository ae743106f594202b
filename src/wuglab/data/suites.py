"""Suites of minimal pairs: Zorro, BLiMP, MultiBLiMP and users' own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from wuglab.data.dataset_folder import CARD
from wuglab.data.files import data_files, existing_file, set_names
from wuglab.data.hub import dataset_folder
from wuglab.data.lines import read_filled_lines, with_plain_spaces
from wuglab.data.tables import TABLE_SUFFIXES, is_table, read_table
from wuglab.errors import InputError, require
from wuglab.options import option

SuiteFormat = Literal["zorro", "good-first", "blimp", "multiblimp", "table"]
LINE_FORMATS = ("zorro", "good-first")


class Pair(NamedTuple):
    paradigm: str  # The set that it is scored in: for MultiBLiMP, a language.
    phenomenon: str | None
    id: int  # Its place in the paradigm, from 0.
    good: str
    bad: str


@dataclass(frozen=True)
class PairColumns:
    """Columns of a suite in the table format"""

    good_column: str = option("good", "The grammatical sentence.")
    bad_column: str = option("bad", "The ungrammatical sentence.")
    paradigm_column: str | None = option(None, "Unset: `paradigm` if there is one, or else the file's name.")
    phenomenon_column: str | None = option(None, "Groups paradigms. Unset: `phenomenon` if there is one.")


PUBLISHED_COLUMNS = {
    "blimp": PairColumns("sentence_good", "sentence_bad", "UID", "linguistics_term"),
    "multiblimp": PairColumns("sen", "wrong_sen"),
}

_Entry = tuple[str, str | None, str, str]  # A pair that has no id yet.


def read_suite(
    suite: str,
    suite_format: SuiteFormat | None,
    columns: PairColumns | None = None,
    *,
    max_pairs: int | None = None,
    languages: Sequence[str] | None = None,
    revision: str | None = None,
    encoding: str = "utf-8",
) -> list[Pair]:
    """The first `max_pairs` pairs of each paradigm in a file, folder or Hub dataset, in input order."""
    require(not languages or suite_format == "multiblimp", "--eval_languages needs the format multiblimp.")
    paths = [] if suite_format else _converted_files(suite, revision)
    require(
        suite_format or paths,
        f"{suite}: state the suite's format: zorro (bad sentence first), good-first, blimp, multiblimp or table. "
        "Files of one name exist in both line orders, so it is never guessed.",
    )
    paths = paths or _suite_files(suite, suite_format in LINE_FORMATS, languages, revision)
    names = [_language(path) for path in paths] if suite_format == "multiblimp" else set_names(paths)
    absent = sorted(set(languages or ()) - set(names))
    require(not absent, f"{suite}: has no language {', '.join(absent)}. MultiBLiMP uses codes such as eng and deu.")

    pairs: list[Pair] = []
    sizes: dict[str, int] = {}
    for path, name in zip(paths, names, strict=True):
        if languages and name not in languages:
            continue
        if suite_format in LINE_FORMATS:
            entries = _read_line_pairs(path, name, suite_format == "good-first", encoding)
        else:
            entries = list(_read_table_pairs(path, name, str(suite_format), columns or PairColumns(), encoding))
        require(entries, f"{path}: holds no pairs. Fill or remove the file.")
        for paradigm, phenomenon, good, bad in entries:
            if suite_format not in PUBLISHED_COLUMNS:
                good, bad = with_plain_spaces(good), with_plain_spaces(bad)
            index = sizes.get(paradigm, 0)
            sizes[paradigm] = index + 1
            if max_pairs is None or index < max_pairs:
                pairs.append(Pair(paradigm, phenomenon, index, good, bad))
    return pairs


def _converted_files(suite: str, revision: str | None) -> list[Path]:
    """The output of `wuglab convert` needs no format."""
    folder = Path(suite).expanduser()
    if not folder.exists() and not folder.suffix and "/" in suite:
        folder = dataset_folder(suite, revision)
    converted = (folder / CARD).is_file() and "wuglab_task: minimal-pairs" in (folder / CARD).read_text("utf-8")
    return data_files(folder, (".parquet",)) if converted else []


def _suite_files(suite: str, of_lines: bool, languages: Sequence[str] | None, revision: str | None) -> list[Path]:
    path = Path(suite).expanduser()
    suffixes = (".txt",) if of_lines else TABLE_SUFFIXES
    if path.is_dir():
        return data_files(path, suffixes)
    if path.exists() or is_table(path) or path.suffix == ".txt":
        return [existing_file(path)]
    return data_files(dataset_folder(suite, revision, languages), suffixes)


def _language(path: Path) -> str:
    """MultiBLiMP keeps each language in `<code>/data.tsv`."""
    (name,) = set_names([path])
    return path.absolute().parent.name if name == "data" else name


def _read_line_pairs(path: Path, name: str, good_first: bool, encoding: str) -> list[_Entry]:
    require(
        not is_table(path), f"{path}: is a table, not a sentence a line. Use the format table, blimp or multiblimp."
    )
    lines = list(read_filled_lines(path, encoding))
    if len(lines) % 2:
        raise InputError(
            f"{path}, line {lines[-1][0]}: an odd number of sentences ({len(lines)}), so one has no partner. "
            "Put each pair on two adjacent lines, with no title."
        )
    sentences = [text for _, text in lines]
    good, bad = (sentences[::2], sentences[1::2]) if good_first else (sentences[1::2], sentences[::2])
    # Split at the last hyphen: `filler-gap` and `island-effects` contain one.
    phenomenon = name.rpartition("/")[2].rpartition("-")[0] or None
    return [(name, phenomenon, *pair) for pair in zip(good, bad, strict=True)]


def _read_table_pairs(path: Path, name: str, suite_format: str, own: PairColumns, encoding: str) -> Iterator[_Entry]:
    columns = PUBLISHED_COLUMNS.get(suite_format, own)
    for row in read_table(path, [columns.good_column, columns.bad_column], encoding):
        good, bad = row.text(columns.good_column), row.text(columns.bad_column)
        for column in filter(None, (columns.paradigm_column, columns.phenomenon_column)):
            require(row.label(column), f"{row.place}: no value for {column!r}. Fill it in or name another column.")
        paradigm = row.label(columns.paradigm_column or "paradigm")
        phenomenon = row.label(columns.phenomenon_column or "phenomenon")
        if suite_format == "blimp" and phenomenon == "s-selection":
            phenomenon = "argument_structure"  # As the BLiMP paper counts these two paradigms.
        yield name if suite_format == "multiblimp" else paradigm or name, phenomenon, good, bad
