"""From a corpus to the sentences that a tokenizer and a model learn from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import sentencex
from xxhash import xxh3_64_intdigest

from wuglab.data.corpora import Corpus, Passage
from wuglab.data.spans import unmarked
from wuglab.errors import require
from wuglab.methods.text import without_final_mark
from wuglab.options import option, require_at_least, whole_number

BINS = 2**16


@dataclass(frozen=True)
class SentenceRules:
    """Sentences"""

    split_sentences: bool = option(False, "Split each line or row into sentences.")
    sentence_language: str = option("en", "Language code for --split_sentences.")
    min_sentence_length: int = option(1, "Drop sentences with fewer space-separated items, final mark included.")
    include_punctuation: bool | None = option(None, "Keep final marks. Unset: unless the checkpoint trained without.")
    drop_repeats: bool = option(False, "Keep only the first of equal sentences.")
    max_corpus_words: int | None = option(
        None, "Use the training text only up to this many words, such as 10M.", type=whole_number
    )

    def __post_init__(self) -> None:
        require_at_least(1, self, "min_sentence_length", "max_corpus_words")

    @property
    def keeps_marks(self) -> bool:
        return self.include_punctuation is not False


@dataclass(frozen=True)
class Sentences:
    """A corpus after its rules, or one side of a split of it.

    The split goes by a hash of the group, or else of the sentence. So repeats never land on both sides, and every
    seed gets the same validation data.
    """

    corpus: Corpus
    rules: SentenceRules
    held_out_share: float = 0.0
    side: str = "train"
    held_out_bins: frozenset[int] | None = None  # In place of a share. The validation side may then be empty.

    @property
    def may_be_empty(self) -> bool:
        return bool(self.held_out_bins) and self.side == "validation"

    def identity(self) -> Any:
        return [
            self.corpus.identity(),
            vars(self.rules),
            self.held_out_share,
            self.side,
            sorted(self.held_out_bins or ()),
        ]

    def bins(self) -> Iterator[int]:
        """Each sentence's, which it shares with its group."""
        for text, group in self.corpus.read():
            sentences = self._split(text) if self.rules.split_sentences else (text,)
            yield from (_hash(sentence, group) % BINS for sentence in sentences)

    def read(self, counts: Counter[str] | None = None) -> Iterator[str]:
        """Raises an error if there is none. `counts` gets the number that was dropped."""
        counts = Counter() if counts is None else counts
        rules, cut = self.rules, self.held_out_share * 2**64
        minimum, wants_held_out = rules.min_sentence_length, self.side == "validation"
        keeps_marks, bins = rules.keeps_marks, self.held_out_bins
        seen = short = kept = words = 0
        earlier: set[int] = set()
        for text, group in self.corpus.read():
            for sentence in self._split(text) if rules.split_sentences else (text,):
                seen += 1
                if cut and (_hash(sentence, group) < cut) != wants_held_out:
                    continue
                if bins and (_hash(sentence, group) % BINS in bins) != wants_held_out:
                    counts["held_out_sentences"] += not wants_held_out
                    continue
                long_enough = len(sentence.split(None, minimum)) >= minimum
                if not keeps_marks:
                    sentence = without_final_mark(sentence)
                if not (long_enough and sentence):
                    short += 1
                    counts["short_sentences_dropped"] += 1
                elif rules.drop_repeats and _is_repeat(sentence, earlier):
                    counts["repeated_sentences_dropped"] += 1
                elif rules.max_corpus_words and (words := words + len(sentence.split())) > rules.max_corpus_words:
                    require(kept, f"{self.corpus.name}: its first sentence exceeds --max_corpus_words. Raise it.")
                    counts["cut_at_max_corpus_words"] = 1
                    return
                else:
                    kept += 1
                    yield sentence
        if self.may_be_empty:
            return
        name = self.corpus.name
        require(seen, f"{name}: the corpus is empty. Give it a sentence a line.")
        require(kept or short, f"{name}: no sentence is left for {self.side}. Change --validation_split_percentage.")
        require(kept, f"{name}: all {short:,} sentences have under {minimum} items. Lower --min_sentence_length.")

    def _split(self, text: str) -> Iterable[str]:
        return filter(None, map(str.strip, sentencex.segment(self.rules.sentence_language, text)))


def _is_repeat(sentence: str, earlier: set[int]) -> bool:
    size = len(earlier)
    earlier.add(xxh3_64_intdigest(sentence.encode()))
    return len(earlier) == size


def _hash(sentence: str, group: str | None) -> int:
    return xxh3_64_intdigest((group or _essence(sentence)).encode())


def joined(parts: Sequence[Sentences]) -> Sentences:
    """Taking turns, so that the start has every language, and without the marks of spans."""
    if len(parts) == 1 and not parts[0].corpus.marks_spans:
        return parts[0]

    def read() -> Iterator[Passage]:
        turns = zip_longest(*(part.read() for part in parts))
        return ((unmarked(sentence), None) for turn in turns for sentence in turn if sentence)

    return Sentences(Corpus(parts[0].corpus.name, read, lambda: [part.identity() for part in parts]), SentenceRules())


def _essence(sentence: str) -> str:
    """What two sentences share if the options could make them one."""
    return without_final_mark(unmarked(sentence)).lower()
