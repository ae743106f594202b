"""A tag for each word, read at its first subword, and in a joint model an intent, read at the classification token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, PreTrainedConfig, PreTrainedModel

from wuglab.data.tasks.tags import OUTSIDE, Tagged, standard_tag
from wuglab.engine.alignment import space_pieces, tokenize_words
from wuglab.engine.batches import IGNORED, Batch, padded
from wuglab.engine.batching import Input
from wuglab.engine.loading import Checkpoint
from wuglab.engine.windows import windows
from wuglab.errors import require
from wuglab.methods.tasks.heads import INTENT_HEAD, TAG_HEADS, joint_class
from wuglab.methods.tasks.task import CHUNK_EXAMPLES, TaskModel, set_labels, training_config


class Tagging(NamedTuple):
    tokens: list[str]
    tags: list[str]
    intent: str | None


class Row(NamedTuple):
    ids: Input
    positions: list[int]
    labels: list[int]
    intent: int


def _own_tags(config: PreTrainedConfig) -> list[str] | None:
    """A model's labels as tags. Some have bare types beside O, which mean `I-`."""
    labels = [config.id2label[index] for index in range(config.num_labels)]
    return [standard_tag(label) or f"I-{label}" for label in labels] if any(map(standard_tag, labels)) else None


def _continued(tag: str) -> str:
    return tag if tag == OUTSIDE else f"I{tag[1:]}"


def _spellings(names: Iterable[str]) -> list[str]:
    """Of names that differ in letter case alone, the commonest."""
    return sorted({name.casefold(): name for name, _ in reversed(Counter(names).most_common())}.values())


def _covers(known: Sequence[str] | None, needed: Iterable[str]) -> bool:
    return known is not None and {name.casefold() for name in needed} <= {name.casefold() for name in known}


def trainable_tagger(checkpoint: Checkpoint, data: Sequence[Tagged], joint: bool, dropout: float | None) -> Any:
    """Its labels come from the training data alone. A head that has them all is kept."""
    config, new_heads = training_config(checkpoint, dropout), list[str]()
    tags = [tag for sentence in data for tag in sentence.tags or () if tag != OUTSIDE]
    require(tags, f"{data[0].place}: this training data has no tag but O. Check it and --label_column.")
    prefixes = sorted({"B", "I", *(tag[0] for tag in tags)}, key="BIES".index)
    if not _covers(_own_tags(config), {OUTSIDE, *tags}):
        kinds = _spellings(tag[2:] for tag in tags)
        set_labels(config, [OUTSIDE, *(f"{prefix}-{kind}" for kind in kinds for prefix in prefixes)])
        new_heads += TAG_HEADS
    intents = _spellings(sentence.intent for sentence in data if sentence.intent)
    require(intents or not joint, f"{data[0].place}: has no intent. Name --intent_column, or set --joint false.")
    if joint and not _covers(getattr(config, "intents", None), intents):
        config.intents = intents
        new_heads.append(INTENT_HEAD)
    elif not joint and hasattr(config, "intents"):
        del config.intents
    return checkpoint.task_model(joint_class(config) if joint else AutoModelForTokenClassification, config, new_heads)


