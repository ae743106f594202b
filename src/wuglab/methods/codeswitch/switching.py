"""A sentence's records: one in its own language, and one for each language drawn."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from wuglab.data.wiki.store import Entity
from wuglab.methods.codeswitch.languages import DEFAULT_LABEL, LabelRules
from wuglab.methods.codeswitch.sentences import Sentence

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "en_sentence": pa.string(),
        "cs_sentence": pa.string(),
        "language": pa.string(),
        "text": pa.string(),
        "spans": pa.list_(pa.list_(pa.int32())),
        "qids": pa.list_(pa.string()),
        "page_id": pa.int64(),
    }
)
CACHED_TITLES = 2**12

Record = tuple[Any, ...]  # In the order of SCHEMA.
Labels = dict[str, tuple[str, str]]


class Switcher:
    """`counts` has totals, and `by_language` each language's statistics."""

    def __init__(
        self, resolve: Callable[[str], Entity | None], rules: LabelRules, source: str, max_languages: int, seed: int
    ) -> None:
        self.resolve, self.rules, self.source, self.max_languages, self.seed = (
            resolve,
            rules,
            source,
            max_languages,
            seed,
        )
        self.counts: Counter[str] = Counter()
        self.by_language: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._labelled = lru_cache(CACHED_TITLES)(self._labels)

    def _labels(self, title: str) -> tuple[str | None, Labels | None]:
        if not (entity := self.resolve(title)):
            return None, None
        labels = self.rules.choose(entity.labels)
        labels.pop(self.source, None)
        return entity.qid, labels

    def records(self, number: int, sentence: Sentence) -> Iterator[tuple[str, Record]]:
        qids, labels = zip(*map(self._labelled, sentence.titles), strict=True)
        tagged, text, spans = self._written(sentence.parts, (None,) * len(qids), self.source)
        yield self.source, (number, tagged, None, self.source, text, spans, qids, sentence.page_id)
        for language in self._draw([own for own in labels if own is not None], sentence, text):
            switched, *plain = self._written(sentence.parts, labels, language)
            yield language, (number, tagged, switched, language, *plain, qids, sentence.page_id)
        self.counts["resolved_links"] += len(qids) - qids.count(None)

    def _draw(self, resolved: list[Labels], sentence: Sentence, text: str) -> list[str]:
        """Uniformly among the languages in which every resolved link has a label."""
        candidates = set(resolved[0]).intersection(*resolved[1:]) if resolved else set()
        if not candidates:
            cause = "no_link_resolved" if not resolved else "blocked_by_one_entity" if any(resolved) else "no_labels"
            self.counts[f"unswitched_{cause}"] += 1
        if len(candidates) <= self.max_languages:
            return sorted(candidates)
        # By content, so that the draw depends neither on the sentence's place nor on who reads it.
        key = xxh3_64_intdigest(f"{self.seed} {sentence.page_id} {text}".encode())
        return heapq.nsmallest(self.max_languages, candidates, lambda code: xxh3_64_intdigest(code.encode(), key))

    def _written(self, parts: list[str], labels: tuple[Labels | None, ...], language: str) -> tuple[str, str, list]:
        """With tags, without them, and the spans in the latter."""
        tagged = text = parts[0]
        spans, counts = [], self.by_language[language]
        for shown, after, own in zip(parts[1::2], parts[2::2], labels, strict=True):
            code, mention = self.source, shown
            if own:
                code, (mention, origin) = language, own[language]
                counts["switched_entities"] += 1
                if mention == shown:
                    counts["labels_equal_to_the_text"] += 1
                if origin != language:
                    counts["mul_labels" if origin == DEFAULT_LABEL else "variant_labels"] += 1
            spans.append((len(text), len(text) + len(mention)))
            tagged, text = f"{tagged}<{code}>{mention}</{code}>{after}", text + mention + after
        counts["sentences"] += 1
        counts["entities"] += len(spans)
        counts["words"] += text.count(" ") + 1
        return tagged, text, spans


def as_table(records: list[Record]) -> pa.Table:
    columns = zip(zip(*records, strict=True), SCHEMA.types, strict=True)
    return pa.Table.from_arrays([pa.array(values, kind) for values, kind in columns], schema=SCHEMA)
