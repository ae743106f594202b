"""A model's outputs for any number of inputs: batched by length, run once if equal, and shared among processes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase

from wuglab.engine.batches import padded
from wuglab.engine.forward import ChosenLogits
from wuglab.engine.processes import Workers
from wuglab.errors import require

CPU_BATCH_TOKENS = 4096
ACCELERATOR_BATCH_TOKENS = 16384
LOGITS_PER_BATCH_TOKEN = 2**14  # With large vocabularies the logits, not the layers, fill the memory.
NOT_A_NUMBER = "The model's output is not a number. Its weights may have diverged."

Input = tuple[int, ...]  # With special tokens.
Reads = list[tuple[int, ...]]  # Each is a position in the input, and whatever the caller wants back with it.


class BatchedModel:
    shows_progress = True

    def __init__(
        self, logits: ChosenLogits, tokenizer: PreTrainedTokenizerBase, batch_tokens: int | None, distributed: bool
    ) -> None:
        self.model, self.logits, self.batch_tokens = logits.model, logits, batch_tokens
        self.pad_id = tokenizer.pad_token_id or 0
        self.vocabulary = self.model.config.get_text_config().vocab_size
        self.workers = Workers(distributed)

    def outputs(self, inputs: Sequence[tuple[Input, Sequence[int]]], size: int) -> np.ndarray:
        """[positions, size]: the logits at each input's positions, in the order given."""
        chunk: dict[Input, Reads] = {}
        total = 0
        for ids, positions in inputs:
            if positions:
                chunk.setdefault(ids, []).extend(zip(positions, range(total, total + len(positions)), strict=True))
                total += len(positions)
        outputs = np.zeros((total, size), np.float32)
        with self._scoring(total, quiet=not self.shows_progress) as progress:
            for logits, rows, (places,) in self._run(chunk, size, progress):
                outputs[places] = logits.float().cpu()[rows].numpy()
        outputs = self.workers.merge(outputs, self.model.device)
        require(not np.isnan(outputs).any(), NOT_A_NUMBER)
        return outputs

    def require_known(self, largest_id: int) -> None:
        require(largest_id < self.vocabulary, "The tokenizer has ids that the model lacks. Use the model's own.")

    @contextmanager
    def _scoring(self, total: int | None, quiet: bool = False) -> Iterator[tqdm]:
        training, hidden = self.model.training, True if quiet or self.workers.index else None
        self.model.eval()
        try:
            with torch.no_grad(), tqdm(total=total, desc="Scoring", unit="token", disable=hidden, delay=2) as progress:
                yield progress
        finally:
            self.model.train(training)

    def _run(
        self, chunk: dict[Input, Reads], size: int, progress: tqdm
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor, list[np.ndarray]]]:
        """For each of this process's batches: its logits, each read's row in them, and the reads' other fields."""
        for inputs in self.workers.share(self._batches(chunk, size)):
            batch, width = padded(inputs, self.pad_id), len(inputs[0])
            self.require_known(int(batch["input_ids"].max()))
            reads = [(row * width + at, *rest) for row, ids in enumerate(inputs) for at, *rest in chunk[ids]]
            slots, *fields = np.array(reads).T
            distinct_slots, rows = np.unique(slots, return_inverse=True)
            chosen = torch.zeros(len(inputs), width, dtype=torch.bool)
            chosen.view(-1)[distinct_slots] = True
            yield self.logits(batch["input_ids"], batch["attention_mask"], chosen), torch.from_numpy(rows), fields
            progress.update(len(reads) * self.workers.count)

    def _batches(self, chunk: dict[Input, Reads], size: int) -> list[list[Input]]:
        on_cpu = self.model.device.type == "cpu"
        max_tokens = self.batch_tokens or (CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS)
        max_rows = max_tokens * LOGITS_PER_BATCH_TOKEN // size
        batches: list[list[Input]] = []
        width = rows = 0
        for ids in sorted(chunk, key=len, reverse=True):
            rows += len(chunk[ids]) if self.logits.fast else width
            if not batches or (len(batches[-1]) + 1) * width > max_tokens or rows > max_rows:
                batches.append([])
                width, rows = len(ids), len(chunk[ids]) if self.logits.fast else len(ids)
            batches[-1].append(ids)
        return batches
