"""Vectors that know no syntax, for a probe to be held against. Each follows from a seed alone."""

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel


@torch.no_grad()
def redraw_layers(model: PreTrainedModel, seed: int, variance_as_spread: bool) -> None:
    """Each tensor outside the embeddings gets normal values with its own mean and spread.

    Chi et al. passed the variance as the spread, which makes the weights much too small.
    """
    rng, embeddings = np.random.default_rng(seed), getattr(model, "embeddings", None) or model.get_input_embeddings()
    kept = set(embeddings.parameters()) | {own.weight for own in model.modules() if isinstance(own, nn.Embedding)}
    for weight in (weight for weight in model.parameters() if weight not in kept):
        mean, spread = float(weight.double().mean()), float(weight.double().std(correction=0))
        draws = torch.from_numpy(rng.standard_normal(weight.shape, np.float32))
        weight.copy_(draws * spread ** (2 if variance_as_spread else 1) + mean)


def decayed(vectors: np.ndarray) -> np.ndarray:
    """A mean of the sentence in which a word's weight halves with each step away."""
    places = np.arange(len(vectors))
    weights = 2.0 ** -np.minimum(np.abs(places[:, None] - places), 60)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32) @ vectors


def random_lstm(width: int, seed: int) -> nn.LSTM:
    lstm, rng = nn.LSTM(width, width // 2, bidirectional=True, batch_first=True), np.random.default_rng(seed)
    for weight in lstm.requires_grad_(False).parameters():
        weight.copy_(torch.from_numpy(rng.uniform(-1, 1, weight.shape) / (width // 2) ** 0.5))  # PyTorch's own range.
    return lstm
