"""Corpora of running text: line files, tables, folders and Hub datasets, read without holding them in memory."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from wuglab.data.cache import digest
from wuglab.data.files import SPLIT_NAMES, content_digest, data_files, existing_file
from wuglab.data.hub import loading
from wuglab.data.lines import read_filled_lines
from wuglab.data.tables import TABLE_SUFFIXES, Row, is_table, read_table
from wuglab.errors import require

CORPUS_SUFFIXES = (".txt", *(f".{name}" for name in SPLIT_NAMES), *TABLE_SUFFIXES)

Passage = tuple[str, str | None]  # A text, and the group (transcript, page) that it must stay with.


@dataclass(frozen=True)
class Corpus:
    name: str
    read: Callable[[], Iterator[Passage]]
    identity: Callable[[], Any]  # Changes whenever the content does.


@dataclass(frozen=True)
class CorpusReader:
    text_column: str = "text"
    group_column: str | None = None
    encoding: str = "utf-8"

    def files(self, names: Sequence[str | Path]) -> Corpus:
        """Files joined in the order given."""
        paths = [existing_file(name) for name in names]
        return Corpus(
            ", ".join(map(str, paths)),
            lambda: (passage for path in paths for passage in self._read_file(path)),
            cache(lambda: [vars(self), *((is_table(path), content_digest(path)) for path in paths)]),
        )

    def folder(self, folder: Path) -> dict[str, Corpus]:
        """A corpus per split. A file is for training unless its path has a word such as `dev` or `test`."""
        splits: dict[str, list[Path]] = {}
        for path in data_files(folder, CORPUS_SUFFIXES):
            words = re.split(r"[^a-z]+", str(path.relative_to(folder)).lower())
            split = next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), "train")
            splits.setdefault(split, []).append(path)
        return {split: self.files(paths) for split, paths in splits.items()}

    def hub(self, name: str, config: str | None, revision: str | None, streaming: bool) -> dict[str, Corpus]:
        import datasets  # Half a second that readers of local files need not spend.

        with loading(name, "dataset"):
            splits = datasets.load_dataset(name, config, revision=revision, streaming=streaming)
        corpora = {}
        for split, dataset in splits.items():
            if split in SPLIT_NAMES and SPLIT_NAMES[split] not in corpora:
                label = f"{name} ({split})"
                # A stream has no fingerprint, but its shards' addresses hold the commit that they come from.
                version = datasets.fingerprint.Hasher.hash(dataset) if streaming else dataset._fingerprint
                identity = partial(digest, [vars(self), name, config, split, version])
                corpora[SPLIT_NAMES[split]] = Corpus(label, partial(self._read_dataset, label, dataset), identity)
        require(corpora, f"{name}: has the splits {list(splits)}, and none is train, validation or test.")
        return corpora

    def _read_file(self, path: Path) -> Iterator[Passage]:
        if is_table(path):
            return self._passages(read_table(path, [self.text_column], self.encoding))
        require(self.group_column is None, f"{path}: a text file has no columns. Leave out --group_column.")
        return ((text, None) for _, text in read_filled_lines(path, self.encoding))

    def _read_dataset(self, name: str, dataset: Any) -> Iterator[Passage]:
        batches = dataset.with_format("arrow").iter(batch_size=2048)
        rows = (cells for batch in batches for cells in batch.to_pylist())
        return self._passages(Row(f"{name}, row {number}", cells) for number, cells in enumerate(rows, start=1))

    def _passages(self, rows: Iterator[Row]) -> Iterator[Passage]:
        for row in rows:
            if text := row.text(self.text_column, allow_empty=True):
                group = None
                if self.group_column:
                    group = row.label(self.group_column)
                    require(group, f"{row.place}: no value for {self.group_column!r}. Check --group_column.")
                yield text, group
