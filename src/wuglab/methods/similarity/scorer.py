"""Any metrics on any pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from wuglab.data.loose_tables import number_in
from wuglab.data.sentence_pairs import Pair
from wuglab.errors import InputError, require, require_extra
from wuglab.methods.similarity import other_metrics
from wuglab.methods.similarity.other_metrics import Function, Values
from wuglab.methods.similarity.settings import ON_AN_ENCODER, WITHOUT_ARGUMENT, MetricName, MetricOptions, metric_names

if TYPE_CHECKING:
    from wuglab.engine.loading import Checkpoint
    from wuglab.methods.similarity.passes import SharedPass

EXTRA = ("apted", "gensim", "nltk", "ot", "sacrebleu", "sacremoses", "sentence_transformers", "spacy")


class MetricScorer:
    """`MetricScorer(["bertscore", "chrf"]).score(candidates, references)`. `options` are MetricOptions.

    Models load when they are first needed. Without `keep_models`, each is let go when it has scored.
    """

    def __init__(
        self,
        metrics: str | Sequence[str],
        model_name_or_path: str | None = None,
        *,
        device: Any = None,
        model_revision: str | None = None,
        trust_remote_code: bool = False,
        fast_path: bool = True,
        batch_tokens: int | None = None,
        distributed: bool = False,
        keep_models: bool = True,
        **options: Any,
    ) -> None:
        require_extra("metrics", *EXTRA)
        self.names = metric_names([metrics] if isinstance(metrics, str) else metrics, model_name_or_path)
        self.options, self.device, self.keep_models = MetricOptions(**options), device, keep_models
        self.revisions, self.trust_remote_code = {model_name_or_path: model_revision}, trust_remote_code
        self.engine: dict[str, Any] = {"fast_path": fast_path, "batch_tokens": batch_tokens, "distributed": distributed}
        self.counts, self.about = Counter[str](), {own.name: own._asdict() for own in self.names}
        self._passes: dict[str, SharedPass] = {}
        self._functions: dict[str, Function] = {}

    def score(
        self,
        candidates: Sequence[str],
        references: Sequence[str] | None = None,
        sources: Sequence[str] | None = None,
        *,
        source_language: str | None = None,
        target_language: str = "en",
    ) -> dict[str, Values]:
        """By metric, a score for each candidate. One that is undefined is None."""
        given = [own for own in (candidates, references, sources) if own is not None]
        require(not any(isinstance(own, str) for own in given), "Give lists of texts, and not single strings.")
        require(all(isinstance(text, str) for own in given for text in own), "Each text must be one string.")
        require(len(set(map(len, given))) == 1, "Give as many references and sources as candidates.")
        sides = (
            [None] * len(candidates) if own is None else [text.strip() for text in own] for own in (references, sources)
        )
        rows = zip(candidates, *sides, strict=True)
        return self.score_pairs([Pair(a.strip(), b, c, None, source_language, target_language) for a, b, c in rows])

    def score_pairs(self, pairs: Sequence[Pair]) -> dict[str, Values]:
        if not pairs:
            return {own.name: [] for own in self.names}
        others = {own.name: self.others(pairs, own.kind) for own in self.names}
        found = {
            own.name: self._alone(own, pairs, others[own.name]) for own in self.names if own.kind not in ON_AN_ENCODER
        }
        moved = [own.name for own in self.names if own.kind == "xmoverscore" and self.options.lm_weight]
        terms = self._fluency(pairs) if moved else []
        for model in dict.fromkeys(own.argument for own in self.names if own.kind in ON_AN_ENCODER):
            shared = self.shared_pass(model)
            found |= shared.scores(pairs, others)
            self.counts.update(shared.counts)
            shared.counts.clear()
            if not self.keep_models:
                del self._passes[model], shared
        for name in moved:
            both = zip(found[name], terms, strict=True)
            found[name] = [None if a is None or b is None else a + self.options.lm_weight * b for a, b in both]
        return {own.name: found[own.name] for own in self.names}

    def uses_source(self, pairs: Sequence[Pair]) -> bool:
        return self.options.against == "source" or (not self.options.against and pairs[0].reference is None)

    def others(self, pairs: Sequence[Pair], kind: str = "") -> list[str]:
        role = "source" if kind == "xmoverscore" or self.uses_source(pairs) else "reference"
        texts = [getattr(pair, role) for pair in pairs]
        require(None not in texts, f"{kind or 'A factor'} needs the {role}. Add a column {role}, or leave it out.")
        return texts

    def shared_pass(self, model: str) -> "SharedPass":
        from wuglab.methods.similarity.passes import SharedPass  # Torch loads only for a metric that needs it.

        if model not in self._passes:
            names = [own for own in self.names if own.argument == model and own.kind in ON_AN_ENCODER]
            shared = SharedPass(self.checkpoint(model), names, self.options, self.own_device(), **self.engine)
            for name, metric in shared.metrics.items():
                self.about[name]["layers"] = list(metric.layers)
            self._passes[model] = shared
        return self._passes[model]

    def checkpoint(self, name: str) -> "Checkpoint":
        from wuglab.engine.loading import Checkpoint

        return Checkpoint(name, self.revisions.get(name), self.trust_remote_code)

    def own_device(self) -> Any:
        from wuglab.engine.loading import default_device

        device = self.device() if callable(self.device) else self.device
        return device or default_device()

    def _fluency(self, pairs: Sequence[Pair]) -> Values:
        from wuglab.methods.similarity.passes import fluency

        return fluency(
            pairs, self.options, device=self.own_device(), trust_remote_code=self.trust_remote_code, **self.engine
        )

    def _alone(self, own: MetricName, pairs: Sequence[Pair], others: list[str]) -> Values:
        if own.kind in WITHOUT_ARGUMENT:
            return other_metrics.surface_scores(own.kind, pairs, others)
        if own.kind == "column":
            present = own.argument.casefold() in map(str.casefold, pairs[0].row.cells)
            require(present, f"{pairs[0].row.place}: has no column {own.argument!r}. Check the name.")
            return [number_in(pair.row, own.argument) for pair in pairs]
        if own.name not in self._functions:
            self._functions[own.name] = self._function(own)
        values = self._functions[own.name]([pair.candidate for pair in pairs], others)
        try:
            numbers = [math.nan if value is None else float(value) for _, value in zip(pairs, values, strict=True)]
        except (TypeError, ValueError) as error:
            raise InputError(f"{own.name}: must give one number or None for each of the {len(pairs)} pairs.") from error
        return [value if math.isfinite(value) else None for value in numbers]

    def _function(self, own: MetricName) -> Function:
        if own.kind == "regressor":
            return other_metrics.regressor_function(self.checkpoint(own.argument), self.own_device())
        return (other_metrics.python_function if own.kind == "python" else other_metrics.evaluate_function)(
            own.argument
        )
