"""Masked language modelling: tokenizers, inputs, their order, masks and perplexity."""
