"""Training on many languages: how often each is drawn, and which pages are held out from all of them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import TypeVar

import numpy as np
from transformers import AddedToken, PreTrainedTokenizerBase

from wuglab.errors import require
from wuglab.methods.mlm.inputs import Inputs
from wuglab.methods.mlm.masking import MaskingRule, Row
from wuglab.methods.mlm.randomness import blocks, hashed, uniform
from wuglab.methods.mlm.rows import RowOrder, StoredRows, StreamedRows
from wuglab.methods.mlm.sentences import BINS, Sentences

logger = logging.getLogger(__name__)

SURVEYED_SENTENCES = 20_000  # Of each language, to choose the held-out pages from.
MIN_SHUFFLE_BUFFER = 1000

T = TypeVar("T")


def sampling_shares(sizes: Sequence[int], exponent: float) -> np.ndarray:
    """Conneau and Lample (2019). Below 1, small languages are drawn more often than their size says."""
    weights = (np.array(sizes) / max(sizes)) ** exponent
    return weights / weights.sum()


def language_tags(tokenizer: PreTrainedTokenizerBase, languages: Sequence[str], trains: bool) -> dict[str, int]:
    """They are added as special tokens, so that none is drawn as a random one."""
    absent = [own for own in languages if f"<{own}>" not in tokenizer.get_added_vocab()]
    mend = "Name each file after its language, or set --insert_lang_tag false."
    require(trains or not absent, f"The model has no tag for {' '.join(absent)}. {mend}")
    tokenizer.add_tokens([AddedToken(f"<{language}>", special=True) for language in languages], special_tokens=True)
    return {language: tokenizer.convert_tokens_to_ids(f"<{language}>") for language in languages}


def held_out_bins(languages: Sequence[Sentences], share: float, enough: int | None) -> frozenset[int]:
    """Whole groups, the same in every language: until each has `enough` sentences, within `share` of the corpus."""
    bins: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for language, sentences in enumerate(languages):
        for own in islice(sentences.bins(), SURVEYED_SENTENCES):
            bins[own][language] += 1
    sizes = sum(bins.values(), Counter[int]())
    budget, taken, chosen = share * sizes.total(), Counter[int](), list[int]()
    for own, rows in sorted(bins.items()):
        needed = enough is None or any(taken[language] < enough for language in rows)
        leaves_some = all(taken[language] + rows[language] < sizes[language] for language in rows)
        if needed and leaves_some and rows.total() <= budget and len(chosen) < share * BINS:
            chosen.append(own)
            taken += rows
            budget -= rows.total()
    return frozenset(chosen)


class LanguageRows:
    """Each run of `run_length` rows is of one language. A language goes through its own rows, and then starts again."""

    def __init__(
        self,
        inputs: Mapping[str, Inputs],
        rule: MaskingRule,
        order: RowOrder,
        exponent: float,
        run_length: int,
        streamed: bool,
    ) -> None:
        self.run_length, self.seed = run_length, next(iter(inputs.values())).seed
        self.parts: list[StoredRows | StreamedRows]
        if streamed:
            sizes = [own.sentences.corpus.count() for own in inputs.values()]
            buffers = (max(MIN_SHUFFLE_BUFFER, order.shuffle_buffer_size * size // sum(sizes)) for size in sizes)
            orders = (replace(order, shuffle_buffer_size=min(size, order.shuffle_buffer_size)) for size in buffers)
            self.parts = [StreamedRows(own, rule, next(orders)) for own in inputs.values()]
        else:
            logger.info("Tokenising %d languages, unless they are cached.", len(inputs))
            stored = [StoredRows(own, rule, order, run_length, announce=False) for own in inputs.values()]
            self.parts, sizes = list(stored), [own.size for own in stored]
        self.sizes, self.size = sizes, None if streamed else sum(sizes)
        self.shares = dict(zip(inputs, sampling_shares(sizes, exponent).tolist(), strict=True))

    @property
    def counts(self) -> Counter[str]:
        return sum((part.counts for part in self.parts), Counter())

    def __call__(self, epoch: int) -> Iterator[Row]:
        # Masks follow from the example's number, so each language has numbers of its own.
        drawn = self._drawn(epoch, self.parts)
        return (row._replace(example=row.example + (language << 40)) for language, row in drawn)

    def words(self, epoch: int) -> Iterator[int]:
        return (
            words
            for _, words in self._drawn(epoch, [part.words for part in self.parts if isinstance(part, StoredRows)])
        )

    def _drawn(self, epoch: int, readers: Sequence[Callable[[int], Iterator[T]]]) -> Iterator[tuple[int, T]]:
        used = np.zeros(len(readers), np.int64)
        for languages in (own for earlier in range(epoch) for own in self._languages(earlier)):
            used += np.bincount(languages, minlength=len(readers)) * self.run_length

        def resumed(language: int) -> Iterator[T]:
            passes, skipped = divmod(int(used[language]), self.sizes[language])
            return islice(chain.from_iterable(map(readers[language], count(passes))), skipped, None)

        sources = list(map(resumed, range(len(readers))))
        for language in chain.from_iterable(block.tolist() for block in self._languages(epoch)):
            yield from ((language, row) for row in islice(sources[language], self.run_length))

    def _languages(self, epoch: int) -> Iterator[np.ndarray]:
        """A stream is one endless epoch."""
        bounds = np.cumsum(list(self.shares.values()))[:-1]
        for runs in blocks(0, -(-self.size // self.run_length) if self.size else 2**62):
            yield np.searchsorted(bounds, uniform(hashed(self.seed, epoch), runs), side="right")
