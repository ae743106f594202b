"""Token ids whose high bits say which span they are in. They are stored, split and shuffled like any others."""

from collections.abc import Sequence

import numpy as np
from transformers import PreTrainedTokenizerBase

from wuglab.data.spans import split_marks
from wuglab.engine.alignment import span_positions, tokenize

INSIDE, FIRST = 1 << 31, 1 << 30
ID = FIRST - 1


def flagged_ids(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """Of the text without its marks. A lone word boundary before a span's first character is part of the span."""
    plain, spans = zip(*map(split_marks, texts), strict=True)
    rows = []
    for pieces, own in zip(tokenize(tokenizer, plain), spans, strict=True):
        ids = list(pieces.ids)
        for span in own:
            # A subword that two spans touch stays with the first.
            for order, at in enumerate([at for at in span_positions(pieces, span, ()) if ids[at] < INSIDE]):
                ids[at] |= INSIDE if order else INSIDE | FIRST
        rows.append(ids)
    return rows


def span_starts(flagged: np.ndarray) -> np.ndarray:
    """For each position of [rows, positions], where its span starts. A span may have been cut at the row's start."""
    return np.maximum.accumulate(np.where(flagged & FIRST, np.arange(flagged.shape[1]), 0), axis=1)
