"""Which part of an overlong input is shown when one of its positions is scored."""

from collections.abc import Iterator, Sequence
from itertools import groupby


def window_start(position: int, length: int, room: int, stride: int, causal: bool) -> int:
    """The start of a window of `room` tokens. Starts are multiples of `stride`, so that neighbours share a window.

    A causal window gives the position as much earlier text as it can; any other has it near the middle.
    """
    if causal:
        start = -((room - 1 - position) // stride) * stride
    else:
        start = (position - (room - stride + 1) // 2) // stride * stride
    return max(0, min(start, length - room))


def windows(positions: Sequence[int], length: int, room: int) -> Iterator[tuple[int, list[int]]]:
    """Each window's start, with the rising `positions` that are read from it. There is always one."""
    if length <= room or not positions:
        yield 0, list(positions)
    else:
        for start, own in groupby(positions, lambda position: window_start(position, length, room, room // 2, False)):
            yield start, list(own)
