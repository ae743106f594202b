"""What is predicted, and what the model sees in its place (Huebner et al., 2021; Whitehouse et al., 2022)."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from wuglab.engine.alignment import special_frame
from wuglab.engine.batches import IGNORED, Batch
from wuglab.errors import require
from wuglab.methods.mlm.randomness import hashed, uniform
from wuglab.methods.mlm.span_ids import ID, INSIDE, span_starts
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
    at_least_one_target: bool = option(True, "Redraw an input in which nothing was chosen. Not done with spans.")
    span_unit: Literal["whole", "subword"] | None = option(
        None,
        "What is chosen inside spans, such as entities. The options above then hold outside them. Unset: no spans.",
    )
    span_probability: float = option(1.0, "Chance that such a unit is chosen. One that is not stays untouched.")
    span_random_prob: float = option(0.0, "Share of chosen units that become random tokens.")
    span_unmasked_prob: float = option(0.2, "Share of chosen units that stay as they are, and are predicted.")
    span_skipped_prob: float = option(0.0, "Share of chosen units that stay as they are, and are not predicted.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "mask_pattern_size", "num_mask_patterns")
        require_shares(self, "random_token_prob", "leave_unmasked_prob", "leave_unmasked_prob_start")
        require_shares(self, "span_probability", "span_random_prob", "span_unmasked_prob", "span_skipped_prob")
        spans_alone = (
            self.span_unit and self.span_probability and self.span_skipped_prob < 1 and self.mlm_probability == 0
        )
        require(
            spans_alone or self.mlm_probability == "auto" or 0 < float(self.mlm_probability) <= 1,
            f"--mlm_probability must be above 0 and at most 1, or auto, not {self.mlm_probability}.",
        )
        require(self.probabilistic_masking or not self.span_unit, "--span_unit needs --probabilistic_masking true.")
        require(
            self.span_random_prob + self.span_unmasked_prob + self.span_skipped_prob <= 1 + 1e-9,
            "--span_random_prob, --span_unmasked_prob and --span_skipped_prob must add up to at most 1.",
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
    """A collator whose masks depend on the seed, the pass and the example alone.

    With `tagged`, each row opens with a language tag, which is never chosen.
    """

    def __init__(self, rule: MaskingRule, tokenizer: PreTrainedTokenizerBase, seed: int, tagged: bool = False) -> None:
        require(tokenizer.mask_token_id is not None, "The tokenizer has no mask token. Name one for a masked LM.")
        self.rule, self.seed, self.tags = rule, seed, int(tagged)
        self.frame = special_frame(tokenizer)
        self.mask_id, self.pad_id = tokenizer.mask_token_id, tokenizer.pad_token_id or 0
        special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        special.update(tokenizer.all_special_ids)
        self.ordinary_ids = np.array(sorted(set(tokenizer.get_vocab().values()) - special))

    def __call__(self, rows: list[Row], progress: float = 1.0) -> Batch:
        before, after = self.frame
        rule, lengths, lead = (
            self.rule,
            np.array([len(row.ids) - self.tags for row in rows])[:, None],
            len(before) + self.tags,
        )
        positions = np.arange(lead + lengths.max() + len(after)) - lead  # 0 is the first real token.
        maskable = (positions >= 0) & (positions < lengths)
        present = positions < lengths + len(after)
        flagged = np.full(present.shape, self.pad_id, np.int64)
        flagged[:, : len(before)] = before
        flagged[(positions >= -self.tags) & (positions < lengths)] = np.concatenate([row.ids for row in rows])
        flagged[present & (positions >= lengths)] = after * len(rows)
        ids = flagged & ID

        row_keys = hashed(self.seed, *np.array([row[1:] for row in rows]).T)
        # [draw, row, position]. The draw of the first target is one per row, so it is read at position 0.
        draws = uniform(row_keys[:, None], np.arange(4)[:, None, None], positions)
        chance = rule.mask_pattern_size / lengths if rule.mlm_probability == "auto" else float(rule.mlm_probability)
        if not rule.probabilistic_masking:
            chosen = np.array([np.isin(positions, self._pattern(row)) for row in rows])
        elif rule.at_least_one_target and not rule.span_unit:
            chosen = maskable & _at_least_one(
                draws[FIRST_TARGET, :, lead, None], draws[CHOICE], chance, positions, lengths
            )
        else:
            chosen = maskable & (draws[CHOICE] < chance)
        fates = [chosen, draws[FATE] < rule.random_token_prob, draws[FATE] >= 1 - rule.unmasked_share(progress)]
        if rule.span_unit:
            fates = list(np.where(flagged & INSIDE, self._span_fates(flagged, draws), fates))

        chosen, randomised, unmasked = fates
        random_ids = self.ordinary_ids[(draws[REPLACEMENT] * len(self.ordinary_ids)).astype(np.int64)]
        replacements = np.where(randomised, random_ids, self.mask_id)
        return {
            "input_ids": torch.from_numpy(np.where(chosen & ~unmasked, replacements, ids)),
            "attention_mask": torch.from_numpy(present.astype(np.int64)),
            "labels": torch.from_numpy(np.where(chosen, ids, IGNORED)),
        }

    def _span_fates(self, flagged: np.ndarray, draws: np.ndarray) -> list[np.ndarray]:
        """Whether each position is predicted, made random, and left as it is."""
        rule, choice, fate = self.rule, draws[CHOICE], draws[FATE]
        if rule.span_unit == "whole":
            choice, fate = (np.take_along_axis(own, span_starts(flagged), axis=1) for own in (choice, fate))
        predicted = (choice < rule.span_probability) & (fate < 1 - rule.span_skipped_prob)
        return [predicted, fate < rule.span_random_prob, fate >= 1 - rule.span_skipped_prob - rule.span_unmasked_prob]

    def _pattern(self, row: Row) -> list[int]:
        """The copy's turn in a run of distinct patterns."""
        rng = random.Random(int(hashed(self.seed, row.example, row.epoch)[0]))
        length = len(row.ids) - self.tags
        size = min(self.rule.mask_pattern_size, length)
        seen: set[frozenset[int]] = set()
        while len(seen) < min(row.copy + 1, math.comb(length, size)):
            pattern = rng.sample(range(length), size)
            seen.add(frozenset(pattern))
        return pattern


def _at_least_one(
    first_draws: np.ndarray, draws: np.ndarray, chance: np.ndarray | float, positions: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """As if an empty draw were redrawn: the first target then follows a truncated geometric distribution."""
    log_miss = np.log1p(-np.minimum(chance, 1 - 1e-15))
    first = np.minimum(np.floor(np.log1p(first_draws * np.expm1(lengths * log_miss)) / log_miss), lengths - 1)
    return (positions == first) | ((positions > first) & (draws < chance))
