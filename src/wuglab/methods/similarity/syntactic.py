"""SYN, the likeness of two trees' shapes."""

from collections.abc import Sequence
from functools import lru_cache

from apted import APTED, Config

Shape = tuple["Shape", ...]
Heads = Sequence[int] | None


class _Node:
    name = ""  # Every node has the same, so renaming is free.

    def __init__(self, shape: Shape) -> None:
        self.children = [_Node(child) for child in shape]


def _shape(heads: Sequence[int], node: int) -> Shape:
    return tuple(_shape(heads, child) for child, head in enumerate(heads) if head == node)


@lru_cache(2**14)
def _distance(one: Shape, other: Shape) -> int:
    return 0 if one == other else APTED(_Node(one), _Node(other), Config()).compute_edit_distance()


def syn(one: Heads, other: Heads) -> float | None:
    """1 - the ordered tree edit distance / all nodes. None unless both are trees with one root."""
    if not one or not other or one.count(-1) != 1 or other.count(-1) != 1:
        return None
    return 1 - _distance(_shape(one, -1)[0], _shape(other, -1)[0]) / (len(one) + len(other))
