"""How much speech a corpus holds: overall, and by speaker, source corpus and the child's age."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from wuglab.data.childes.chat import DAYS_A_YEAR
from wuglab.results.record import ALL, Score, score

LEVELS = ("overall", "age", "role", "corpus")


@dataclass
class _Totals:
    counts: Counter[str] = field(default_factory=Counter)
    types: set[str] = field(default_factory=set)


class CorpusStatistics:
    def __init__(self) -> None:
        self.groups: defaultdict[tuple[str, str, str], _Totals] = defaultdict(_Totals)

    def counting(self, split: str, transcripts: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for transcript in transcripts:
            self._add(split, transcript)
            yield transcript

    def _add(self, split: str, transcript: pa.Table) -> None:
        age, corpus = (transcript[column][0].as_py() for column in ("age_days", "corpus"))
        years = "unknown age" if age is None else f"age {int(age // DAYS_A_YEAR)}"
        texts = defaultdict(list)
        for role, text in zip(transcript["role"].to_pylist(), transcript["text"].to_pylist(), strict=True):
            texts[role].append(text)
        touched = set()
        for role, own in texts.items():
            words = " ".join(text[:-2] for text in own).split()  # Without the final marks.
            types, questions = set(words), sum(text[-1] == "?" for text in own)
            for level, name in zip(LEVELS, (ALL, years, role, corpus), strict=True):
                totals = self.groups[split, level, name]
                totals.counts.update(utterances=len(own), words=len(words), questions=questions)
                totals.types |= types
                touched.add((split, level, name))
        for key in touched:
            self.groups[key].counts["transcripts"] += 1

    def scores(self) -> list[Score]:
        rows = []
        # Transcripts come by age, so the sort leaves the ages as they are.
        for key in sorted(self.groups, key=lambda key: (key[0], LEVELS.index(key[1]), key[1] != "age" and key[2])):
            (split, level, name), totals = key, self.groups[key]
            size = totals.counts["utterances"]
            values = {
                **{count: totals.counts[count] for count in ("transcripts", "utterances", "words")},
                "word_types": len(totals.types),
                "words_per_utterance": totals.counts["words"] / size,
                "question_share": totals.counts["questions"] / size,
            }
            rows += [score(name, split, metric, value, size, level=level) for metric, value in values.items()]
        return rows
