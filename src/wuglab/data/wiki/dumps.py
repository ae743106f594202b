"""A dump as pieces that can be read in any order and by any process. They depend on the file alone."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import xxhash
from xopen import xopen

from wuglab.data.files import COMPRESSED
from wuglab.data.wiki import bzip2
from wuglab.errors import InputError, first_line, require

CHUNK_BYTES = 2**20
MIN_PIECE_BYTES, MAX_PIECE_BYTES, PIECES = 2**20, 2**23, 16
STREAM_PIECE_BYTES = 2**25  # Unpacked.
MAX_RECORD_BYTES = 2**26

Chunks = Iterator[tuple[int, bytes]]  # Content, with the place in the file that it comes from.


class Dump:
    """Records that each open with `opening`. bzip2 and plain files are read from any place, others from their start."""

    opening: bytes

    def __init__(self, path: Path) -> None:
        self.path, self.size, self.suffix = path, path.stat().st_size, path.suffix.lower()
        require(self.size, f"{path}: is empty. Download it again.")
        if self.suffix == ".bz2":
            bzip2.require_whole(path)
        self.seekable = self.suffix == ".bz2" or self.suffix not in COMPRESSED
        self.piece_bytes = min(max(self.size // PIECES + 1, MIN_PIECE_BYTES), MAX_PIECE_BYTES)
        self.head = next(self._chunks(0), (0, b""))[1].removeprefix(b"\xef\xbb\xbf").lstrip()

    def is_end(self, record: bytes) -> bool:
        """Whether a whole dump can end so. A file of many bzip2 streams can be cut between two."""
        raise NotImplementedError

    def identity(self) -> list[object]:
        """Reading a hundred gigabytes would take minutes. A compressed file ends in a checksum of its content."""
        with self.path.open("rb") as file:
            start = file.read(CHUNK_BYTES)
            file.seek(max(0, self.size - CHUNK_BYTES))
            ends = xxhash.xxh3_128_hexdigest(start + file.read())
        return [self.size, ends, None if self.suffix in COMPRESSED else self.path.stat().st_mtime_ns]

    def piece_count(self) -> int | None:
        return -(-self.size // self.piece_bytes) if self.seekable else None

    def pieces(self) -> Iterator[Iterable[bytes]]:
        """Each piece's records. The first is what comes before any opening. A piece costs nothing unless it is read."""
        if self.seekable:
            for start in range(0, self.size, self.piece_bytes):
                yield self._records(partial(self._chunks, start), start, start + self.piece_bytes)
            return
        total = 0

        def piece_of(record: bytes) -> int:
            nonlocal total
            total += len(record)
            return total // STREAM_PIECE_BYTES

        for _, records in groupby(self._records(partial(self._chunks, 0), 0, 1), piece_of):
            yield records

    def _next_opening(self, data: bytearray, start: int) -> int:
        return data.find(self.opening, start)

    def _records(self, chunks: Callable[[], Chunks], start: int, stop: int) -> Iterator[bytes]:
        """Those whose opening begins in a chunk from before `stop`."""
        pending, begun = bytearray(), start == 0
        foreign = 0  # Bytes at the end of `pending` that belong to later pieces.
        for place, chunk in chunks():
            searched = max(begun and start > 0, len(pending) - len(self.opening) + 1)
            pending += chunk
            foreign += len(chunk) * (place >= stop)
            cut = 0
            while (found := self._next_opening(pending, searched)) >= 0:
                if begun:
                    yield bytes(memoryview(pending)[cut:found])
                if found >= len(pending) - foreign:
                    return
                begun, cut, searched = True, found, found + 1
            del pending[:cut]
            if not begun and foreign >= len(self.opening):
                return
            require(
                len(pending) <= MAX_RECORD_BYTES, f"{self.path}: has a record of over 64 MB. Check that it is a dump."
            )
        if begun:
            require(self.is_end(bytes(pending)), f"{self.path}: is cut short. Download it again.")
            yield bytes(pending)

    def _chunks(self, start: int) -> Chunks:
        if self.suffix == ".bz2":
            yield from bzip2.blocks(self.path, start)
            return
        try:
            with self.path.open("rb") if self.seekable else xopen(self.path, "rb", threads=0) as file:
                if self.seekable:
                    file.seek(start)
                # In a plain file, no chunk crosses into the next piece.
                while chunk := file.read(min(CHUNK_BYTES, self.piece_bytes - start % self.piece_bytes)):
                    yield start, chunk
                    start += len(chunk) * self.seekable
        except Exception as error:  # Each decompressor has its own class.
            raise InputError(
                f"{self.path}: is cut short or damaged ({first_line(error)}). Download it again."
            ) from error
