"""Corpora of running text: line files, tables, folders and Hub datasets, read without holding them in memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow.parquet as pq

from wuglab.data import spans
from wuglab.data.cache import digest
from wuglab.data.files import SPLIT_NAMES, content_digest, data_files, existing_file, format_suffix, uncompressed
from wuglab.data.hub import dataset_file, dataset_listing, loading, note_streamed, remote_file
from wuglab.data.lines import read_filled_lines
from wuglab.data.tables import TABLE_SUFFIXES, Row, is_table, read_parquet, read_table
from wuglab.errors import InputError, require

CORPUS_SUFFIXES = (".txt", *(f".{name}" for name in SPLIT_NAMES), *TABLE_SUFFIXES)
SPLIT_IN_A_NAME = re.compile(rf"(?i)^({'|'.join(SPLIT_NAMES)})([-_]\d.*|[-_]|$)|[-_]({'|'.join(SPLIT_NAMES)})$")
CODES = [re.compile(rf"[a-z]{{{size}}}([-_][A-Za-z]+)*") for size in (2, 3)]
TEXT, SPANS = "text", "spans"
# EntityCS: the tagged sentence, and what its versions in other languages have in common.
TAGGED_COLUMNS, TAGGED_GROUPS = ("cs_sentence", "en_sentence"), ("page_id", "id")

Passage = tuple[str, str | None]  # A text, and the group (transcript, page) that it must stay with.


@dataclass(frozen=True)
class Corpus:
    name: str
    read: Callable[[], Iterator[Passage]]
    identity: Callable[[], Any]  # Changes whenever the content does.
    rows: Callable[[], int] | None = None  # If they can be counted without reading them.
    marks_spans: bool = False

    def count(self) -> int:
        return self.rows() if self.rows else sum(1 for _ in self.read())


def _split_of(path: PurePosixPath | Path) -> str:
    """A file is for training unless its path has a word such as `dev` or `test`."""
    words = re.split(r"[^a-z]+", str(path).lower())
    return next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), "train")


def language_of(path: PurePosixPath | Path) -> str:
    """Of `de.txt`, `wiki.de.dev.txt`, `cc100/de/a.txt` or `data/de/train-0.parquet`: what is most like a code."""
    parts = [*path.parent.parts, *uncompressed(Path(path.name)).stem.split(".")]
    names = [own for part in parts if (own := SPLIT_IN_A_NAME.sub("", part)) not in ("", "data")]
    names += [name.rpartition("_")[2] for name in names]
    return next((name for code in CODES for name in names if code.fullmatch(name)), names[0] if names else path.name)


@dataclass(frozen=True)
class CorpusReader:
    """With `marks_spans`, a passage has its spans between the marks of `data.spans`."""

    text_column: str = TEXT
    group_column: str | None = None
    encoding: str = "utf-8"
    marks_spans: bool = False
    reads_tags: bool = False  # Tags are no text even if spans are not wanted.

    def files(self, names: Sequence[str | Path]) -> Corpus:
        """Files joined in the order given."""
        paths = [existing_file(name) for name in names]
        counted = all(format_suffix(path) == ".parquet" for path in paths)
        return Corpus(
            ", ".join(map(str, paths[:3])) + ", ..." * (len(paths) > 3),
            lambda: (passage for path in paths for passage in self._read_file(path)),
            cache(lambda: [vars(self), *((is_table(path), content_digest(path)) for path in paths)]),
            (lambda: sum(pq.read_metadata(path).num_rows for path in paths)) if counted else None,
            self.marks_spans,
        )

    def folder(self, folder: Path) -> dict[str, Corpus]:
        """A corpus per split."""
        splits: dict[str, list[Path]] = {}
        for path in data_files(folder, CORPUS_SUFFIXES):
            splits.setdefault(_split_of(path.relative_to(folder)), []).append(path)
        return {split: self.files(paths) for split, paths in splits.items()}

    def languages(self, name: str, revision: str | None, streaming: bool) -> dict[str, dict[str, Callable[[], Corpus]]]:
        """By language and split, of a folder or a Hub dataset. Nothing is fetched until its corpus is made."""
        folder = Path(name).expanduser()
        if folder.is_dir():
            files = [path.relative_to(folder).as_posix() for path in data_files(folder, CORPUS_SUFFIXES)]
        else:
            files = sorted(file for file in dataset_listing(name, revision) if file.endswith(".parquet"))
            require(files, f"{name}: has no Parquet files. Download it, and name the folder.")

        def corpus(own: list[str]) -> Corpus:
            if folder.is_dir():
                return self.files([folder / file for file in own])
            return (
                self._remote(name, own, revision)
                if streaming
                else self.files([dataset_file(name, file, revision) for file in own])
            )

        found: dict[str, dict[str, list[str]]] = {}
        for path in map(PurePosixPath, files):
            found.setdefault(language_of(path), {}).setdefault(_split_of(path), []).append(str(path))
        return {
            language: {split: partial(corpus, own) for split, own in splits.items()}
            for language, splits in found.items()
        }

    def hub(self, name: str, config: str | None, revision: str | None, streaming: bool) -> dict[str, Corpus]:
        import datasets  # Half a second that readers of local files need not spend.

        with loading(name, "dataset"):
            splits = datasets.load_dataset(name, config, revision=revision, streaming=streaming)
        note_streamed(name, revision)
        corpora = {}
        for split, dataset in splits.items():
            if split in SPLIT_NAMES and SPLIT_NAMES[split] not in corpora:
                label = f"{name} ({split})"
                # A stream has no fingerprint, but its shards' addresses hold the commit that they come from.
                version = datasets.fingerprint.Hasher.hash(dataset) if streaming else dataset._fingerprint
                identity = partial(digest, [vars(self), name, config, split, version])
                read = partial(self._read_dataset, label, dataset)
                corpora[SPLIT_NAMES[split]] = Corpus(label, read, identity, marks_spans=self.marks_spans)
        require(corpora, f"{name}: has the splits {list(splits)}, and none is train, validation or test.")
        return corpora

    def _remote(self, name: str, files: list[str], revision: str | None) -> Corpus:
        openers: list[Callable[[], IO[bytes]]] = [partial(remote_file, name, file, revision) for file in files]

        @cache
        def sizes() -> list[tuple[int, int]]:
            footers = (pq.read_metadata(open_file()) for open_file in openers)
            return [(footer.num_rows, footer.serialized_size) for footer in footers]

        def read() -> Iterator[Passage]:
            for file, open_file in zip(files, openers, strict=True):
                with open_file() as opened:
                    yield from self._passages(read_parquet(opened, f"{name}/{file}", self._columns))

        identity = lambda: [vars(self), name, revision, files, sizes()]  # noqa: E731
        return Corpus(f"{name}/{files[0]}", read, identity, lambda: sum(rows for rows, _ in sizes()), self.marks_spans)

    def _columns(self, names: Sequence[str]) -> list[str] | None:
        """Of a Parquet file, those that are used."""
        if self.text_column not in names:
            return None
        if self.text_column == TEXT and TAGGED_COLUMNS[1] in names:
            return [
                name for name in names if name in (TEXT, SPANS, self.group_column, TAGGED_COLUMNS[1], *TAGGED_GROUPS)
            ]
        wanted = (self.text_column.casefold(), (self.group_column or "").casefold(), SPANS * self.marks_spans)
        return [name for name in names if name.casefold() in wanted]

    def _read_file(self, path: Path) -> Iterator[Passage]:
        if format_suffix(path) == ".parquet":
            return self._passages(read_parquet(path, str(path), self._columns))
        if is_table(path):
            return self._passages(read_table(path, [self.text_column], self.encoding))
        require(self.group_column is None, f"{path}: a text file has no columns. Leave out --group_column.")
        lines = (text for _, text in read_filled_lines(path, self.encoding))
        return (
            map(self._tagged_line, lines) if self.marks_spans or self.reads_tags else ((text, None) for text in lines)
        )

    def _tagged_line(self, line: str) -> Passage:
        """A sentence's versions in other languages share the text around their entities."""
        text = spans.from_tags(line)
        group = " ".join(spans.MARK.split(text)[::4]) if spans.OPEN in text else None
        return text if self.marks_spans else spans.unmarked(text), group

    def _read_dataset(self, name: str, dataset: Any) -> Iterator[Passage]:
        batches = dataset.with_format("arrow").iter(batch_size=2048)
        rows = (cells for batch in batches for cells in batch.to_pylist())
        return self._passages(Row(f"{name}, row {number}", cells) for number, cells in enumerate(rows, start=1))

    def _passages(self, rows: Iterable[Row]) -> Iterator[Passage]:
        for row in rows:
            tagged = TAGGED_COLUMNS[1] in row.cells
            if not (text := self._text(row, tagged)):
                continue
            group = next(filter(None, map(row.label, TAGGED_GROUPS)), None) if tagged else None
            if self.group_column:
                group = row.label(self.group_column)
                require(group, f"{row.place}: no value for {self.group_column!r}. Check --group_column.")
            yield text, group

    def _text(self, row: Row, tagged: bool) -> str:
        if tagged and (self.text_column in TAGGED_COLUMNS or (self.text_column == TEXT and TEXT not in row.cells)):
            switched = self.text_column != TAGGED_COLUMNS[1] and row.cells.get(TAGGED_COLUMNS[0])
            text = spans.from_tags(row.text(TAGGED_COLUMNS[not switched], allow_empty=True))
            return text if self.marks_spans else spans.unmarked(text)
        text = row.text(self.text_column, allow_empty=True)
        if not self.marks_spans or not text:
            return text
        if (offsets := row.find(SPANS)) is None:
            return spans.from_tags(text)
        try:
            with_marks = spans.marked(row.find(self.text_column), [(start, end) for start, end in offsets])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{row.place}: spans must be a list of [start, end] pairs. Use JSON or Parquet."
            ) from error
        require(with_marks, f"{row.place}: a span is empty, outside the text or inside another. Mend its offsets.")
        return str(with_marks).strip()
