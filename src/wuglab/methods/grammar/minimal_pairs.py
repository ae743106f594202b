"""Accuracy on minimal pairs: does the grammatical sentence get the higher score?"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wuglab.data.suites import Pair
from wuglab.errors import require
from wuglab.methods.grammar.methods import FREQUENCY, Reduction
from wuglab.methods.text import without_final_mark
from wuglab.results.record import ALL, Score, score
from wuglab.results.statistics import proportion, unweighted_mean

if TYPE_CHECKING:
    from wuglab.methods.grammar.scorer import Scorer

Prediction = dict[str, Any]


@dataclass(frozen=True)
class PairTest:
    """A suite and the ways in which it is scored. Without `methods`: the model's default, and any baseline."""

    pairs: Sequence[Pair]
    methods: Sequence[str] | None = None
    frequencies: Mapping[str, int] | None = None
    reduction: Reduction | None = None
    lowercase: bool = False
    include_punctuation: bool = True

    def __post_init__(self) -> None:
        has_counts = self.frequencies is not None
        require(has_counts or FREQUENCY not in (self.methods or ()), "The method frequency needs --frequency_file.")

    def checked_methods(self, scorer: "Scorer | None") -> list[str]:
        methods = list(self.methods or ([scorer.method] if scorer else []))
        methods += [FREQUENCY] * (self.frequencies is not None)
        return [
            scorer.checked_method(name) if scorer and name != FREQUENCY else name for name in dict.fromkeys(methods)
        ]

    def sentences(self) -> list[str]:
        """As they are scored: good and bad in turn."""
        texts = [text for pair in self.pairs for text in (pair.good, pair.bad)]
        texts = [text.lower() for text in texts] if self.lowercase else texts
        return texts if self.include_punctuation else [without_final_mark(text) or text for text in texts]

    def predict(self, scorer: "Scorer | None") -> list[Prediction]:
        texts, predictions = self.sentences(), []
        for method in self.checked_methods(scorer):
            if self.frequencies is not None and method == FREQUENCY:
                values = [float(sum(self.frequencies.get(word, 0) for word in text.split())) for text in texts]
            else:
                assert scorer is not None
                values = scorer.sequence_score(texts, method=method, reduction=self.reduction)
            scored = zip(self.pairs, values[::2], values[1::2], strict=True)
            predictions += [prediction(pair, method, good, bad) for pair, good, bad in scored]
        return predictions


def prediction(pair: Pair, method: str, good_score: float, bad_score: float) -> Prediction:
    tied = good_score == bad_score
    # A model earns nothing from a tie. The baseline is defined as flipping a coin, so it earns that flip's mean.
    correct = 0.5 if tied and method == FREQUENCY else int(good_score > bad_score)
    return {
        "set": pair.paradigm,
        "id": pair.id,
        "phenomenon": pair.phenomenon,
        "method": method,
        "good": pair.good,
        "bad": pair.bad,
        "good_score": good_score if math.isfinite(good_score) else None,
        "bad_score": bad_score if math.isfinite(bad_score) else None,
        "tally": {"correct": correct, "ties": int(tied), "total": 1},
    }


def accuracies(predictions: Sequence[Prediction], **keys: Any) -> list[Score]:
    """Rows per paradigm, per phenomenon and overall. The last two are unweighted means over paradigms."""
    tallies: defaultdict[tuple[str, str, str | None], Counter[str]] = defaultdict(Counter)
    for item in predictions:
        tallies[item["method"], item["set"], item["phenomenon"]].update(item["tally"])
    rows = []
    for level in ("paradigm", "phenomenon", "overall"):
        groups: defaultdict[tuple[str, str], defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for (method, paradigm, phenomenon), tally in tallies.items():
            if name := {"paradigm": paradigm, "phenomenon": phenomenon, "overall": ALL}[level]:
                groups[method, name][paradigm].update(tally)
        for (method, name), paradigms in groups.items():
            value, low, high = unweighted_mean([proportion(own["correct"], own["total"]) for own in paradigms.values()])
            ties, total = (sum(own[count] for own in paradigms.values()) for count in ("ties", "total"))
            details = {"method": method, "level": level, "low": low, "high": high, "ties": ties}
            rows.append(score(name, "test", "accuracy", value, total, **details, **keys))
    return rows


def tie_counts(scores: Sequence[Score]) -> dict[str, int]:
    return {f"ties_{row['method']}": row["ties"] for row in scores if row["level"] == "overall"}
