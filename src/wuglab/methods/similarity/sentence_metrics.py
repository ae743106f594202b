"""Metrics that compare one vector for each sentence."""

from typing import Any

import numpy as np
import torch

from wuglab.engine.states import TokenStates
from wuglab.errors import require
from wuglab.methods.similarity.settings import MetricOptions
from wuglab.methods.similarity.token_metrics import EncoderMetric, Ids, unit

FIRST_WK_LAYER, WK_REACH = 4, 2


class MeanOfStates(EncoderMetric):
    """What the study ran under the name SBERT-WK."""

    def summary(self, ids: Ids, states: np.ndarray, side: int) -> np.ndarray:
        return states[:, 0].mean(0)


class SentenceEmbedding(EncoderMetric):
    """Our pass stands in for the first module of a sentence-transformers model, and its other modules follow."""

    def __init__(self, encoder: TokenStates, options: MetricOptions, modules: list[Any], max_length: int) -> None:
        super().__init__(encoder, options)
        self.modules, self.max_tokens = modules, max_length - encoder.frame.size

    @torch.inference_mode()
    def summary(self, ids: Ids, states: np.ndarray, side: int) -> np.ndarray:
        tokens = torch.from_numpy(states[None, :, 0]).to(self.encoder.model.device)
        features = {"token_embeddings": tokens, "attention_mask": tokens.new_ones(tokens.shape[:2], dtype=torch.long)}
        for module in self.modules:
            features = module(features)
        return features["sentence_embedding"][0].float().cpu().numpy()


class SbertWk(EncoderMetric):
    """Wang and Kuo (2020), as their paper defines it: their code loses one neighbour of the second layer."""

    def __init__(self, encoder: TokenStates, options: MetricOptions) -> None:
        super().__init__(encoder, options)
        require(self.depth > 1, "SBERT-WK needs a model of two layers or more.")
        self.layers = range(min(FIRST_WK_LAYER, self.depth // 3), self.depth + 1)

    def summary(self, ids: Ids, states: np.ndarray, side: int) -> np.ndarray:
        """All that is needed of a token's vectors is their Gram matrix, which takes the place of the QR step."""
        vectors = states[: len(states) - len(self.encoder.frame.after)].astype(float)
        gram, depth = vectors @ vectors.transpose(0, 2, 1), len(self.layers)
        lengths = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
        novelty, inverse_alignment = np.empty((2, *lengths.shape))
        for layer in range(depth):
            near = [own for own in range(depth) if 0 < abs(own - layer) <= WK_REACH]
            products = gram[:, near, layer]  # The same for the vector and for its projection.
            projected = (np.linalg.solve(gram[:, near][:, :, near], products[..., None])[..., 0] * products).sum(1)
            novelty[:, layer] = np.sqrt(np.maximum(1 - projected / gram[:, layer, layer], 0))
            alignment = (products / lengths[:, near]).mean(1) / np.sqrt(projected)
            inverse_alignment[:, layer] = 1 / ((len(near) + 1) * alignment)
        blend = sum(own / own.sum(1, keepdims=True) for own in (novelty, inverse_alignment)) / 2
        change = (unit(vectors[:, 1:]) * unit(vectors[:, :-1])).sum(2).var(1)
        return np.einsum("t,tl,tlh->h", change / change.sum(), blend, vectors)
