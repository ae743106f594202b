"""Metrics that match tokens: BERTScore (Zhang et al., 2020), MoverScore and XMoverScore (Zhao et al., 2019, 2020)."""

import math
import string
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from wuglab.engine.alignment import token_ids
from wuglab.engine.states import TokenStates
from wuglab.errors import require
from wuglab.methods.similarity.remapping import load_map
from wuglab.methods.similarity.settings import MetricOptions

# The layers that BERTScore's authors chose, by a model's type and depth, where that is not three quarters of it.
USUAL_LAYERS = {
    ("roberta", 24): 17,
    ("roberta", 12): 10,
    ("roberta", 6): 5,
    ("distilbert", 6): 5,
    ("xlm-roberta", 24): 17,
}
CANDIDATE, OTHER = range(2)

Ids = tuple[int, ...]  # Without special tokens.
Weighted = tuple[np.ndarray, np.ndarray]  # Unit vectors, and their weights.


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class EncoderMetric:
    """Says what it wants from its encoder's pass, sums up each text's states, and compares two summaries."""

    of_an_empty_text: float | None = None
    max_tokens: int | None = None  # Without special tokens. A longer text is cut, where a metric is defined so.

    def __init__(self, encoder: TokenStates, options: MetricOptions) -> None:
        self.encoder, self.options, self.tokenizer = encoder, options, encoder.tokenizer
        self.depth = encoder.model.config.num_hidden_layers
        self.layers: Sequence[int] = [self.depth]

    def ids(self, texts: Sequence[str], side: int, languages: Sequence[str | None]) -> list[Ids]:
        return list(map(tuple, token_ids(self.tokenizer, texts)))

    def prepare(self, sides: Sequence[Sequence[Ids]]) -> None:
        """Sees all texts first."""

    def summary(self, ids: Ids, states: np.ndarray, side: int) -> Any:
        """`states` is [tokens, layers, hidden], with the special tokens."""
        raise NotImplementedError

    def compare(self, candidate: Any, other: Any) -> float | None:
        return float(unit(candidate) @ unit(other))


class _Weighing(EncoderMetric):
    def prepare(self, sides: Sequence[Sequence[Ids]]) -> None:
        self.size = len(sides[OTHER])
        self.documents = (
            [Counter(piece for ids in own for piece in set(ids)) for own in sides] if self.options.idf else []
        )

    def weights(self, ids: Ids, side: int, of_special: float) -> np.ndarray:
        own = [math.log((self.size + 1) / (self.documents[side][piece] + 1)) if self.documents else 1 for piece in ids]
        before, after = ([0 if self.documents else of_special] * len(part) for part in self.encoder.frame)
        return np.array([*before, *own, *after], float)

    def masses(self, weights: np.ndarray) -> np.ndarray:
        require(weights.sum() > 0, "With --idf a text has no weight, as its tokens are in every text. Leave it out.")
        return weights / weights.sum()


class BertScore(_Weighing):
    def __init__(self, encoder: TokenStates, options: MetricOptions) -> None:
        super().__init__(encoder, options)
        usual = USUAL_LAYERS.get((encoder.model.config.model_type, self.depth), max(1, 3 * self.depth // 4))
        self.layers = [usual if options.bertscore_layer is None else options.bertscore_layer]
        require(self.layers[0] <= self.depth, f"--bertscore_layer: the model has {self.depth} layers. Lower it.")
        self.of_an_empty_text = 0.0 - options.bertscore_baseline / (1 - options.bertscore_baseline)
        self.space = " " * ("ByteLevel" in repr(self.tokenizer.backend_tokenizer.pre_tokenizer))

    def ids(self, texts: Sequence[str], side: int, languages: Sequence[str | None]) -> list[Ids]:
        return super().ids([text and self.space + text for text in texts], side, languages)

    def summary(self, ids: Ids, states: np.ndarray, side: int) -> Weighted:
        return unit(states[:, 0]), self.masses(self.weights(ids, OTHER, of_special=0))

    def compare(self, candidate: Weighted, other: Weighted) -> float:
        cosines, baseline = candidate[0] @ other[0].T, self.options.bertscore_baseline
        precision, recall = cosines.max(1) @ candidate[1], cosines.max(0) @ other[1]
        parts = {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall or 1)}
        return float((parts[self.options.bertscore_part] - baseline) / (1 - baseline))


class MoverScore(_Weighing):
    def summary(self, ids: Ids, states: np.ndarray, side: int) -> Weighted:
        tokens = self.tokenizer.convert_ids_to_tokens([*self.encoder.frame.before, *ids, *self.encoder.frame.after])
        kept = [not (own.startswith("##") or (len(own) == 1 and own in string.punctuation)) for own in tokens]
        vectors, weights = self.mapped(states[kept, 0], side), self.weights(ids, side, of_special=1)[kept]
        size = min(self.options.ngram, len(vectors))
        vectors, weights = (
            np.lib.stride_tricks.sliding_window_view(own, size, 0).mean(-1) for own in (vectors, weights)
        )
        return unit(vectors.astype(float)), self.masses(weights)

    def mapped(self, vectors: np.ndarray, side: int) -> np.ndarray:
        return vectors

    def compare(self, candidate: Weighted, other: Weighted) -> float:
        from ot import emd2

        squared = np.maximum(2 - 2 * candidate[0] @ other[0].T, 0)
        return self.from_costs(lambda costs: emd2(candidate[1], other[1], costs, numItermax=10**8), squared)

    def from_costs(self, distance: Any, squared: np.ndarray) -> float:
        moved = float(distance(np.sqrt(squared)))
        return 1 / (1 + moved) if self.options.moverscore_form == "inverse" else 1 - moved


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)


class XMoverScore(MoverScore):
    """Without its LM term. The other text is the source."""

    def __init__(self, encoder: TokenStates, options: MetricOptions) -> None:
        super().__init__(encoder, options)
        self.matrix = load_map(options.map_file, options.remapping, encoder.model) if options.map_file else None

    def ids(self, texts: Sequence[str], side: int, languages: Sequence[str | None]) -> list[Ids]:
        return super().ids(detokenised(texts, languages), side, languages)

    def prepare(self, sides: Sequence[Sequence[Ids]]) -> None:
        self.documents = []

    def mapped(self, vectors: np.ndarray, side: int) -> np.ndarray:
        return vectors @ self.matrix if side == OTHER and self.matrix is not None else vectors

    def from_costs(self, distance: Any, squared: np.ndarray) -> float:
        return 1 - float(distance(squared))


def detokenised(texts: Sequence[str], languages: Sequence[str | None]) -> list[str]:
    return [_detokenizer(code or "en").detokenize(text.split()) for text, code in zip(texts, languages, strict=True)]
