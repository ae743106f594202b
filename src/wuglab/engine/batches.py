"""Training batches whose content does not depend on the number of processes or of accumulation steps."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from transformers import TrainingArguments

from wuglab.errors import require

IGNORED = -100

T = TypeVar("T")
Batch = dict[str, Tensor]


def total_batch_size(args: TrainingArguments) -> int:
    return args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size


class StepBatches(Generic[T]):
    """Cuts each epoch's rows into optimiser steps, and collates this process's part of each.

    `rows(epoch)` gives the same rows in every process. `num_rows` is None for a stream, whose epochs Trainer sees as
    one. `collate` gets rows and the share of training that has passed. Accelerate's own sharding would fill an epoch's
    last step with repeats; here a part without rows has no labels instead.
    """

    def __init__(
        self,
        rows: Callable[[int], Iterator[T]],
        num_rows: int | None,
        collate: Callable[[list[T], float], Batch],
        args: TrainingArguments,
    ) -> None:
        self.rows, self.collate, self.args = rows, collate, args
        self.size = total_batch_size(args)
        self.streamed = num_rows is None
        if num_rows is None:
            self.epoch_steps = args.max_steps
        else:
            self.epoch_steps = num_rows // self.size if args.dataloader_drop_last else math.ceil(num_rows / self.size)
        require(self.epoch_steps > 0, "The data does not fill one batch. Leave out --dataloader_drop_last.")
        self.max_steps = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * self.epoch_steps)
        self.epoch = self.skipped_steps = 0

    def __len__(self) -> int:
        return self.epoch_steps * self.args.gradient_accumulation_steps

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def skip(self, batches: int) -> None:
        """Start the next iteration part-way."""
        self.skipped_steps = batches // self.args.gradient_accumulation_steps

    def __iter__(self) -> Iterator[Batch]:
        skipped, self.skipped_steps = self.skipped_steps, 0
        part_size, world_size = self.args.per_device_train_batch_size, self.args.world_size
        for step, rows in islice(enumerate(self._steps()), skipped, self.epoch_steps):
            progress = (self.epoch * self.epoch_steps + step) / max(1, self.max_steps - 1)
            for start in range(self.args.process_index * part_size, self.size, world_size * part_size):
                batch = self.collate(rows[start : start + part_size] or rows[:1], progress)
                for name in batch if start >= len(rows) else ():
                    if name.endswith("labels"):
                        batch[name].fill_(IGNORED)
                yield batch

    def _steps(self) -> Iterator[list[T]]:
        for epoch in count() if self.streamed else [self.epoch]:
            rows, steps = self.rows(epoch), 0
            while (step := list(islice(rows, self.size))) and (
                len(step) == self.size or not self.args.dataloader_drop_last
            ):
                steps += 1
                yield step
            require(steps, "The data does not fill one batch. Leave out --dataloader_drop_last.")


def shuffled_batches(rows: Sequence[T], collate: Callable[[list[T]], Batch], args: TrainingArguments) -> StepBatches[T]:
    """Rows that are held in memory, in a new order each epoch."""
    seed = args.seed if args.data_seed is None else args.data_seed

    def in_order(epoch: int) -> Iterator[T]:
        return (rows[index] for index in np.random.default_rng([seed, epoch]).permutation(len(rows)))

    return StepBatches(in_order, len(rows), lambda part, _: collate(part), args)


def padded(rows: Sequence[Sequence[int]], pad_id: int) -> Batch:
    lengths = torch.tensor([len(row) for row in rows])
    width = int(lengths.max())
    input_ids = torch.from_numpy(np.array([(*row, *(pad_id,) * (width - len(row))) for row in rows], np.int64))
    return {"input_ids": input_ids, "attention_mask": (torch.arange(width) < lengths[:, None]).long()}
