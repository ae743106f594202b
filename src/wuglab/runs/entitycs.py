"""The stages of `wuglab entitycs`. Each job leaves a whole file or none, so a killed run redoes only the rest."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wuglab.data.dataset_folder import DATA
from wuglab.data.wiki.dumps import Dump
from wuglab.data.wiki.pages import WikipediaDump, normal_title
from wuglab.data.wiki.store import open_titles
from wuglab.data.wiki.wikidata import WikidataDump
from wuglab.data.wiki.wikitext import Wikitext
from wuglab.errors import require
from wuglab.methods.codeswitch.sentences import Sentence, SentenceFilters
from wuglab.methods.codeswitch.switching import SCHEMA, Record, Switcher, as_table
from wuglab.results.files import PARTIAL, write_json
from wuglab.runs.team import Share

SHARDS, MIN_SHARD_SENTENCES, MAX_SHARD_SENTENCES = 16, 4000, 500_000
BUFFERED_RECORDS = 30_000


def piece_count(dumps: Sequence[Dump]) -> int | None:
    counts = [dump.piece_count() for dump in dumps]
    return None if None in counts else sum(filter(None, counts))


def _open_pieces(dumps: Sequence[Any], folder: Path, share: Share) -> Iterator[tuple[Any, Iterable[bytes], Path]]:
    pieces = ((dump, records) for dump in dumps for records in dump.pieces())
    for job, (dump, records) in enumerate(pieces):
        if share.has(job) and not (path := folder / f"{job:07}").exists():
            yield dump, records, path


def _write_piece(path: Path, counts: Counter[str], **lists: list[Any]) -> None:
    """A line of counts, and then each list compressed by itself, so that a stage unpacks only what it needs."""
    packed = {name: msgspec.msgpack.encode(rows) for name, rows in lists.items()}
    body = {name: (len(raw), pa.compress(raw, "zstd", asbytes=True)) for name, raw in packed.items()}
    partial = path.with_name(f"{PARTIAL}{os.getpid()}-{path.name}")
    partial.write_bytes(json.dumps(counts).encode() + b"\n" + msgspec.msgpack.encode(body))
    partial.replace(path)


def pieces_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*"))


def piece_counts(path: Path) -> Counter[str]:
    with path.open("rb") as file:
        return Counter(json.loads(file.readline()))


def piece_rows(paths: Iterable[Path], name: str) -> Iterator[Any]:
    for path in paths:
        size, packed = msgspec.msgpack.decode(path.read_bytes().partition(b"\n")[2])[name]
        yield from msgspec.msgpack.decode(pa.decompress(packed, size, "zstd"))


def read_labels(dumps: Sequence[WikidataDump], site: str, codes: Sequence[str], folder: Path, share: Share) -> None:
    for dump, records, path in _open_pieces(dumps, folder, share):
        counts: Counter[str] = Counter()
        items = list(dump.items(records, site, codes, counts))
        _write_piece(path, counts, items=items)


def read_articles(dumps: Sequence[WikipediaDump], filters: SentenceFilters, folder: Path, share: Share) -> None:
    site = dumps[0].site
    wikitext = Wikitext(site, filters.silent_templates or (), filters.section_links)
    for dump, records, path in _open_pieces(dumps, folder, share):
        counts: Counter[str] = Counter()
        sentences: list[Sentence] = []
        redirects, page_ids = [], []
        for page in dump.pages(records, counts):
            counts["articles" if page.redirect is None else "redirects"] += 1
            if page.redirect is None:
                page_ids.append(page.id)
                sentences += filters.sentences(page.id, wikitext.article(page.text), site.language, counts)
            else:
                redirects.append((normal_title(page.title), normal_title(page.redirect), page.redirects_to_section))
        counts["sentences"] = len(sentences)
        _write_piece(path, counts, sentences=sentences, redirects=redirects, page_ids=page_ids)


def require_distinct_pages(pieces: Sequence[Path]) -> None:
    ids = np.sort(np.fromiter(piece_rows(pieces, "page_ids"), np.int64))
    twice = ids[1:][ids[1:] == ids[:-1]]
    require(
        not len(twice),
        f"--wikipedia has {len(twice):,} page(s) twice, such as {twice[:1]}. Name one dump or its parts.",
    )


@dataclass
class Shard:
    first_id: int
    pieces: list[Path]


def plan_shards(pieces: Sequence[Path]) -> list[Shard]:
    """Enough to keep the cores busy, and few enough that a language is not thousands of files."""
    sizes = [piece_counts(piece)["sentences"] for piece in pieces]
    target = min(max(sum(sizes) // SHARDS, MIN_SHARD_SENTENCES), MAX_SHARD_SENTENCES)
    shards: list[Shard] = []
    total = 0
    for piece, size in zip(pieces, sizes, strict=True):
        if total // target >= len(shards):
            shards.append(Shard(total, []))
        shards[-1].pieces.append(piece)
        total += size
    return shards


@dataclass
class Switching:
    store: Path
    redirects: Path
    section_links: bool
    switcher: Callable[[Any], Switcher]  # From a function that resolves titles.
    statistics: Path
    output: Path

    def __call__(self, shards: Sequence[Shard], share: Share) -> None:
        with open_titles(self.store, self.redirects, self.section_links) as titles:
            for job, shard in enumerate(shards):
                if share.has(job) and not (marker := self.statistics / f"{job:07}").exists():
                    switcher = self.switcher(titles.resolve)
                    sentences = enumerate(map(Sentence._make, piece_rows(shard.pieces, "sentences")), shard.first_id)
                    self._write(
                        (own for pair in sentences for own in switcher.records(*pair)), f"train-{job:05}.parquet"
                    )
                    write_json(marker, {"counts": switcher.counts, "languages": switcher.by_language})

    def _write(self, records: Iterable[tuple[str, Record]], name: str) -> None:
        waiting: defaultdict[str, list[Record]] = defaultdict(list)
        writers: dict[str, pq.ParquetWriter] = {}

        def flush(language: str) -> None:
            if language not in writers:
                (folder := self.output / DATA / language).mkdir(parents=True, exist_ok=True)
                options = {"compression": "zstd", "use_dictionary": ["language"], "write_statistics": ["id", "page_id"]}
                writers[language] = stack.enter_context(pq.ParquetWriter(folder / name, SCHEMA, **options))
            writers[language].write_table(as_table(waiting.pop(language)))

        with ExitStack() as stack:
            held = 0
            for language, record in records:
                waiting[language].append(record)
                if (
                    held := held + 1
                ) >= BUFFERED_RECORDS:  # The longest list goes, so rare languages get fuller groups.
                    longest = max(sorted(waiting), key=lambda own: len(waiting[own]))
                    held -= len(waiting[longest])
                    flush(longest)
            for language in sorted(waiting):
                flush(language)


def statistics(folder: Path) -> tuple[Counter[str], dict[str, Counter[str]]]:
    counts: Counter[str] = Counter()
    languages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for shard in (json.loads(path.read_bytes()) for path in pieces_in(folder)):
        counts.update(shard["counts"])
        for language, own in shard["languages"].items():
            languages[language].update(own)
    return counts, dict(sorted(languages.items()))
