"""What the readers give, as Arrow tables whose features `datasets` knows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
from datasets import ClassLabel, Features, List, Value

from wuglab.data.tasks.idioms import LABEL_NAMES as IDIOM_LABELS
from wuglab.data.tasks.idioms import Usage
from wuglab.data.tasks.tags import MISALIGNED, OUTSIDE, Tagged
from wuglab.data.tasks.wic import LABEL_NAMES, WordPair
from wuglab.data.treebanks import HUB_COLUMNS

BLOCK_ROWS = 10_000
TEXT, NUMBER = Value("string"), Value("int32")


class Columns(NamedTuple):
    features: Features
    row: Callable[[Any], Mapping[str, Any]]

    def tables(self, examples: Iterable[Any]) -> Iterator[pa.Table]:
        rows, schema = map(self.row, examples), self.features.arrow_schema
        while block := list(islice(rows, BLOCK_ROWS)):
            yield pa.Table.from_pylist(block, schema)


def tagged_columns(sentences: Iterable[Tagged]) -> Columns:
    """Every language and split numbers its classes alike."""
    tags, intents, misaligned = {OUTSIDE}, set(), False
    for sentence in sentences:
        tags.update(sentence.tags or ())
        intents.add(sentence.intent or "")
        misaligned |= sentence.misaligned
    tag_ids = {tag: index for index, tag in enumerate(sorted(tags, key=lambda tag: (tag[2:], "BIES".find(tag[0]))))}
    intent_ids = {intent: index for index, intent in enumerate(sorted(intents - {""}))}
    column = "slot_tags" if intent_ids else "ner_tags"
    features = {"tokens": List(TEXT), column: List(ClassLabel(names=list(tag_ids)))}
    features |= {"intent": ClassLabel(names=list(intent_ids))} if intent_ids else {}
    features |= {MISALIGNED: Value("bool")} if misaligned else {}

    def row(sentence: Tagged) -> dict[str, Any]:
        numbers = [tag_ids[tag] for tag in sentence.tags] if sentence.tags else None
        intent = intent_ids.get(sentence.intent or "")
        return {"tokens": sentence.tokens, column: numbers, "intent": intent, MISALIGNED: sentence.misaligned}

    return Columns(Features(features), row)


def wic_columns() -> Columns:
    features = {name: NUMBER if name.startswith(("start", "end")) else TEXT for name in WordPair._fields[1:]}
    return Columns(Features(features | {"label": ClassLabel(names=LABEL_NAMES)}), WordPair._asdict)


def idiom_columns() -> Columns:
    texts = dict.fromkeys(("idiom", "sentence", "variant", "language"), TEXT)
    features = texts | {"context": List(TEXT), "start": NUMBER, "end": NUMBER, "label": ClassLabel(names=IDIOM_LABELS)}

    def row(usage: Usage) -> dict[str, Any]:
        context = [*["", "", *usage.before][-2:], usage.sentence, *[*usage.after, "", ""][:2]]
        return usage._asdict() | dict(zip(("start", "end"), usage.span or (), strict=False)) | {"context": context}

    return Columns(Features(features), row)


def treebank_columns() -> Columns:
    features = {"sent_id": TEXT} | {name: List(NUMBER if name == "head" else TEXT) for name in HUB_COLUMNS}
    return Columns(Features(features | {"mwt": List({"id": TEXT, "form": TEXT}), "extra": List(List(TEXT))}), dict)


def pair_columns() -> Columns:
    return Columns(
        Features(dict.fromkeys(("good", "bad", "paradigm", "phenomenon"), TEXT)), lambda pair: pair._asdict()
    )


def text_columns(grouped: bool) -> Columns:
    names = ("text", "group")[: 1 + grouped]
    return Columns(Features(dict.fromkeys(names, TEXT)), lambda passage: dict(zip(names, passage, strict=False)))
