"""From text to subwords, and from subwords back to words."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from wuglab.errors import require

Span = tuple[int, int]


class Frame(NamedTuple):
    """The special tokens that go before and after every input."""

    before: tuple[int, ...]
    after: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.before) + len(self.after)


class Pieces(NamedTuple):
    """A text's subwords, without special tokens."""

    ids: list[int]
    spans: list[Span]  # Characters of the text.
    words: list[int | None]  # The tokenizer's own words, which end at punctuation too.


def special_frame(tokenizer: PreTrainedTokenizerBase) -> Frame:
    encoding = tokenizer("a", return_special_tokens_mask=True)
    ids, added = encoding["input_ids"], encoding["special_tokens_mask"]
    first, last = added.index(0), len(ids) - added[::-1].index(0)
    return Frame(tuple(ids[:first]), tuple(ids[last:]))


def start_token(tokenizer: PreTrainedTokenizerBase) -> int:
    """What a causal model reads first. Models without a start token saw the end token before each document."""
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    require(start is not None, "The tokenizer has no token to start a text with. To score, set --add_bos false.")
    return start


def token_ids(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """Ids without special tokens. A `<mask>` or `<s>` in the text stays text."""
    if tokenizer.is_fast:
        return [encoding.ids for encoding in _encode(tokenizer, texts, with_spans=False)]
    return tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]


def tokenize(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[Pieces]:
    require(tokenizer.is_fast, f"{type(tokenizer).__name__} cannot map tokens to words. Use a fast tokenizer.")
    return [Pieces(item.ids, item.offsets, item.word_ids) for item in _encode(tokenizer, texts, with_spans=True)]


def _encode(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], with_spans: bool) -> list:
    # The wrapper's per-text dictionaries cost more than the tokenising does.
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    previous, backend.encode_special_tokens = backend.encode_special_tokens, True
    try:
        encode = backend.encode_batch if with_spans else backend.encode_batch_fast
        return encode(list(texts), add_special_tokens=False)
    finally:
        backend.encode_special_tokens = previous


def word_spans(text: str) -> list[Span]:
    """The stretches of text between white space."""
    return [match.span() for match in re.finditer(r"\S+", text)]


def align(pieces: Pieces, words: Sequence[Span]) -> list[list[int]]:
    """The subword positions of each word. A subword that is only space goes with the word after it."""
    ends = [end for _, end in words]
    positions: list[list[int]] = [[] for _ in words]
    for position, (start, _) in enumerate(pieces.spans if words else ()):
        positions[min(bisect_right(ends, start), len(words) - 1)].append(position)
    return positions


def space_pieces(tokenizer: PreTrainedTokenizerBase) -> set[int]:
    """The ids of a word boundary that stands alone, as it does before most Chinese characters."""
    return {tokenizer.backend_tokenizer.token_to_id(piece) for piece in "▁Ġ"} - {None}


def tokenize_words(
    tokenizer: PreTrainedTokenizerBase, sentences: Sequence[Sequence[str]], dropped: Collection[int] = ()
) -> Iterator[tuple[list[int], list[list[int]]]]:
    """The ids of each space-joined sentence without those `dropped`, and the positions of each of its words."""
    for words, pieces in zip(sentences, tokenize(tokenizer, [" ".join(words) for words in sentences]), strict=True):
        if dropped:
            kept = [piece not in dropped for piece in pieces.ids]
            pieces = Pieces._make(list(compress(values, kept)) for values in pieces)
        ends = accumulate(len(word) + 1 for word in words)
        yield pieces.ids, align(pieces, [(end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)])


def span_positions(pieces: Pieces, span: Span, spaces: Collection[int]) -> list[int]:
    """The subwords that a span of characters touches, apart from `spaces`."""
    places = enumerate(zip(pieces.ids, pieces.spans, strict=True))
    return [at for at, (piece, (start, end)) in places if start < span[1] and span[0] < end and piece not in spaces]