class Tagger(TaskModel):
    """`Tagger(folder_or_hub_id).predict(["Anna left Oslo"])`. A joint model gives intents too."""

    def __init__(self, model: Any, tokenizer: Any = None, *, drop_space_pieces: bool | None = None, **options: Any):
        super().__init__(model, tokenizer, **options)
        self.labels = _own_tags(self.model.config) or []
        self.intents: list[str] = self.model.config.intents if hasattr(self.model, INTENT_HEAD) else []
        self.keys = ("labels", "intent_labels") if self.intents else ("labels",)
        drops = self.setting("drop_space_pieces", drop_space_pieces, False)
        self._dropped = space_pieces(self.tokenizer) if drops else set()

    @classmethod
    def load(cls, checkpoint: Checkpoint, joint: bool | None = None) -> PreTrainedModel:
        config = checkpoint.config()
        require(
            _own_tags(config),
            f"{checkpoint.name}: is no tagger: its labels are {', '.join(list(config.id2label.values())[:3])}, "
            "not tags such as B-PER. Give training data, or another model.",
        )
        has_intents = hasattr(config, "intents")
        require(has_intents or not joint, f"{checkpoint.name}: was trained without intents. Set --joint false.")
        loader = joint_class(config) if has_intents and joint is not False else AutoModelForTokenClassification
        return checkpoint.task_model(loader, config)

    def predict(self, sentences: Iterable[str | Sequence[str]], counts: Counter[str] | None = None) -> list[Tagging]:
        """A sentence is a list of words, or text with spaces between them."""
        listed = [sentences] if isinstance(sentences, str) else sentences
        words = [sentence.split() if isinstance(sentence, str) else list(sentence) for sentence in listed]
        chunks = (words[start : start + CHUNK_EXAMPLES] for start in range(0, len(words), CHUNK_EXAMPLES))
        return [
            tagging for chunk in chunks for tagging in self._predict(chunk, Counter() if counts is None else counts)
        ]

    def _predict(self, sentences: list[list[str]], counts: Counter[str]) -> Iterator[Tagging]:
        inputs, readable = [], []
        for ids, words in self._tokenize(sentences, counts):
            own = list(self._windows(ids, [positions[0] for positions in words if positions]))
            if self.intents:
                own[0][1].insert(0, self._intent_position(own[0][0]))
            inputs += own
            readable.append([bool(positions) for positions in words])
        logits, size = self.batched.outputs(inputs, len(self.labels) + len(self.intents)), len(self.labels)
        best_tags, row = logits[:, :size].argmax(1).tolist(), 0
        for tokens, has_subwords in zip(sentences, readable, strict=True):
            intent = self.intents[logits[row, size:].argmax()] if self.intents else None
            start = row + bool(self.intents)
            row = start + sum(has_subwords)
            yield Tagging(
                tokens, _for_each_word([self.labels[tag] for tag in best_tags[start:row]], has_subwords), intent
            )

    def training_rows(self, data: Sequence[Tagged], label_all_tokens: bool, counts: Counter[str]) -> list[Row]:
        tag_ids = {label.casefold(): index for index, label in enumerate(self.labels)}
        intent_ids = {intent.casefold(): index for index, intent in enumerate(self.intents)}
        rows = []
        for sentence, (ids, words) in zip(data, self._tokenize([own.tokens for own in data], counts), strict=True):
            labels = {
                position: tag_ids.get((_continued(tag) if order else tag).casefold(), IGNORED)
                for tag, positions in zip(sentence.tags or (), words, strict=True)
                for order, position in enumerate(positions if label_all_tokens else positions[:1])
            }
            intent, unused = intent_ids.get((sentence.intent or "").casefold(), IGNORED), iter(labels.values())
            for window, positions in self._windows(ids, list(labels)):
                rows.append(Row(window, positions, [next(unused) for _ in positions], intent))
                intent = IGNORED  # It is read from the first window.
        return [row for row in rows if row.ids]

    def collate(self, rows: list[Row]) -> Batch:
        batch = padded([row.ids for row in rows], self.batched.pad_id)
        batch |= {key: torch.full_like(batch["input_ids"], IGNORED) for key in self.keys}
        labels = batch["labels"].numpy()
        for index, row in enumerate(rows):
            labels[index, row.positions] = row.labels
            if self.intents:
                batch["intent_labels"][index, self._intent_position(row.ids)] = row.intent
        return batch

    def chosen(self, batch: Batch) -> Tensor:
        return torch.stack([batch[key] != IGNORED for key in self.keys]).any(0)

    def terms(self, logits: Tensor, batch: Batch, chosen: Tensor) -> list[tuple[Tensor, Tensor]]:
        parts = logits.split([len(self.labels), len(self.intents)], dim=1)
        return [(part, batch[key][chosen]) for part, key in zip(parts, self.keys, strict=False)]

    def _tokenize(
        self, sentences: list[list[str]], counts: Counter[str]
    ) -> Iterator[tuple[list[int], list[list[int]]]]:
        for ids, words in tokenize_words(self.tokenizer, sentences, self._dropped):
            self.count_subwords(ids, len(words), counts)
            counts["words_without_subwords"] += words.count([])
            counts["windowed_sentences"] += len(ids) > self.room
            yield ids, words

    def _windows(self, ids: list[int], positions: list[int]) -> Iterator[tuple[Input, list[int]]]:
        before, after = self.frame
        for start, own in windows(positions, len(ids), self.room):
            yield (*before, *ids[start : start + self.room], *after), [at - start + len(before) for at in own]

    def _intent_position(self, ids: Input) -> int:
        """XLNet has its classification token last, and in a causal model only the last has seen everything."""
        before = self.frame.before
        return 0 if before and before[0] == self.tokenizer.cls_token_id else len(ids) - 1


def _for_each_word(tags: list[str], has_subwords: list[bool]) -> list[str]:
    """A word that the tokenizer drops, such as U+200B, is outside, unless an entity goes on across it."""
    if len(tags) == len(has_subwords):
        return tags
    filled, seen = [], 0
    for present in has_subwords:
        before, after = tags[seen - 1] if seen else OUTSIDE, tags[seen] if seen < len(tags) else OUTSIDE
        inside = before[0] in "BI" and after[0] in "IE" and before[2:] == after[2:]
        filled.append(after if present else _continued(after) if inside else OUTSIDE)
        seen += present
    return filled
