"""The causal objective on the same rows as the masked one: every token is predicted from those before it."""

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from wuglab.engine.alignment import start_token
from wuglab.engine.batches import IGNORED, Batch
from wuglab.methods.mlm.masking import Row


class NextTokens:
    """A collator. A label stands at the position that predicts it, and the last one is the end token."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.start, self.pad_id = start_token(tokenizer), tokenizer.pad_token_id or 0
        self.end = IGNORED if tokenizer.eos_token_id is None else tokenizer.eos_token_id

    def __call__(self, rows: list[Row], progress: float = 1.0) -> Batch:
        lengths = np.array([len(row.ids) for row in rows])[:, None]
        positions, tokens = np.arange(lengths.max() + 1), np.concatenate([row.ids for row in rows])
        present = positions <= lengths
        ids, labels = (np.full(present.shape, filler, np.int64) for filler in (self.pad_id, IGNORED))
        ids[:, 0], ids[present & (positions > 0)] = self.start, tokens
        labels[positions < lengths], labels[positions == lengths] = tokens, self.end
        arrays = {"input_ids": ids, "attention_mask": present.astype(np.int64), "labels": labels}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
