"""Dependency treebanks: CoNLL-U files, and the Parquet form in which the Hub has Universal Dependencies."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

from wuglab.data.files import format_suffix
from wuglab.data.tasks.sources import Source
from wuglab.errors import InputError, require
from wuglab.options import option

logger = logging.getLogger(__name__)

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL = range(8)
HUB_COLUMNS = ("tokens", "lemmas", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
SUFFIXES = (".conllu", ".conllx", ".conll", ".parquet")
RANGE, EMPTY_NODE = re.compile(r"(\d+)-(\d+)"), re.compile(r"\d+\.\d+")
SENTENCE_NAME = re.compile(r" \(sentence (.*)\)$")
MAX_WORDS = 2000

Fields = list[str]


class Tree(NamedTuple):
    place: str  # File, line and sent_id, for messages.
    number: int  # Its place in the set, from 0.
    rows: list[Fields]
    heads: list[int]  # Counted from 0, with -1 for a root. Empty if they are not needed.

    @property
    def words(self) -> list[str]:
        return self.column(FORM)

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]


@dataclass(frozen=True)
class TreeReader:
    """Trees"""

    merge_multiword_tokens: bool = option(
        False, "Score French du as one token, as Chi et al. do, and not as de and le."
    )
    skip_invalid_trees: bool = option(False, "Name and count a sentence with a cycle or a missing head, and go on.")
    lines_to_skip: list[str] | None = option(
        None, "FIRST-LAST drops training sentences that end there, counted from 0."
    )

    def __post_init__(self) -> None:
        for entry in self.lines_to_skip or ():
            require(RANGE.fullmatch(entry), f"--lines_to_skip {entry}: write two line numbers, such as 120-180.")

    def read(self, sources: Sequence[Source], counts: Counter[str], needs_heads: bool = True) -> list[Tree]:
        trees, number = [], -1
        for source in sources:
            skipped = [list(map(int, own.split("-"))) for own in self.lines_to_skip or () if source.split == "train"]
            for place, end, lines in _any_sentences(source):
                if any(first <= end <= last for first, last in skipped):
                    counts["sentences_in_skipped_lines"] += 1
                    continue
                number += 1
                if tree := self._tree(place, number, lines, needs_heads, counts):
                    trees.append(tree)
        return trees

    def _tree(
        self, place: str, number: int, lines: list[Fields], needs_heads: bool, counts: Counter[str]
    ) -> Tree | None:
        rows = [row for row in lines if row[ID].isdecimal()]
        in_order = rows and [row[ID] for row in rows] == [str(own) for own in range(1, len(rows) + 1)]
        require(in_order, f"{place}: its words are not numbered 1, 2, 3 ... Put a blank line between sentences.")
        require(len(rows) <= MAX_WORDS, f"{place}: has over {MAX_WORDS:,} words. Divide or remove it.")
        heads = [int(row[HEAD]) - 1 if row[HEAD].isdecimal() else len(rows) for row in rows]
        fault = _fault(heads) if needs_heads else None
        require(not fault or self.skip_invalid_trees, f"{place}: {fault}. Mend it, or add --skip_invalid_trees.")
        if not fault and self.merge_multiword_tokens and len(rows) < len(lines):
            rows, heads = _merged(rows, heads, [row for row in lines if RANGE.fullmatch(row[ID])], place)
            fault = (own := _fault(heads) if needs_heads else None) and f"with its multiword tokens merged, {own}"
        if fault:
            logger.warning("%s: %s. It is left out.", place, fault)
            counts["invalid_trees_skipped"] += 1
            return None
        return Tree(place, number, rows, heads if needs_heads else [])


def hub_rows(source: Source) -> Iterator[dict[str, Any]]:
    """In the Hub's form, with any columns after the tenth as `extra`. Empty nodes are left out."""
    for place, _, lines in _any_sentences(source):
        rows = [row for row in lines if row[ID].isdecimal()]
        require(rows, f"{place}: has no word. Remove it.")
        columns: dict[str, Any] = {name: [row[at] for row in rows] for at, name in enumerate(HUB_COLUMNS, start=FORM)}
        yield columns | {
            "sent_id": name[1] if (name := SENTENCE_NAME.search(place)) else None,
            "head": [int(head) if head.isdecimal() and int(head) <= MAX_WORDS else None for head in columns["head"]],
            "mwt": [{"id": row[ID], "form": row[FORM]} for row in lines if RANGE.fullmatch(row[ID])],
            "extra": [row[len(COLUMNS) :] for row in rows],
        }


