"""Which tokens are predicted, and what the model sees in their place (Huebner et al., 2021)."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from wuglab.engine.alignment import special_frame
from wuglab.engine.batches import IGNORED, Batch
from wuglab.errors import require
from wuglab.methods.mlm.randomness import hashed, uniform
from wuglab.options import option, require_at_least, require_shares

FIRST_TARGET, CHOICE, FATE, REPLACEMENT = range(4)


def number_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


@dataclass(frozen=True)
class MaskingRule:
    """Masking"""

    probabilistic_masking: bool = option(
        True, "Choose each token independently. If false, exactly --mask_pattern_size."
    )
    mlm_probability: float | str = option(
        0.15, "Chance that a token is chosen; auto is --mask_pattern_size / length.", type=number_or_auto
    )
    mask_pattern_size: int = option(2, "Tokens in a fixed-size pattern. Also caps the copies of a short input.")
    num_mask_patterns: int = option(1, "Copies of each input in an epoch, each with its own mask.")
    random_token_prob: float = option(0.1, "Share of chosen tokens that become a random token.")
    leave_unmasked_prob: float = option(0.1, "Share of chosen tokens that stay as they are.")
    leave_unmasked_prob_start: float | None = option(None, "If set, that share rises linearly from here over the run.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "mask_pattern_size", "num_mask_patterns")
        require_shares(self, "random_token_prob", "leave_unmasked_prob", "leave_unmasked_prob_start")
        require(
            self.mlm_probability == "auto" or 0 < float(self.mlm_probability) <= 1,
            f"--mlm_probability must be above 0 and at most 1, or auto, not {self.mlm_probability}.",
        )
        require(
            self.random_token_prob + self.leave_unmasked_prob <= 1,
            "--random_token_prob and --leave_unmasked_prob must add up to at most 1.",
        )
        require(
            (self.leave_unmasked_prob_start or 0) <= self.leave_unmasked_prob,
            "--leave_unmasked_prob_start must not exceed --leave_unmasked_prob.",
        )

    def copies(self, length: int) -> int:
        """A short input has fewer distinct patterns than were asked for."""
        return min(self.num_mask_patterns, math.comb(length, min(self.mask_pattern_size, length)))

    def unmasked_share(self, progress: float) -> float:
        start = self.leave_unmasked_prob if self.leave_unmasked_prob_start is None else self.leave_unmasked_prob_start
        return start + (self.leave_unmasked_prob - start) * progress


class Row(NamedTuple):
    """One copy of one input. The epoch and the copy make up the pass."""

    ids: Sequence[int] | np.ndarray
    example: int
    epoch: int
    copy: int


class Masker:
    """A collator whose masks depend on the seed, the pass and the example alone."""

    def __init__(self, rule: MaskingRule, tokenizer: PreTrainedTokenizerBase, seed: int) -> None:
        require(tokenizer.mask_token_id is not None, "The tokenizer has no mask token. Name one for a masked LM.")
        self.rule, self.seed = rule, seed
        self.frame = special_frame(tokenizer)
        self.mask_id, self.pad_id = tokenizer.mask_token_id, tokenizer.pad_token_id or 0
        special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        special.update(tokenizer.all_special_ids)
        self.ordinary_ids = np.array(sorted(set(tokenizer.get_vocab().values()) - special))

    def __call__(self, rows: list[Row], progress: float = 1.0) -> Batch:
        before, after = self.frame
        lengths = np.array([len(row.ids) for row in rows])[:, None]
        positions = np.arange(lengths.max() + self.frame.size) - len(before)  # 0 is the first real token.
        maskable = (positions >= 0) & (positions < lengths)
        present = positions < lengths + len(after)
        ids = np.full(present.shape, self.pad_id, np.int64)
        ids[:, : len(before)] = before
        ids[maskable] = np.concatenate([row.ids for row in rows])
        ids[present & (positions >= lengths)] = after * len(rows)

        row_keys = hashed(self.seed, *np.array([row[1:] for row in rows]).T)
        # [draw, row, position]. The draw of the first target is one per row, so it is read at position 0.
        draws = uniform(row_keys[:, None], np.arange(4)[:, None, None], positions)
        if self.rule.probabilistic_masking:
            first = draws[FIRST_TARGET, :, len(before), None]
            chosen = maskable & self._choose_independently(first, draws[CHOICE], positions, lengths)
        else:
            chosen = np.array([np.isin(positions, self._pattern(row)) for row in rows])

        unmasked = draws[FATE] >= 1 - self.rule.unmasked_share(progress)
        random_ids = self.ordinary_ids[(draws[REPLACEMENT] * len(self.ordinary_ids)).astype(np.int64)]
        replacements = np.where(draws[FATE] < self.rule.random_token_prob, random_ids, self.mask_id)
        return {
            "input_ids": torch.from_numpy(np.where(chosen & ~unmasked, replacements, ids)),
            "attention_mask": torch.from_numpy(present.astype(np.int64)),
            "labels": torch.from_numpy(np.where(chosen, ids, IGNORED)),
        }

    def _choose_independently(
        self, first_draws: np.ndarray, draws: np.ndarray, positions: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """As if an empty draw were redrawn: the first target then follows a truncated geometric distribution."""
        auto = self.rule.mlm_probability == "auto"
        chance = self.rule.mask_pattern_size / lengths if auto else float(self.rule.mlm_probability)
        log_miss = np.log1p(-np.minimum(chance, 1 - 1e-15))
        first = np.minimum(np.floor(np.log1p(first_draws * np.expm1(lengths * log_miss)) / log_miss), lengths - 1)
        return (positions == first) | ((positions > first) & (draws < chance))

    def _pattern(self, row: Row) -> list[int]:
        """The copy's turn in a run of distinct patterns."""
        rng = random.Random(int(hashed(self.seed, row.example, row.epoch)[0]))
        size = min(self.rule.mask_pattern_size, len(row.ids))
        seen: set[frozenset[int]] = set()
        while len(seen) <= row.copy:
            pattern = rng.sample(range(len(row.ids)), size)
            seen.add(frozenset(pattern))
        return pattern
