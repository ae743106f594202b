"""wuglab's metrics as a module of `evaluate`: `evaluate.load(wuglab.EVALUATE_MODULE, "bertscore")`."""

from typing import Any

import datasets
import evaluate

from wuglab.methods.similarity.scorer import MetricScorer


class SimilarityMetric(evaluate.Metric):
    """The config's name is the metric."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="A metric of text similarity from wuglab.",
            citation="",
            inputs_description="For xmoverscore the `references` are the sources. Other arguments go to MetricScorer.",
            features=datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string"))),
        )

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        if getattr(self, "_options", None) != options:
            name = "bertscore" if self.config_name == "default" else self.config_name
            self._scorer, self._options = MetricScorer(name, **options), options
        (scores,) = self._scorer.score(list(predictions), list(references), list(references)).values()
        defined = [value for value in scores if value is not None]
        return {"scores": scores, "mean": sum(defined) / len(defined) if defined else None}
