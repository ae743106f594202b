"""Random numbers as pure functions of their keys, so that no state has to be saved or shared between processes."""

from collections.abc import Iterator

import numpy as np

BLOCK = 8192
FEISTEL_ROUNDS = 8


def hashed(*keys: int | np.ndarray) -> np.ndarray:
    """64 random bits for each combination of the broadcast keys, by chaining SplitMix64 (Steele et al., 2014)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = (state ^ np.asarray(key).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def uniform(*keys: int | np.ndarray) -> np.ndarray:
    """In [0, 1)."""
    return (hashed(*keys) >> np.uint64(11)) * 2.0**-53


def permuted(places: np.ndarray, size: int, key: np.ndarray) -> np.ndarray:
    """What stands at `places` in a random order of range(size). A Feistel network needs no table of that order."""
    half = max(4, (int(size - 1).bit_length() + 1) // 2)
    shift, low_bits = np.uint64(half), np.uint64(2**half - 1)
    round_keys = hashed(key, np.arange(FEISTEL_ROUNDS))
    values = places.astype(np.uint64)
    pending = np.arange(len(values))
    while len(pending):  # Values beyond the range go round again.
        left, right = values[pending] >> shift, values[pending] & low_bits
        for round_key in round_keys:
            left, right = right, left ^ (hashed(right ^ round_key) & low_bits)
        values[pending] = (left << shift) | right
        pending = pending[values[pending] >= size]
    return values.astype(np.int64)


def blocks(start: int, stop: int, size: int = BLOCK) -> Iterator[np.ndarray]:
    return (np.arange(first, min(first + size, stop)) for first in range(start, stop, size))
