"""Filling several masks: X-FACTR's decoders, written one input at a time and run in batches.

A decoder is a generator. It yields an input and is sent the best token for each of its masks. So all decoders of all
lengths share their passes, an input that was seen before costs nothing, and each stops as soon as it has settled.
"""

from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from itertools import count
from typing import Literal, NamedTuple, TypeVar

Decoding = Literal["independent", "confidence", "left_to_right"]
K = TypeVar("K", bound=Hashable)
Input = tuple[int, ...]
Best = dict[int, tuple[int, float]]  # By position: a token and its log-probability.


class Filling(NamedTuple):
    ids: list[int]
    log_probs: list[float]


Decoder = Generator[Input, Best, Filling]


def decode(
    before: Input, after: Input, length: int, mask: int, decoding: str, max_passes: int, refine: bool
) -> Decoder:
    """Ties go to the leftmost position. `max_passes` counts filling and refinement together, and 0 is no limit."""
    places, filled = range(len(before), len(before) + length), Best()

    def shown(hidden: int | None = None) -> Input:
        return (*before, *(filled[at][0] if at in filled and at != hidden else mask for at in places), *after)

    while len(filled) < length:
        best = yield shown()
        if decoding != "independent":
            at = min(best) if decoding == "left_to_right" else max(sorted(best), key=lambda at: best[at][1])
            best = {at: best[at]}
        filled |= best

    unchanged, seen = 0, set()
    for turn in (range(max_passes - length) if max_passes else count()) if refine and decoding != "independent" else ():
        at = places[turn % length] if decoding == "left_to_right" else min(places, key=lambda at: filled[at][1])
        new = (yield shown(at))[at]
        unchanged = unchanged + 1 if new[0] == filled[at][0] else 0
        if not unchanged:  # A token that stays keeps its old score.
            filled[at] = new
        state = (turn % length, unchanged, *filled.values())
        if unchanged == (length if decoding == "left_to_right" else 1) or (not max_passes and state in seen):
            break
        seen.add(state)
    return Filling([filled[at][0] for at in places], [filled[at][1] for at in places])


def run_together(
    decoders: Mapping[K, Decoder], best_tokens: Callable[[Sequence[Input]], Sequence[Best]]
) -> tuple[dict[K, Filling], int]:
    """The results, and the number of inputs that the model read."""
    known: dict[Input, Best] = {}
    waiting, results = {key: next(decoder) for key, decoder in decoders.items()}, {}
    while waiting:
        inputs = sorted(set(waiting.values()))
        known.update(zip(inputs, best_tokens(inputs), strict=True))
        for key in list(waiting):
            try:
                while waiting[key] in known:
                    waiting[key] = decoders[key].send(known[waiting[key]])
            except StopIteration as end:
                results[key] = end.value
                del waiting[key]
    return results, len(known)
