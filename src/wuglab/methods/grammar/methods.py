"""The names of the scoring methods, apart from the code that needs torch."""

from typing import Literal

ModelMethod = Literal["holistic", "pll", "pll_word_l2r", "causal"]
Reduction = Literal["sum", "mean"]

MASKED_METHODS = ("holistic", "pll", "pll_word_l2r")
FREQUENCY = "frequency"
METHODS = (*MASKED_METHODS, "causal", FREQUENCY)
