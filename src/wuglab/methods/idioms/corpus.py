"""A corpus of sentences that hold idioms: clean, without repeats, and with a cap on each idiom."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

import sentencex
import xxhash

from wuglab.methods.idioms.matcher import Hit, IdiomMatcher
from wuglab.methods.text import letters
from wuglab.options import option, require_at_least

MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|[{}\ufffd]|\[/\w+\]")
GRAM, GRAM_STEP = 16, 8
MIN_CONTAINED = GRAM + GRAM_STEP  # A shorter sentence may be little more than the idiom, so it must be equal.

Entry = tuple[str, tuple[Hit, ...]]  # A sentence, with the hits of one idiom.


@dataclass(frozen=True)
class CorpusRules:
    """Sentences"""

    max_per_idiom: int = option(200, "Sentences that are kept for each idiom: a random sample, drawn by --seed.")
    max_gap: int = option(1, "Other words inside an idiom, beside those in its slots.")
    min_words: int = option(4, "Of a sentence.")
    max_words: int = option(500, "Of a sentence.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_per_idiom", "min_words", "max_words")
        require_at_least(0, self, "max_gap")


class KnownSentences:
    """Says whether a sentence holds one of these or is part of one, in a time that does not grow with their number."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self.whole = set(map(letters, sentences))
        self.by_gram: dict[str, list[str]] = {}
        for text in (text for text in self.whole if len(text) >= MIN_CONTAINED):
            for start in range(0, len(text) - GRAM + 1, GRAM_STEP):
                self.by_gram.setdefault(text[start : start + GRAM], []).append(text)

    def __contains__(self, text: str) -> bool:
        """`text` is a sentence's letters."""
        starts = range(len(text) - GRAM + 1) if self.by_gram and len(text) >= MIN_CONTAINED else ()
        near = {other for start in starts for other in self.by_gram.get(text[start : start + GRAM], ())}
        return text in self.whole or any(other in text or text in other for other in near)


class Sample:
    """For each idiom, the sentences with the lowest hashes. Repeats coincide, and their order does not count."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.kept: dict[str, dict[int, Entry]] = {}
        self.hits, self.counts = Counter[str](), Counter[str]()

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sample":
        sample = cls(fields["size"])
        sample.hits, sample.counts = Counter(fields["hits"]), Counter(fields["counts"])
        for key, (text, hits) in (item for own in fields["kept"].values() for item in own.items()):
            sample.add(int(key), (text, tuple(map(Hit._make, hits))))
        return sample

    def add(self, key: int, entry: Entry) -> None:
        own = self.kept.setdefault(idiom := entry[1][0].idiom, {})
        own[key] = min(entry, own.get(key, entry))
        if len(own) > 2 * self.size:
            self.kept[idiom] = self.lowest(idiom)

    def lowest(self, idiom: str) -> dict[int, Entry]:
        return dict(nsmallest(self.size, self.kept.get(idiom, {}).items()))

    def merge(self, other: "Sample") -> None:
        self.hits.update(other.hits)
        self.counts.update(other.counts)
        for own in other.kept.values():
            for key, entry in own.items():
                self.add(key, entry)

    def sentences(self) -> list[tuple[str, list[Hit]]]:
        """In random order, each with the hits of the idioms that drew it."""
        drawn: dict[int, tuple[str, list[Hit]]] = {}
        for idiom in sorted(self.kept):
            for key, (text, hits) in self.lowest(idiom).items():
                if drawn.setdefault(key, (text, []))[0] == text:
                    drawn[key][1].extend(hits)
        return [(text, sorted(hits, key=lambda hit: hit.start)) for _, (text, hits) in sorted(drawn.items())]


@dataclass(frozen=True)
class Searcher:
    matcher: IdiomMatcher
    known: KnownSentences
    rules: CorpusRules
    seed: int

    def __call__(self, passages: Sequence[str]) -> Sample:
        sample = Sample(self.rules.max_per_idiom)
        sample.counts["passages"] = len(passages)
        for line in (line for passage in passages for line in html.unescape(passage).splitlines()):
            for sentence in sentencex.segment("en", line):
                sample.counts["sentences"] += 1
                if hits := self.matcher.find(text := " ".join(sentence.split())):
                    self._take(text, hits, sample)
        return sample

    def _take(self, text: str, hits: list[Hit], sample: Sample) -> None:
        sample.counts["sentences_with_hits"] += 1
        if not self.rules.min_words <= text.count(" ") + 1 <= self.rules.max_words:
            sample.counts["too_short_or_long"] += 1
        elif MARKUP.search(text):
            sample.counts["with_markup"] += 1
        elif (plain := letters(text)) in self.known:
            sample.counts["excluded_sentences"] += 1
        else:
            sample.counts["usable_sentences"] += 1
            sample.hits.update(hit.idiom for hit in hits)
            key = xxhash.xxh3_64_intdigest(plain.encode(), self.seed)
            for idiom in {hit.idiom for hit in hits}:
                sample.add(key, (text, tuple(hit for hit in hits if hit.idiom == idiom)))
