"""Many short integer sequences in two memory-mapped files."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike


def write_ragged(folder: Path, blocks: Iterable[Sequence[Sequence[int]]], dtype: DTypeLike) -> None:
    with (folder / "values").open("wb") as values, (folder / "offsets").open("wb") as offsets:
        total = 0
        offsets.write(np.int64(total).tobytes())
        for block in blocks:
            lengths = np.fromiter(map(len, block), np.int64, len(block))
            offsets.write((total + lengths.cumsum()).tobytes())
            values.write(np.fromiter(chain.from_iterable(block), dtype).tobytes())
            total += int(lengths.sum())


class Ragged:
    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        # Plain views of the maps slice several times faster than np.memmap does.
        self.offsets = np.asarray(np.memmap(folder / "offsets", np.int64, mode="r"))
        self.values = np.asarray(np.memmap(folder / "values", dtype, mode="r")) if self.offsets[-1] else np.empty(0)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.offsets[index] : self.offsets[index + 1]]
