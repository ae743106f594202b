"""Uses of potentially idiomatic expressions: MAGPIE (Haagsma et al., 2020), SemEval-2022 Task 2A, and own tables."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import xxhash

from wuglab.data.files import SPLIT_NAMES, SPLIT_VALUES, SPLITS, existing_file, plain_name, saved_as
from wuglab.data.lines import with_plain_spaces
from wuglab.data.provenance import RECOGNISED
from wuglab.data.tables import Row, read_table
from wuglab.data.tasks.sources import Source
from wuglab.errors import InputError, require
from wuglab.options import option

logger = logging.getLogger(__name__)

LABEL_NAMES = ["idiomatic", "literal"]  # In the order of the study and of SemEval.
IDIOMATIC, LITERAL = range(2)
LABELS = dict.fromkeys(("i", "idiomatic", "figurative"), IDIOMATIC) | dict.fromkeys(("l", "literal"), LITERAL)
NO_LABEL = ("", "?", "none")
MAGPIE_OTHERS = ("f", "o")  # A false extraction, and another use. Neither is literal.
SENTENCES, EXPRESSIONS = ("sentence", "text", "target"), ("idiom", "expression", "mwe")
LABEL_COLUMNS = ("label", "usage")
KNOWN_COLUMNS = {*SENTENCES, *EXPRESSIONS, *LABEL_COLUMNS, *"id language previous next start end split".split()}
HUB_FILE = "magpie.tsv"
MAGPIE_SPLITS = ("typebased", "random")


class Usage(NamedTuple):
    place: str  # File and line, for messages.
    idiom: str  # The dictionary form.
    sentence: str
    span: tuple[int, int] | None = None  # From the first marked character to the end of the last.
    label: int | None = None
    before: Sequence[str] = ()  # The neighbouring sentences.
    after: Sequence[str] = ()
    variant: str | None = None
    language: str | None = None

    @property
    def labelled(self) -> bool:
        return self.label is not None


def published_files(names: Sequence[str], config: str | None) -> dict[str, tuple[Sequence[str], str]]:
    """The splits and the set's name, for those of a folder's files that are named as by a publisher."""
    split_kind = config or MAGPIE_SPLITS[0]
    layouts: list[dict[str, tuple[Sequence[str], str]]] = [
        {f"magpie_filtered_split_{split_kind}.jsonl": (SPLITS, "en")},
        {f"{split_kind}_{word}.jsonl": ([split], "en") for word, split in SPLIT_NAMES.items()},
        {} if config else {HUB_FILE: (SPLITS, "en")},
    ]
    plain = {plain_name(name): name for name in names}
    if "train_zero_shot.csv" in plain and not config:
        semeval = {"train_zero_shot.csv": "train", "dev.csv": "validation", "test.csv": "test"}
        layouts.append({name: ([split], "semeval") for name, split in semeval.items()})
    found = ({plain[name]: use for name, use in layout.items() if name in plain} for layout in layouts)
    return next(filter(None, found), {})


@dataclass(frozen=True)
class IdiomReader:
    """Columns of your own files of idioms"""

    text_column: str | None = option(None, f"Unset: {', '.join(SENTENCES)}.")
    expression_column: str | None = option(None, f"Unset: {', '.join(EXPRESSIONS)}.")
    label_column: str | None = option(None, f"Unset: {', '.join(LABEL_COLUMNS)}.")
    idiomatic_label: str | None = option(None, "Of your two labels, the one that means idiomatic, such as 1 or yes.")
    idiom_splits_file: str | None = option(None, "A table of idiom and split, which divides rows that name no split.")

    def __call__(self, source: Source) -> list[Usage]:
        own = [name.casefold() for name in (self.text_column, self.expression_column, self.label_column) if name]
        rows = source.table({*SENTENCES, *EXPRESSIONS, *LABEL_COLUMNS, *own}, split_column="split")
        if rows is None:
            raise InputError(f"{source}: has no header that names the columns sentence, expression and label. Add one.")
        _add_gold(rows, source)
        if rows and all(name in rows[0].cells for name in ("offsets", "variant_type", "confidence")):
            RECOGNISED.add("magpie")
        usages = [self.unlabelled_usage(row)._replace(label=self._label(row)) for row in rows]
        for usage in usages:
            require(usage.sentence, f"{usage.place}: has no sentence. Fill it in, or name its --text_column.")
        unused = [name for row in rows[:1] for name in row.cells if name and name.casefold() not in KNOWN_COLUMNS]
        if unused and not any(usage.labelled for usage in usages):
            logger.warning("%s: has no labels. If one of %s has them, name it as --label_column.", source, unused)
        undivided = bool(rows) and rows[0].find("split") is None
        whole_dataset = not source.named and source.path.name.lower().startswith(HUB_FILE)
        if undivided and (self.idiom_splits_file or whole_dataset):
            splits = self._splits(source.encoding)
            return [usage for usage in usages if self._split_of(usage, splits) == source.split]
        return usages

    def unlabelled_usage(self, row: Row) -> Usage:
        """A row that only lists an idiom gives an empty sentence."""
        idiom = self.spelling(row.text(_column(row, self.expression_column, EXPRESSIONS)))
        if not (self.text_column or any(row.find(name) for name in ("context", *SENTENCES))):
            return Usage(row.place, idiom, "")
        before, after = ([text] if (text := row.label(name)) else [] for name in ("previous", "next"))
        if isinstance(context := row.find("context"), list) and not self.text_column:
            whole = len(context) == 5 and all(isinstance(text, str) for text in context) and context[2].strip()
            require(whole, f"{row.place}: context must be five sentences, with the expression in the third. Mend it.")
            before, sentence, after = context[:2], context[2], context[3:]
        else:
            column = _column(row, self.text_column, SENTENCES)
            row.text(column)
            sentence = row.find(column)  # Offsets count the white space around it too.
        span, variant = _span(row, sentence), row.label("variant_type") or row.label("variant")
        before, after = ([_one_line(text) for text in side] for side in (before, after))
        return Usage(row.place, idiom, _one_line(sentence), span, None, before, after, variant, row.label("language"))

    def _label_text(self, row: Row) -> str:
        if self.label_column and self.label_column.casefold() not in map(str.casefold, row.cells):
            row.text(self.label_column)
        found = (row.label(name) for name in ([self.label_column] if self.label_column else LABEL_COLUMNS))
        return next(filter(None, found), "").casefold().removesuffix(".0")

    def _label(self, row: Row) -> int | None:
        if (text := self._label_text(row)) in LABELS or text in NO_LABEL:
            return LABELS.get(text)
        if self.idiomatic_label:
            if text == self.idiomatic_label.casefold().removesuffix(".0"):
                return IDIOMATIC
            self._literal_labels.add(text)
            problem = f"{row.place}: the files have the labels {sorted(self._literal_labels)} beside --idiomatic_label"
            require(len(self._literal_labels) == 1, f"{problem}. Only one is literal: mend the other, or empty it.")
            return LITERAL
        is_semeval = all(row.find(name) is not None for name in ("MWE", "Target", "Language", "Previous", "Next"))
        if is_semeval and text in ("0", "1"):
            return int(text)
        require(
            text in MAGPIE_OTHERS and isinstance(row.find("context"), list),
            f"{row.place}: the label {text[:80]!r} could mean either. Write idiomatic or literal, or name the label "
            "that means idiomatic with --idiomatic_label.",
        )
        return None

    def other_splits(self, source: Source) -> set[str]:
        """Those that a training file holds too."""
        rows = source.table({*SENTENCES, *EXPRESSIONS, *LABEL_COLUMNS}, split_column="") or []
        named = {SPLIT_VALUES.get(str(row.label("split")).lower()) for row in rows} - {None}
        found = named or set(self._splits(source.encoding).values())
        return {split for split in SPLITS[1:] if split in found and "train" in found}

    @cached_property
    def _literal_labels(self) -> set[str]:
        return set()

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {}

    def spelling(self, idiom: str) -> str:
        """The first that was read, so that letter case does not make two idioms of one."""
        return self._spellings.setdefault((idiom := " ".join(idiom.split())).casefold(), idiom)

    def _splits(self, encoding: str) -> dict[str, str | None]:
        if not self.idiom_splits_file:
            return {}
        rows = read_table(existing_file(self.idiom_splits_file), ["idiom", "split"], encoding)
        return {row.text("idiom").casefold(): SPLIT_VALUES.get(row.text("split").lower()) for row in rows}

    def _split_of(self, usage: Usage, splits: dict[str, str | None]) -> str:
        """Without a table, a tenth of the idioms go to validation and a tenth to test."""
        if not self.idiom_splits_file:
            return {0: "validation", 1: "test"}.get(
                xxhash.xxh32_intdigest(usage.idiom.casefold().encode()) % 10, "train"
            )
        split = splits.get(usage.idiom.casefold())
        require(split, f"{usage.place}: {self.idiom_splits_file} gives {usage.idiom!r} no split. Add it there.")
        return str(split)


def _column(row: Row, given: str | None, usual: Sequence[str]) -> str:
    return given or next((name for name in usual if row.find(name) is not None), usual[0])


def _one_line(text: str) -> str:
    """Of the same length."""
    return re.sub(r"[\n\r\t]", " ", with_plain_spaces(text))


def _span(row: Row, sentence: str) -> tuple[int, int] | None:
    marks: Any
    if flags := row.label("annotation") if row.find("usage") is not None else None:
        words, marks = list(re.finditer(r"\S+", sentence)), re.findall("[01]", flags)
        if len(marks) != len(words):  # The expression is then searched for.
            return None
        marks = [word.span() for word, mark in zip(words, marks, strict=True) if mark == "1"]
    elif row.label("start") or row.label("end"):
        marks = [(row.find("start"), row.find("end"))]
    else:
        marks = row.find("offsets")
    if not marks:
        return None
    try:
        pairs = [(float(start), float(end)) for start, end in (json.loads(marks) if isinstance(marks, str) else marks)]
        start, end = int(min(pair[0] for pair in pairs)), int(max(pair[1] for pair in pairs))
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{row.place}: the offsets must be whole numbers, a start with an end. Mend them.") from error
    return checked_span(row.place, sentence, start, end)


def checked_span(place: str, sentence: str, start: int, end: int) -> tuple[int, int]:
    require(
        0 <= start < end <= len(sentence) and sentence[start:end].strip(),
        f"{place}: the offsets {start}:{end} mark no word in a sentence of {len(sentence)} characters. "
        "Count characters from 0, with the end excluded.",
    )
    return start, end


def _add_gold(rows: list[Row], source: Source) -> None:
    """SemEval keeps the labels of `dev.csv` in `dev_gold.csv`."""
    stem, _, suffixes = source.path.name.partition(".")
    if gold := saved_as(source.path.with_name(f"{stem}_gold.{suffixes}")):
        labels = {row.label("ID"): row.label("Label") for row in read_table(gold, ["ID", "Label"], source.encoding)}
        for row in rows:
            require(row.label("ID") in labels, f"{row.place}: {gold} has no label for this ID. Add it there.")
            row.cells["label"] = labels[row.label("ID")]
