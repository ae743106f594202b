"""Exact matches of spans in sequences of tags. seqeval (Nakayama, 2018) finds the spans."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, IOBES, Tokens

from wuglab.data.tasks.tags import checked_tag

Span = tuple[str, int, int]


@lru_cache(maxsize=2**14)
def _read_run(tags: tuple[str, ...], scheme: Any) -> tuple[list[Span], list[Span]]:
    strict = [(span.tag, span.start, span.end - 1) for span in Tokens(list(tags), scheme).entities]
    return get_entities(list(tags)), strict


def _spans(tags: Sequence[str], scheme: Any) -> tuple[set[Span], set[Span]]:
    """By the default reading and by the strict one. No span crosses an O, and the runs between them repeat a lot."""
    readings: tuple[set[Span], set[Span]] = set(), set()
    start = 0
    for outside, group in groupby(tags, "O".__eq__):
        run = tuple(group)
        for found, spans in zip(readings, () if outside else _read_run(run, scheme), strict=False):
            found.update((kind, start + first, start + last) for kind, first, last in spans)
        start += len(run)
    return readings


def _standard(sentences: list[list[str]], side: str) -> list[list[str]]:
    spelled = {tag: checked_tag(tag, side) for tag in {tag for tags in sentences for tag in tags}}
    return [[spelled[tag] for tag in tags] for tags in sentences]


def _scheme(sentences: Sequence[Sequence[str]]) -> Any:
    return IOBES if any(tag[0] in "ES" for tag in {tag for tags in sentences for tag in tags}) else IOB2


def _figures(matched: int, predicted: int, gold: int) -> dict[str, Any]:
    return {
        "f1": 2 * matched / (predicted + gold) if predicted + gold else None,
        "precision": matched / predicted if predicted else None,
        "recall": matched / gold if gold else None,
        "gold": gold,
        "predicted": predicted,
    }


def span_scores(predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
    """`SpanF1` describes the keys."""
    predictions, references = _standard(predictions, "predictions"), _standard(references, "references")
    schemes = _scheme(predictions), _scheme(references)
    by_type: tuple[Counter[str], ...] = Counter(), Counter(), Counter()
    strict, tallies = [0, 0, 0], []
    for number, sides in enumerate(zip(predictions, references, strict=True)):
        if len(sides[0]) != len(sides[1]):
            raise ValueError(f"Sentence {number} has {len(sides[0])} predicted tags and {len(sides[1])} gold ones.")
        (predicted, strictly_predicted), (gold, strictly_gold) = map(_spans, sides, schemes)
        for counts, spans in zip(by_type, (predicted & gold, predicted, gold), strict=True):
            counts.update(kind for kind, _, _ in spans)
        for index, spans in enumerate((strictly_predicted & strictly_gold, strictly_predicted, strictly_gold)):
            strict[index] += len(spans)
        tallies.append({"matched": len(predicted & gold), "predicted": len(predicted), "gold": len(gold)})
    kinds = sorted({*by_type[1], *by_type[2]})
    return _figures(*(counts.total() for counts in by_type)) | {
        "strict": _figures(*strict),
        "types": {kind: _figures(*(counts[kind] for counts in by_type)) for kind in kinds},
        "tallies": tallies,
    }
