"""Reading a bzip2 file from any place in it, which lets workers on several machines share one dump.

Its blocks decode alone, but start at any bit. So each is found by its magic number, and wrapped as a file of its own.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import indexed_bzip2

from wuglab.errors import InputError, require

BLOCK, END = 0x314159265359, 0x177245385090
MAGIC_BITS, CHECKSUM_BITS = 48, 32
SEARCH_BYTES = 2**20  # More than a block can take.


def _needles(magic: int) -> list[tuple[int, bytes]]:
    """For each bit at which it can start in a byte, the five whole bytes that follow."""
    return [(shift, (magic << (8 - shift)).to_bytes(7)[1:6]) for shift in range(8)]


NEEDLES = {magic: _needles(magic) for magic in (BLOCK, END)}


def _bits(data: bytes, start: int, stop: int) -> int:
    return int.from_bytes(data[start // 8 : (stop + 7) // 8]) >> (-stop % 8) & ((1 << (stop - start)) - 1)


def _marks(data: bytes) -> list[tuple[int, int]]:
    """The bit at which each magic number starts."""
    found = []
    for magic, needles in NEEDLES.items():
        for shift, needle in needles:
            at = data.find(needle, 1)
            while at > 0:
                start = 8 * (at - 1) + shift
                if start + MAGIC_BITS <= 8 * len(data) and _bits(data, start, start + MAGIC_BITS) == magic:
                    found.append((start, magic))
                at = data.find(needle, at + 1)
    return sorted(found)


def require_whole(path: Path) -> None:
    with path.open("rb") as file:
        require(file.read(3) == b"BZh", f"{path}: is not a bzip2 file. Check the download.")
        file.seek(max(0, path.stat().st_size - 11))
        tail = file.read()
    ends = any(magic == END and start + MAGIC_BITS + CHECKSUM_BITS <= 8 * len(tail) for start, magic in _marks(tail))
    require(ends, f"{path}: is cut short. Download it again.")


def _decoded(data: bytes, start: int, stop: int) -> bytes | None:
    checksum = _bits(data, start + MAGIC_BITS, start + MAGIC_BITS + CHECKSUM_BITS)
    size = stop - start + MAGIC_BITS + CHECKSUM_BITS
    stream = (_bits(data, start, stop) << MAGIC_BITS | END) << CHECKSUM_BITS | checksum
    file = io.BytesIO(b"BZh9" + (stream << (-size % 8)).to_bytes((size + 7) // 8))
    try:
        with indexed_bzip2.open(file, parallelization=1) as block:
            return block.read()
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
                if magic == END or 8 * base + start < after:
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
