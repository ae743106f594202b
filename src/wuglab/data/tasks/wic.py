"""Pairs with a marked word: WiC (Pilehvar and Camacho-Collados, 2019) and XL-WiC (Raganato et al., 2020)."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from wuglab.data.files import format_suffix, saved_as
from wuglab.data.lines import read_filled_lines, with_plain_spaces
from wuglab.data.tables import JSON_SUFFIXES, MAX_TITLE_LINES, Row
from wuglab.data.tasks.layouts import gold_name
from wuglab.data.tasks.sources import Source
from wuglab.errors import InputError, require

SENTENCE_COLUMNS = ("sentence1", "sentence2", "context_1", "context_2")
LABELS = dict.fromkeys(("1", "1.0", "t", "true", "same"), 1) | dict.fromkeys(("0", "0.0", "f", "false", "different"), 0)
LABEL_NAMES = ["different", "same"]
NO_LABEL = ("", "-1", "none")
WORD_POSITIONS = re.compile(r"(\d+)-(\d+)")
PUBLISHED_ROW = re.compile(r"[^\t]*\t[^\t]*\t(\d+-\d+\t|(\d+\t){4})[^\t]*\t")


class WordPair(NamedTuple):
    place: str  # File and line, for messages.
    word: str | None
    sentence1: str
    start1: int  # In characters.
    end1: int
    sentence2: str
    start2: int
    end2: int
    label: int | None  # 1 for the same sense.

    @property
    def labelled(self) -> bool:
        return self.label is not None


def is_wic(source: Source) -> bool:
    if format_suffix(source.path) in (".parquet", *JSON_SUFFIXES):
        return any(row.find(column) for row in (source.table(()) or [])[:1] for column in SENTENCE_COLUMNS)
    opening = (line for _, line in islice(source.lines(), MAX_TITLE_LINES))
    return any(PUBLISHED_ROW.match(line) or "sentence2" in line.lower() for line in opening)


def read_wic(source: Source) -> list[WordPair]:
    if (rows := source.table(SENTENCE_COLUMNS)) is not None:
        pairs = [_from_table(row) for row in rows]
    else:
        pairs = [_from_line(f"{source}, line {number}", line) for number, line in source.lines() if line.strip()]
    gold = saved_as(source.path.with_name(gold_name(source.path.name)))
    if not gold or gold == source.path:
        return pairs
    labels = [_label(text, f"{gold}, line {number}") for number, text in read_filled_lines(gold, source.encoding)]
    require(len(labels) == len(pairs), f"{gold}: has {len(labels)} labels for {len(pairs)} pairs. Give each one.")
    return [pair._replace(label=label) for pair, label in zip(pairs, labels, strict=True)]


def checked_pair(place: str, word: str | None, sides: Sequence[Sequence[Any]], label: Any = None) -> WordPair:
    """Each side is a sentence, a start and an end."""
    fields: list[Any] = []
    for number, (sentence, *offsets) in enumerate(sides, start=1):
        require(sentence and isinstance(sentence, str), f"{place}: has no text as sentence{number}. Add it.")
        whole = all(re.fullmatch(r"-?\d{1,9}(\.0)?", str(offset).strip()) for offset in offsets)
        require(whole, f"{place}: start{number} and end{number} must be whole numbers, not {offsets}. Mend them.")
        start, end = (int(float(offset)) for offset in offsets)
        require(
            0 <= start < end <= len(sentence) and sentence[start:end].strip(),
            f"{place}: the offsets {start}:{end} mark no word inside sentence {number}, which has {len(sentence)} "
            "characters. Count characters from 0, with the end excluded.",
        )
        fields += [with_plain_spaces(sentence), start, end]
    return WordPair._make([place, word and word.strip(), *fields, _label(label, place)])


def _label(value: Any, place: str) -> int | None:
    text = str(value).strip().lower()
    require(text in LABELS or text in NO_LABEL, f"{place}: unknown label {text[:80]!r}. Write 1 or 0, or T or F.")
    return LABELS.get(text)


def _from_table(row: Row) -> WordPair:
    sides = []
    for number in (1, 2):
        if isinstance(location := row.find(f"target_word_location_{number}"), dict):
            sides.append((row.find(f"context_{number}"), location.get("char_start"), location.get("char_end")))
        else:
            sides.append(tuple(row.find(f"{name}{number}") for name in ("sentence", "start", "end")))
    label = row.label("label") or row.label("labels") or row.label("gold")
    return checked_pair(row.place, row.label("word") or row.label("target_word"), sides, label)


def _from_line(place: str, line: str) -> WordPair:
    cells = line.rstrip("\t\n").split("\t")  # Never quoted: a sentence may open with a quotation mark.
    if len(cells) in (8, 9):
        return checked_pair(place, cells[0], [(cells[6], *cells[2:4]), (cells[7], *cells[4:6])], *cells[8:])
    if len(cells) not in (5, 6) or not (positions := WORD_POSITIONS.fullmatch(cells[2].strip())):
        raise InputError(
            f"{place}: not a row of WiC (5 columns between tabs) or XL-WiC (8 or 9). For a table of your own, add "
            "a header with sentence1, start1, end1, sentence2, start2, end2 and label."
        )
    sides = []
    for sentence, position in zip(cells[3:5], map(int, positions.groups()), strict=True):
        words = list(re.finditer("[^ ]+", sentence))
        require(position < len(words), f"{place}: word {position} is outside its sentence of {len(words)}. Mend it.")
        sides.append((sentence, *words[position].span()))
    return checked_pair(place, cells[0], sides, *cells[5:])