def _any_sentences(source: Source) -> Iterator[tuple[str, int, list[Fields]]]:
    return _hub_sentences(source) if format_suffix(source.path) == ".parquet" else _sentences(source)


def _sentences(source: Source) -> Iterator[tuple[str, int, list[Fields]]]:
    """Each with its place, and the line that closes it, counted from 0."""
    rows: list[Fields] = []
    name, first, number = "", 0, 0
    for number, line in source.lines():
        if line[0:1] == "#":
            name = f" (sentence {line.partition('=')[2].strip()})" if line.startswith("# sent_id") else name
        elif line.strip():
            cells, first = line.rstrip(" \n").split("\t"), first if rows else number
            known = cells[ID].isdecimal() or RANGE.fullmatch(cells[ID]) or EMPTY_NODE.fullmatch(cells[ID])
            if len(cells) < len(COLUMNS) or not known or not cells[FORM]:
                cause = "not a word of CoNLL-U, with a number, a form and ten columns between tabs"
                raise InputError(f"{source}, line {number}: {cause}. Mend it, or start it with # as a comment.")
            rows.append(cells)
        elif rows:
            yield f"{source}, line {first}{name}", number - 1, rows
            rows, name = [], ""
    if rows:
        yield f"{source}, line {first}{name}", number, rows


def _hub_sentences(source: Source) -> Iterator[tuple[str, int, list[Fields]]]:
    def text(cell: Any) -> str:
        return "_" if cell is None else str(cell)

    for row in source.table(()) or ():
        words = row.cells.get("tokens")
        require(words and "head" in row.cells, f"{row.place}: has no tokens and head. Name a treebank.")
        columns = (row.cells.get(name) or [None] * len(words or ()) for name in HUB_COLUMNS)
        cells = [list(map(text, own)) for own in zip(*columns, strict=False)]
        cells = [[*own, *extra] for own, extra in zip(cells, row.cells.get("extra") or repeat([]), strict=False)]
        # Older exports have multiword tokens among the words, without a head and without their range.
        cells = [own for own in cells if own[HEAD - 1] != "None"]
        ranges = [[own["id"], own["form"], *"_" * 8] for own in row.cells.get("mwt") or ()]
        name = f" (sentence {own})" if (own := row.label("sent_id")) else ""
        yield row.place + name, -1, [[str(number), *own] for number, own in enumerate(cells, start=1)] + ranges


def _fault(heads: list[int]) -> str | None:
    rooted = [False] * len(heads) + [True]  # The last is the head -1.
    for word, head in enumerate(heads):
        if head >= len(heads):
            return f"word {word + 1} has no head in the sentence"
    for word in range(len(heads)):
        path = []
        while not rooted[word]:
            path.append(word)
            if len(path) > len(heads):
                return f"word {word + 1} is in a cycle"
            word = heads[word]
        for passed in path:
            rooted[passed] = True
    return None


def _merged(rows: list[Fields], heads: list[int], ranges: list[Fields], place: str) -> tuple[list[Fields], list[int]]:
    """Chi, Hewitt and Manning (2020): the first member's columns, and a head outside the token."""
    starts = {int(row[ID].partition("-")[0]) - 1: row for row in ranges}
    tokens: list[Fields] = []
    members: list[range] = []
    while (word := members[-1].stop if members else 0) < len(rows):
        row = starts.get(word, rows[word])
        members.append(range(word, int(row[ID].rpartition("-")[2])))
        require(word < members[-1].stop <= len(rows), f"{place}: the range {row[ID]} is not of its words. Mend it.")
        tokens.append([str(len(members)), row[FORM], *rows[word][FORM + 1 :]])
    token_of = {word: token for token, own in enumerate(members) for word in own} | {-1: -1}
    candidates = [
        [token_of.get(head, -1) for head in dict.fromkeys(heads[word] for word in own) if head not in own]
        for own in members
    ]
    merged = []
    for token, own in enumerate(candidates):
        outward = (
            own if len(own) == 1 else [-1] if -1 in own else [head for head in own if token not in candidates[head]]
        )
        merged.append(outward[-1] if outward else token)
    return [[*row[:HEAD], str(head + 1), *row[HEAD + 1 :]] for row, head in zip(tokens, merged, strict=True)], merged
