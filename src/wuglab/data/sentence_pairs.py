"""Pairs of sentences and their scores: tables with named columns, STS, and the files of Kaster et al. (2021)."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from wuglab.data.lines import read_lines, with_plain_spaces
from wuglab.data.loose_tables import first_cells, headerless_rows, is_number, named_rows, number_in
from wuglab.data.tables import Row, read_table
from wuglab.errors import InputError, require

PairLayout = Literal["sts", "study-mono", "study-wmt", "study-de", "study-zh", "study-mlqe"]
PAIR_COLUMNS = {
    "sts": "genre file year id score ref mt",
    "study-mono": "score ref mt",
    "study-wmt": "score mt ref",
    "study-de": "score mt src",
    "study-zh": "score mt src",
    "study-mlqe": "score src mt",
}
STUDY_METRICS = "bertscore laser muse moverscore sbert sbert_wk labse msbert bleurt"
# What the study calls sbert_wk is a plain mean, which `wuglab metric-scores` calls bert_mean.
SCORED_COLUMNS = {
    "study-mono": f"s1 s2 sem syn mor lex fasttext {STUDY_METRICS}",
    "study-de": "s2 s1 sem syn mor lex_word lex fasttext laser muse xmoverscore labse msbert",
    "study-zh": "s2 s1 sem syn lex_word lex fasttext laser muse xmoverscore labse msbert",
}
ROLES = {
    "candidate": ("mt", "candidate", "sentence2", "s2", "hypothesis", "translation"),
    "reference": ("ref", "reference", "sentence1", "s1"),
    "source": ("src", "source"),
    "human": ("score", "sem", "human", "human_score", "label"),
}
SCORES = "scores.csv"


class Pair(NamedTuple):
    candidate: str
    reference: str | None = None
    source: str | None = None
    human: float | None = None
    source_language: str | None = None
    target_language: str = "en"
    row: Row = Row("A pair", {})


def read_pairs(
    path: Path,
    layout: str | None,
    encoding: str,
    source_language: str | None,
    target_language: str | None,
    with_scores: bool = True,
) -> list[Pair]:
    """A row's `lp`, such as de-en, comes before the languages given."""
    wanted = [ROLES["candidate"], ROLES["reference"] + ROLES["source"]]
    rows = None if layout else named_rows(path, wanted, encoding)
    if rows is None:
        layout = layout or _layout_of(path, encoding)
        rows = list(headerless_rows(path, PAIR_COLUMNS[layout].split(), encoding, layout == "sts"))
    require(rows, f"{path}: holds no pairs. Check the file.")
    present = {name.casefold() for name in rows[0].cells if any(row.label(name) for row in rows)}
    present |= {*ROLES["candidate"][:1]} & {name.casefold() for name in rows[0].cells}
    columns = {role: next((name for name in names if name in present), None) for role, names in ROLES.items()}
    require(
        columns["candidate"] and (columns["reference"] or columns["source"]),
        f"{path}: has the columns {list(rows[0].cells)}. Name yours mt with ref or src, or sentence1 and sentence2.",
    )
    source_language = source_language or {"study-de": "de", "study-zh": "zh"}.get(layout or "")
    pairs = []
    for row in rows:
        texts = [_text(row, name) if name else None for name in list(columns.values())[:3]]
        require(any(texts[1:]), f"{row.place}: has no text to hold its sentence against. Fill it in or remove the row.")
        human = number_in(row, columns["human"]) if columns["human"] and with_scores else None
        lp = (row.label("lp") or "").lower()
        require(
            re.fullmatch(r"(\w{2,3}-\w{2,3}([-_]\w+)?)?", lp), f"{row.place}: write lp like de-en, not {lp[:20]!r}."
        )
        source, _, target = lp.partition("-")
        languages = source or source_language, target or target_language or "en"
        pairs.append(Pair(texts[0] or "", texts[1], texts[2], human, *languages, row))
    return pairs


def _text(row: Row, column: str) -> str:
    cell = row.find(column)
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    require(not isinstance(cell, list | dict), f"{row.place}: {column} holds several texts. Give each its own row.")
    return with_plain_spaces("" if cell is None else str(cell)).strip()


def _layout_of(path: Path, encoding: str) -> str:
    """The two layouts of sentences that are alike in their roles."""
    cells = first_cells(path, encoding)
    scored = [at for at, cell in enumerate(cells) if is_number(cell)]
    if len(cells) >= 7 and 4 in scored:
        return "sts"
    if len(cells) == 3 and scored[:1] == [0]:
        # Direct assessments are standardised. In such a file the roles differ, and position cannot tell them.
        signed = any(line.startswith("-") for _, line in read_lines(path, encoding))
        require(not signed, f"{path}: has no header to say which sentence is the translation. Give --layout.")
        return "study-mono"
    raise InputError(f"{path}: has no header that names mt and ref or src. Add one, or give --layout.")


def read_translations(path: Path, by_word: bool, encoding: str) -> dict[str, str | list[str]]:
    """By source sentence. The study's files hold tokens, which come as lists."""
    found: dict[str, str | list[str]] = {}
    for row in read_table(path, ["source"], encoding):
        tokens = row.label("word_by_word" if by_word else "sentence")
        require(tokens or not by_word, f"{row.place}: has no word_by_word. Use --lex_translation sentence.")
        found[plain_key(row.text("source", True))] = tokens.split() if tokens else row.text("translation", True)
    return found


def plain_key(text: str) -> str:
    """Writers of tables disagree on quotation marks."""
    return " ".join(text.replace('"', "").split())
