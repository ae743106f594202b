"""A tagger's predictions held against the whole gold: span F1, intent accuracy and exact match."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from wuglab.data.tasks.tags import OUTSIDE, Tagged, standard_tag
from wuglab.errors import did_you_mean, require
from wuglab.methods.tasks.span_scores import span_scores
from wuglab.methods.tasks.tagger import Tagger
from wuglab.methods.tasks.task import Evaluation, Measure
from wuglab.methods.tasks.transfer import majority_baseline, share

logger = logging.getLogger(__name__)

JOINT_METRIC = "f1_and_intent"


def read_label_map(entries: Sequence[str] | None) -> dict[str, str]:
    renamed = {}
    for entry in entries or ():
        old, equals, new = entry.partition("=")
        is_type = new.upper() == OUTSIDE or not standard_tag(new)
        require(
            old and equals and new and is_type,
            f"--label_map {entry}: write OLD=NEW with types, such as MISC=O or GPE=LOC.",
        )
        require(old.casefold() not in renamed, f"--label_map names {old} twice. Keep one.")
        renamed[old.casefold()] = new
    return renamed


def _types(tags: Iterable[str]) -> set[str]:
    return {tag[2:] for tag in set(tags) if tag != OUTSIDE}


def check_types(tagger: Tagger, sets: Iterable[Sequence[Tagged]], label_map: Mapping[str, str]) -> None:
    """Refuse a map that names an unknown type, and say which types only one side has."""
    gold, own = _types(tag for data in sets for row in data for tag in row.tags or ()), _types(tagger.labels)
    known = {kind.casefold(): kind for kind in gold | own}
    for old in label_map if gold else ():
        hint = did_you_mean(old.upper(), known.values()) or " Name types without B- or I-."
        require(old in known, f"--label_map: neither the model nor the test data has the type {old.upper()}.{hint}")
    gold, own = ({label_map.get(kind.casefold(), kind).casefold() for kind in side} - {"o"} for side in (gold, own))
    for kinds, lacker in ((gold - own, "model"), (own - gold if gold else set(), "test data")):
        if kinds:
            names = ", ".join(known.get(kind, kind) for kind in sorted(kinds)[:8]) + ", ..." * (len(kinds) > 8)
            logger.warning(
                "The %s has no %s. Such spans count as errors, unless --label_map renames them.", lacker, names
            )


class TagScorer:
    """`label_map` renames types in gold and predictions alike. Names that differ in letter case alone are one."""

    def __init__(self, tagger: Tagger, label_map: Mapping[str, str] | None = None) -> None:
        self.tagger, self.label_map = tagger, label_map or {}
        self._spelling = {kind.casefold(): kind for kind in _types(tagger.labels)}
        self._intents = {intent.casefold(): intent for intent in tagger.intents}
        self._renamed = cache(self._rename)
        self._types = _types(map(self._renamed, tagger.labels))
        # The first chooses the checkpoint.
        self.metrics = [JOINT_METRIC, "f1", "intent_accuracy", "exact_match"] if tagger.intents else ["f1"]

    def _rename(self, tag: str) -> str:
        kind = self.label_map.get(tag[2:].casefold(), tag[2:])
        return OUTSIDE if kind.upper() in ("", OUTSIDE) else tag[:2] + self._spelling.setdefault(kind.casefold(), kind)

    def __call__(self, data: Sequence[Tagged]) -> Evaluation:
        result = Evaluation()
        taggings = self.tagger.predict([sentence.tokens for sentence in data], result.counts)
        for sentence, tagging in zip(data, taggings, strict=True):
            gold = None if sentence.tags is None else list(map(self._renamed, sentence.tags))
            predicted = list(map(self._renamed, tagging.tags))
            item: dict[str, Any] = {"tokens": sentence.tokens, "gold": gold, "predicted": predicted}
            if tagging.intent:
                intent = sentence.intent and self._intents.get(sentence.intent.casefold(), sentence.intent)
                item |= {"gold_intent": intent, "predicted_intent": tagging.intent}
            result.predictions.append(item | {"tally": {}})
        self._score_spans(result)
        self._score_intents(result)
        return result

    def _score_spans(self, result: Evaluation) -> None:
        if not (items := [item for item in result.predictions if item["gold"] is not None]):
            return
        figures = span_scores([item["predicted"] for item in items], [item["gold"] for item in items])
        for item, tally in zip(items, figures["tallies"], strict=True):
            item["tally"] |= tally
        result.measures += [Measure(name, figures[name], len(items)) for name in ("f1", "precision", "recall")]
        result.measures.append(Measure("strict_f1", figures["strict"]["f1"], len(items)))
        result.counts["gold_spans"] = figures["gold"]
        for kind, own in figures["types"].items():
            result.measures.append(Measure("type_f1", own["f1"], own["gold"], {"type": kind}))
            result.counts["gold_spans_of_unseen_types"] += own["gold"] * (kind not in self._types)

    def _score_intents(self, result: Evaluation) -> None:
        if not (items := [item for item in result.predictions if item.get("gold_intent")]):
            return
        for item in items:
            tally, correct = item["tally"], item["gold_intent"] == item["predicted_intent"]
            tally |= {"correct_intents": int(correct), "intents": 1}
            if item["gold"] is not None:
                tally |= {
                    "exact": int(correct and tally["matched"] == tally["gold"] == tally["predicted"]),
                    "frames": 1,
                }
        intents = [item["gold_intent"] for item in items]
        result.counts["unseen_gold_intents"] = sum(intent.casefold() not in self._intents for intent in intents)
        accuracy = share("intent_accuracy", [item["tally"]["correct_intents"] for item in items])
        exact = share("exact_match", [item["tally"]["exact"] for item in items if "exact" in item["tally"]])
        f1 = next((own.value for own in result.measures if own.metric == "f1"), None)
        both = Measure(JOINT_METRIC, None if f1 is None else (f1 + (accuracy.value or 0)) / 2, len(items))
        result.measures += [accuracy, exact, both, majority_baseline(intents)]
