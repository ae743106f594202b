"""Tagged sentences, and the tags that they may have."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from wuglab.errors import InputError

OUTSIDE = "O"
MISALIGNED = "misaligned"  # The column that tells misaligned rows from unlabelled ones after `wuglab convert`.
TAG = re.compile(r"[Oo]|([BIESLUbieslu])[-_](\S.*)")
BILOU_PREFIXES = {"L": "E", "U": "S"}  # The same scheme as IOBES, under other letters.


class Tagged(NamedTuple):
    place: str  # File and line, for messages.
    tokens: list[str]
    tags: list[str] | None = None
    intent: str | None = None
    misaligned: bool = False  # The file has tags for it, but not one for each word.

    @property
    def labelled(self) -> bool:
        return self.tags is not None


@lru_cache(maxsize=4096)
def standard_tag(text: str) -> str | None:
    """`B-PER` for `b-PER`. None for what is no tag."""
    match = TAG.fullmatch(text)
    if not match or not match[1]:
        return OUTSIDE if match else None
    return f"{BILOU_PREFIXES.get(match[1].upper(), match[1].upper())}-{match[2]}"


def checked_tag(text: str, place: str) -> str:
    if tag := standard_tag(text):
        return tag
    raise InputError(f"{place}: unknown tag {text[:80]!r}. A tag is O, or B-, I-, E- or S- and a type, as in B-PER.")


def tags_by_overlap(words: Sequence[tuple[int, int]], slots: Iterable[tuple[int, int, str]], place: str) -> list[str]:
    """A word that a slot touches is part of it. One that two touch goes to the earlier."""
    tags = [OUTSIDE] * len(words)
    for start, end, name in sorted(slots):
        touched = [index for index, (first, last) in enumerate(words) if first < end and start < last]
        if not touched or end > words[-1][1]:
            raise InputError(f"{place}: the slot {name} at {start}:{end} is outside the words. Mend its offsets.")
        for order, index in enumerate([index for index in touched if tags[index] == OUTSIDE]):
            tags[index] = f"{'I' if order else 'B'}-{name}"
    return tags
