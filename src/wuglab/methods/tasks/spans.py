"""A class for an input from the states of marked spans, one in each of its texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from wuglab.engine.alignment import space_pieces, span_positions, tokenize
from wuglab.engine.batches import Batch, padded
from wuglab.engine.batching import Input
from wuglab.engine.loading import Checkpoint
from wuglab.errors import require
from wuglab.methods.tasks.heads import SPAN_HEAD, span_class
from wuglab.methods.tasks.task import CHUNK_EXAMPLES, TaskModel, set_labels, training_config

Pooling = Literal["first", "mean"]


class Marked(NamedTuple):
    place: str  # For messages.
    texts: Sequence[tuple[str, int, int]]  # Each with the start and end of its span, in characters.
    label: int | None = None


class Row(NamedTuple):
    ids: Input
    spans: list[list[int]]  # The positions that are pooled.
    label: int | None


def trainable_span_model(checkpoint: Checkpoint, labels: list[str], spans: int, dropout: float | None) -> Any:
    config = training_config(checkpoint, dropout)
    has_head = getattr(config, "num_spans", None) == spans and list(config.id2label.values()) == labels
    config.num_spans = spans
    set_labels(config, labels)
    return checkpoint.task_model(span_class(config), config, () if has_head else [SPAN_HEAD])


def cropped(lengths: Sequence[int], spans: Sequence[range], room: int) -> list[range]:
    """What is kept of each text: its span, and an equal share of the other room, evenly on both sides."""
    kept, spare = [range(0)] * len(spans), room - sum(map(len, spans))
    by_need = sorted(range(len(spans)), key=lambda index: lengths[index] - len(spans[index]))
    for order, index in enumerate(by_need):
        length, span = lengths[index], spans[index]
        context = min(length - len(span), spare // (len(spans) - order))
        start = max(0, min(span.start - context // 2, length - len(span) - context))
        kept[index], spare = range(start, start + len(span) + context), spare - context
    return kept


def _pooled(logits: Tensor, weights: Tensor, owners: Tensor, inputs: int) -> Tensor:
    """[inputs, classes], from the positions' logits, their [positions, spans] weights and their inputs' numbers."""
    parts = (logits.float().unflatten(1, (weights.shape[1], -1)) * weights[:, :, None].to(logits.device)).sum(1)
    return parts.new_zeros(inputs, parts.shape[1]).index_add(0, owners.to(logits.device), parts)


class SpanClassifier(TaskModel):
    """Texts are joined by one separator, as in EntityCS. A span's state is its first subword's, or the mean."""

    poolings: Sequence[str] = get_args(Pooling)

    def __init__(self, model: Any, tokenizer: Any = None, *, pooling: str | None = None, **options: Any) -> None:
        super().__init__(model, tokenizer, **options)
        self.pooling, self.num_spans = self.setting("pooling", pooling, "mean"), self.model.config.num_spans
        require(self.pooling in self.poolings, f"pooling must be {' or '.join(self.poolings)}, not {self.pooling!r}.")
        joint = self.tokenizer.eos_token_id if self.tokenizer.sep_token_id is None else self.tokenizer.sep_token_id
        require(joint is not None or self.num_spans == 1, "The tokenizer has no token to put between two sentences.")
        self.joint, self.spaces = joint, space_pieces(self.tokenizer)
        if (
            "token_type_ids" in self.tokenizer.model_input_names
            and getattr(self.model.config, "type_vocab_size", 0) > 1
        ):
            self.separator = self.batched.logits.separator = joint

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> PreTrainedModel:
        config = checkpoint.config()
        has_head = hasattr(config, "num_spans")
        require(has_head, f"{checkpoint.name}: has no trained span head. Give training data, or another model.")
        return checkpoint.task_model(span_class(config), config)

    def probabilities(self, data: Sequence[Any], counts: Counter[str]) -> np.ndarray:
        """[inputs, classes]."""
        parts = [np.empty((0, len(self.labels)), np.float32)]
        for start in range(0, len(data), CHUNK_EXAMPLES):
            rows = self.rows(data[start : start + CHUNK_EXAMPLES], counts)
            inputs = [(row.ids, [at for span in row.spans for at in span]) for row in rows]
            logits = torch.from_numpy(self.batched.outputs(inputs, self.num_spans * len(self.labels)))
            owners, _, spans, shares = map(torch.tensor, zip(*self._reads(rows), strict=True))
            weights = torch.eye(self.num_spans)[spans] * shares[:, None]
            parts.append(_pooled(logits, weights, owners, len(rows)).softmax(1).numpy())
        return np.concatenate(parts)

    def rows(self, data: Sequence[Any], counts: Counter[str]) -> list[Row]:
        """Of `Marked` inputs."""
        room = self.room - (self.num_spans - 1)
        # Each text is tokenised whole: cutting it at the span would invent word boundaries.
        tokenised, rows = iter(tokenize(self.tokenizer, [text for own in data for text, _, _ in own.texts])), []
        for place, texts, label in data:
            pieces = [next(tokenised) for _ in texts]
            spans = [span_positions(own, text[1:], self.spaces) for own, text in zip(pieces, texts, strict=True)]
            require(all(spans), f"{place}: the tokenizer drops a marked word whole. Check its offsets.")
            extents = [range(span[0], span[-1] + 1) for span in spans]
            fits = sum(map(len, extents)) <= room
            require(
                fits, f"{place}: the marked words alone are too long. Check the offsets, or raise --max_seq_length."
            )
            lengths = [len(own.ids) for own in pieces]
            counts["cropped_inputs"] += sum(lengths) > room
            ids, pooled = list(self.frame.before), list[list[int]]()
            for own, text, span, kept in zip(pieces, texts, spans, cropped(lengths, extents, room), strict=True):
                self.count_subwords(own.ids, len(text[0].split()), counts)
                ids += [self.joint] * bool(pooled)
                pooled.append([len(ids) + at - kept.start for at in (span if self.pooling == "mean" else span[:1])])
                ids += own.ids[kept.start : kept.stop]
            rows.append(Row((*ids, *self.frame.after), pooled, label))
        return rows

    def collate(self, rows: list[Row]) -> Batch:
        batch = padded([row.ids for row in rows], self.batched.pad_id)
        weights = np.zeros((*batch["input_ids"].shape, self.num_spans), np.float32)
        for owner, position, span, share in self._reads(rows):
            weights[owner, position, span] = share
        return batch | {"span_weights": torch.from_numpy(weights), "labels": torch.tensor([row.label for row in rows])}

    def chosen(self, batch: Batch) -> Tensor:
        return batch["span_weights"].any(2)

    def terms(self, logits: Tensor, batch: Batch, chosen: Tensor) -> list[tuple[Tensor, Tensor]]:
        return [(_pooled(logits, batch["span_weights"][chosen], chosen.nonzero()[:, 0], len(chosen)), batch["labels"])]

    def _reads(self, rows: Sequence[Row]) -> Iterator[tuple[int, int, int, float]]:
        for owner, row in enumerate(rows):
            for span, positions in enumerate(row.spans):
                yield from ((owner, position, span, 1 / len(positions)) for position in positions)
