"""Reading a bzip2 file from any place in it, which lets workers on several machines share one dump.

Its blocks decode alone, but start at any bit. So each is found by its magic number, and wrapped as a file of its own.
"""

import io
import sys
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import indexed_bzip2
import numpy as np

from wuglab.errors import InputError, require

BLOCK, END = 0x314159265359, 0x177245385090
MAGIC_BITS, CHECKSUM_BITS = 48, 32
SEARCH_BYTES = 2**20  # More than a block can take.


def _anchors() -> dict[int, list[tuple[int, int]]]:
    """Wherever a magic number starts, an aligned pair of bytes lies within its first 32 bits.

    For each such pair of bytes: the magic number, and how many bits before the pair it starts.
    """
    anchors: dict[int, list[tuple[int, int]]] = {}
    for magic, lead in product((BLOCK, END), range(1, 17)):
        pair = (magic >> (MAGIC_BITS - lead - 16) & 0xFFFF).to_bytes(2)
        anchors.setdefault(int.from_bytes(pair, sys.byteorder), []).append((magic, lead))
    return anchors


ANCHORS = _anchors()
IS_ANCHOR = np.isin(np.arange(2**16), list(ANCHORS))


def _bits(data: bytes, start: int, stop: int) -> int:
    return int.from_bytes(data[start // 8 : (stop + 7) // 8]) >> (-stop % 8) & ((1 << (stop - start)) - 1)


def _marks(data: bytes) -> list[tuple[int, int]]:
    """The bit at which each magic number starts."""
    pairs = np.frombuffer(data, np.uint16, len(data) // 2)
    hits = np.flatnonzero(IS_ANCHOR.take(pairs))
    candidates = (
        (16 * at - lead, magic)
        for at, pair in zip(hits.tolist(), pairs[hits].tolist(), strict=True)
        for magic, lead in ANCHORS[pair]
    )
    inside = (own for own in candidates if 0 <= own[0] <= 8 * len(data) - MAGIC_BITS)
    return sorted((start, magic) for start, magic in inside if _bits(data, start, start + MAGIC_BITS) == magic)


def require_whole(path: Path) -> None:
    with path.open("rb") as file:
        require(
            _stream_follows(file.read(10), -MAGIC_BITS - CHECKSUM_BITS),
            f"{path}: is not a bzip2 file. Check the download.",
        )
        file.seek(max(0, path.stat().st_size - 11))
        tail = file.read()
    ends = any(magic == END and start + MAGIC_BITS + CHECKSUM_BITS <= 8 * len(tail) for start, magic in _marks(tail))
    require(ends, f"{path}: is cut short. Download it again.")


def _stream_follows(data: bytes, end: int) -> bool:
    """Or the end of the file. A damaged stream would otherwise be passed over, as far as the next magic number."""
    header = data[(at := -(-(end + MAGIC_BITS + CHECKSUM_BITS) // 8)) : at + 10]
    return not header or (header.startswith(b"BZh") and int.from_bytes(header[4:]) in (BLOCK, END))


def _decoded(data: bytes, start: int, stop: int) -> bytes | None:
    checksum = _bits(data, start + MAGIC_BITS, start + MAGIC_BITS + CHECKSUM_BITS)
    (whole, rest), (first, shift) = divmod(stop - start, 8), divmod(start, 8)
    source = np.frombuffer(data, np.uint8, whole + 1, first)
    body = source[:-1] << shift | source[1:] >> (8 - shift)
    ending = (_bits(data, stop - rest, stop) << MAGIC_BITS | END) << CHECKSUM_BITS | checksum
    file = io.BytesIO(b"BZh9" + body.tobytes() + (ending << (-rest % 8)).to_bytes(10 + bool(rest)))
    try:
        with indexed_bzip2.open(file, parallelization=1) as block:
            return b"".join(iter(partial(block.read, 2 * SEARCH_BYTES), b""))
    except (RuntimeError, ValueError):
        return None


def blocks(path: Path, offset: int) -> Iterator[tuple[int, bytes]]:
    """The content of each block that starts at or after a byte, with the byte in which it starts."""
    after = 8 * offset  # Bits before this have been dealt with.
    with path.open("rb") as file:
        while True:
            file.seek(base := after // 8)
            data = file.read(3 * SEARCH_BYTES)
            marks, last = _marks(data), len(data) < 3 * SEARCH_BYTES
            for index, (start, magic) in enumerate(marks):
                if not last and start > 8 * 2 * SEARCH_BYTES:
                    break
                if 8 * base + start < after:
                    continue
                if magic == END:
                    intact = _stream_follows(data, start) or 8 * base + start != after
                    require(intact, f"{path}: is damaged near byte {base + start // 8:,}. Download it again.")
                    continue
                # In a terabit, compressed data now and then spells a magic number by chance.
                attempts = ((stop, _decoded(data, start, stop)) for stop, _ in marks[index + 1 : index + 3])
                stop, content = next((own for own in attempts if own[1] is not None), (0, None))
                if content is not None:
                    after = 8 * base + stop
                    yield base + start // 8, content
                elif after != 8 * offset or not offset:  # Such a number before the first block is another reader's.
                    raise InputError(f"{path}: is damaged near byte {base + start // 8:,}. Download it again.")
            if last:
                return
            require(after // 8 > base, f"{path}: is damaged after byte {base:,}. Download it again.")
