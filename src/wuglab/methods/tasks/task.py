"""What the fine-tuned models share: loading, the settings that are saved with them, and batched outputs."""

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import torch
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import special_frame
from wuglab.engine.batching import BatchedModel
from wuglab.engine.forward import ChosenLogits
from wuglab.engine.loading import Checkpoint, default_device, dropout_rates, room_for_text
from wuglab.engine.objective import Objective
from wuglab.errors import require

FORMAT = 1
CHUNK_EXAMPLES = 20_000  # Predicted at a time, which bounds the memory.


class Measure(NamedTuple):
    metric: str
    value: float | None
    n: int
    keys: dict[str, Any] = {}  # noqa: RUF012 (never changed)


@dataclass
class Evaluation:
    """Of one set."""

    predictions: list[dict[str, Any]] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def training_config(checkpoint: Checkpoint, dropout: float | None) -> PreTrainedConfig:
    config = checkpoint.config()
    if dropout is not None:
        config.update(dict.fromkeys(dropout_rates(config), dropout))
    return config


def set_labels(config: PreTrainedConfig, labels: list[str]) -> None:
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}


class TaskModel(Objective):
    """`model` is a folder or Hub id, or a loaded model with its tokenizer. Unset settings are those of its training."""

    def __init__(
        self,
        model: str | os.PathLike[str] | PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase | None = None,
        *,
        device: str | torch.device | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        max_seq_length: int | None = None,
        batch_tokens: int | None = None,
        fast_path: bool = True,
        distributed: bool = False,
    ) -> None:
        if isinstance(model, str | os.PathLike):
            checkpoint = Checkpoint(os.fspath(model), revision, trust_remote_code)
            model, tokenizer = self.load(checkpoint), tokenizer or checkpoint.tokenizer()
            device = device or default_device()
        require(tokenizer is not None, f"A loaded model needs its tokenizer: {type(self).__name__}(model, tokenizer).")
        self.model: PreTrainedModel = model.to(device) if device else model
        self.tokenizer: PreTrainedTokenizerBase = tokenizer
        config = self.model.config
        self.labels: list[str] = [config.id2label[index] for index in range(config.num_labels)]
        self.settings: dict[str, Any] = {"format": FORMAT} | getattr(config, "wuglab", {})
        require(self.settings["format"] <= FORMAT, f"{config.name_or_path}: is from a later wuglab. Upgrade.")
        config.wuglab = self.settings
        self.frame = special_frame(tokenizer)
        max_length = self.setting("max_seq_length", max_seq_length, None)
        self.room = room_for_text(self.model, tokenizer, max_length, self.frame.size)
        logits = ChosenLogits(self.model, fast_path)
        self.batched = BatchedModel(logits, tokenizer, batch_tokens, distributed)

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> PreTrainedModel:
        """The trained model."""
        raise NotImplementedError

    def setting(self, name: str, given: Any, default: Any) -> Any:
        self.settings[name] = self.settings.get(name, default) if given is None else given
        return self.settings[name]

    def count_subwords(self, ids: list[int], words: int, counts: Counter[str]) -> None:
        counts["words"] += words
        counts["subwords"] += len(ids)
        counts["unknown_subwords"] += ids.count(self.unknown_id)

    @cached_property
    def unknown_id(self) -> int:
        return -1 if self.tokenizer.unk_token_id is None else self.tokenizer.unk_token_id
