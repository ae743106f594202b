"""A Wikidata JSON dump, of which only the labels of items with an article are decoded."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from wuglab.data.wiki.dumps import Dump
from wuglab.data.wiki.pages import normal_title
from wuglab.errors import InputError, require

AROUND_AN_ENTITY = b"\xef\xbb\xbf[], \t\r\n"


class Item(NamedTuple):
    title: str
    qid: str
    labels: bytes  # A JSON object from language codes to labels.


def _struct(fields: dict[str, Any]) -> Any:
    """A JSON object of which only these keys are decoded. An empty one may be written as a list."""
    names = {f"field{index}": key for index, key in enumerate(fields)}
    layout = [(name, fields[key] | None, None) for name, key in names.items()]
    return msgspec.defstruct("Object", layout, rename=names, gc=False) | tuple[()]


class _Label(msgspec.Struct, gc=False):
    value: str


class _Sitelink(msgspec.Struct, gc=False):
    title: str


@cache
def _decoder(site: str, codes: tuple[str, ...]) -> Any:
    fields = [("labels", _struct(dict.fromkeys(codes, _Label)), ()), ("sitelinks", _struct({site: _Sitelink}), ())]
    return msgspec.json.Decoder(msgspec.defstruct("Entity", [("id", str), *fields], gc=False)).decode


def _without_its_middle(line: bytes) -> bytes:
    """Descriptions, aliases and statements are most of an entity. A string's quotes are escaped, so these are keys."""
    start, end = line.find(b',"descriptions":'), line.rfind(b',"sitelinks":')
    needed = (line.find(key, 0, start) for key in (b'"id":', b'"labels":'))
    return line[:start] + line[end:] if 0 < start < end and min(needed) > 0 else line


def _lines(records: Iterable[bytes]) -> Iterator[bytes]:
    for record in records:
        line = record.strip(AROUND_AN_ENTITY)
        indented = (own.strip(AROUND_AN_ENTITY) for own in line.split(b"\n")) if b"\n" in line else [line]
        yield from filter(None, indented)


class WikidataDump(Dump):
    opening = b"\n{"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.is_array = self.head.startswith(b"[")
        first = self.head.lstrip(AROUND_AN_ENTITY).partition(b"\n")[0].strip()
        require(first.startswith(b'{"'), f"{path}: is not JSON with an entity on each line. Name a Wikidata JSON dump.")

    def is_end(self, record: bytes) -> bool:
        return record.rstrip().endswith(b"]" if self.is_array else (b"}", b"},"))

    def _next_opening(self, data: bytearray, start: int) -> int:
        """The search for one rare byte is much faster than that for two."""
        while (start := data.find(b"\n", start)) >= 0 and not data.startswith(self.opening, start):
            start += 1
        return start

    def items(
        self, records: Iterable[bytes], site: str, codes: Collection[str], counts: Counter[str]
    ) -> Iterator[Item]:
        decode = _decoder(site, tuple(codes))
        for line in _lines(records):
            counts["entities"] += 1
            try:
                entity = decode(_without_its_middle(line))
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                start = line[:60].decode(errors="replace")
                raise InputError(
                    f"{self.path}: the line {start}... is no entity ({error}). Download it again."
                ) from error
            if entity.sitelinks and (link := entity.sitelinks.field0):
                labels = zip(codes, msgspec.structs.astuple(entity.labels), strict=True) if entity.labels else ()
                encoded = msgspec.json.encode({code: label.value for code, label in labels if label})
                yield Item(normal_title(link.title), entity.id, encoded)
