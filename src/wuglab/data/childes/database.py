"""Utterance tables of childes-db (Sanchez et al., 2019)."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from wuglab.data.childes.chat import DAYS_A_YEAR, UNKNOWN_ROLE
from wuglab.data.childes.speech import NOT_UNDERSTOOD, Transcript, Utterance, plain_words
from wuglab.data.files import set_names
from wuglab.data.tables import Row, read_table
from wuglab.errors import InputError, require

COLUMNS = ("gloss", "speaker_role", "transcript_id", "target_child_age")
ROWS_AT_ONCE = 50_000
MAX_CHILD_MONTHS, MAX_MONTHS = 216, 1500

AgeUnit = Literal["days", "months"]


def read_database(path: Path, encoding: str, age_unit: AgeUnit | None) -> Iterator[Transcript]:
    """Parts of transcripts. A table need not keep a transcript's rows together."""
    (stem,) = set_names([path])
    rows = enumerate(read_table(path, COLUMNS, encoding))
    oldest = 0.0
    while block := list(islice(rows, ROWS_AT_ONCE)):
        parts: dict[str, Transcript] = {}
        for number, row in block:
            cells = {name.casefold(): _value(cell) for name, cell in row.cells.items()}
            corpus, transcript = cells.get("corpus_name") or stem, cells.get("transcript_id")
            if (name := f"{corpus}/{transcript}") not in parts:
                require(cells.keys() >= set(COLUMNS), f"{row.place}: a childes-db table needs the columns {COLUMNS}.")
                require(transcript, f"{row.place}: transcript_id is empty. Fill it in or remove the row.")
                age = _number(row, cells, "target_child_age")
                oldest = max(oldest, age or 0)
                if age and age_unit == "months":
                    require(age < MAX_MONTHS, f"{row.place}: an age of {age:g} is not in months. Use --age_unit days.")
                    age *= DAYS_A_YEAR / 12
                parts[name] = Transcript(
                    name, corpus, age, cells.get("target_child_sex"), cells.get("collection_name"), [], transcript
                )
            order = _number(row, cells, "utterance_order")
            parts[name].utterances.append(_utterance(cells, number if order is None else int(order)))
        yield from parts.values()
    require(
        age_unit or not 0 < oldest <= MAX_CHILD_MONTHS,
        f"{path}: its highest age is {oldest:g}, which could be days or months. Say which with --age_unit.",
    )


def _value(cell: object) -> str | None:
    return None if cell is None or cell in ("", "NA") else str(cell)  # R writes NA.


def _number(row: Row, cells: dict[str, str | None], column: str) -> float | None:
    if (text := cells.get(column)) is None:
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError as error:
        raise InputError(f"{row.place}: {column} is {text!r}. Write a number, or NA.") from error
    return number if math.isfinite(number) else None


def _utterance(cells: dict[str, str | None], order: int) -> Utterance:
    gloss, kind = cells.get("gloss") or "", (cells.get("type") or "").casefold()
    understood, gaps = NOT_UNDERSTOOD.subn("", gloss)
    words = plain_words(understood)
    flaw = "malformed" if words is None else "unintelligible" if gaps else None
    mark = "!" if "imperative" in kind or "exclamation" in kind else "?" if "question" in kind else "."
    language = next(iter((cells.get("language") or "").replace(",", " ").split()), None)
    return Utterance(words or "", mark, cells.get("speaker_role") or UNKNOWN_ROLE, language, order, flaw)
