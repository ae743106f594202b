"""Span F1 as an `evaluate` module that needs no network."""

from typing import Any

import datasets
import evaluate

from wuglab.methods.tasks.span_scores import span_scores


class SpanF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Micro-averaged exact match of a span's type, first word and last word.",
            citation="",
            inputs_description=(
                "`predictions` and `references` are lists of tags for each sentence. `f1`, `precision` and `recall` "
                "let I-x open a span, as conlleval does. `strict` has them under IOB2 or IOBES, `types` for each type, "
                "and `tallies` the counts of each sentence. An undefined figure is None."
            ),
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(self, predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
        return span_scores(predictions, references)
