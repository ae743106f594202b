"""A word a line and a blank line between sentences: CoNLL, WikiANN, MasakhaNER and xSID. Also a sentence a line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tags import TAG, Tagged, checked_tag, standard_tag
from wuglab.errors import InputError, require

SAMPLE_LINES = 200
COMMENT = re.compile(r"# ?([\w.-]+) ?[=:](?: (.*))?|# [^\t]*(?<! O)(?<! o)")
HEADER = re.compile(r"(?i)\W*(id\W+)?(token|word)s?\W+(\w+\W+)*(ner|(ner_)?tag|label)s?\W*")
LANGUAGE_PREFIX = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")
DOCUMENT_START = "-DOCSTART-"

Line = tuple[int, str]


@dataclass(frozen=True)
class _Columns:
    separator: str
    count: int
    word: int
    tag: int | None


def read_conll(source: Source, word_column: int | None, tag_column: int | None) -> list[Tagged]:
    """The columns count from 0. Unset, the word is the first after any index, and the tag the last that is one."""
    lines = [(number, line.rstrip("\t \n")) for number, line in source.lines()]
    body = [line for _, line in lines[: 10 * SAMPLE_LINES] if line and not _is_comment(line)][:SAMPLE_LINES]
    columns = _find_columns(body, word_column, tag_column, source)
    if columns is None:
        return [Tagged(f"{source}, line {number}", line.split()) for number, line in lines if line.strip()]
    if body and HEADER.fullmatch(body[0]):
        lines.remove(next(line for line in lines if line[1] == body[0]))
    # A spreadsheet saves an empty row as its separators.
    empty = ("", columns.separator * (columns.count - 1))
    blocks = (list(block) for blank, block in groupby(lines, lambda line: line[1] in empty) if not blank)
    return _without_language_prefix([own for block in blocks for own in _sentence(block, columns, source)])


def _is_comment(line: str) -> bool:
    """`#` is also an ordinary word."""
    if not line.startswith("#") or not (match := COMMENT.fullmatch(line)):
        return False
    return bool(match[1]) or not TAG.fullmatch(line.rpartition(" ")[2])


def _cells(line: str, separator: str) -> list[str]:
    if separator == "\t":
        return line.split("\t")
    return re.split(" +", line) if separator == " " else next(csv.reader([line], delimiter=separator))


def _find_columns(body: Sequence[str], word: int | None, tag: int | None, source: Source) -> _Columns | None:
    """None for running text."""
    tabbed = any("\t" in line for line in body)
    for separator in "\t" if tabbed else " ,;|":
        rows = [_cells(line, separator) for line in body if not line.startswith(DOCUMENT_START)]
        count = Counter(len(row) for row in rows if len(row) > 1 or not tabbed).most_common(1)[0][0] if rows else 1
        usual = [row for row in rows if len(row) == count]
        hits = {column: sum(bool(standard_tag(row[column].strip())) for row in usual) for column in range(1, count)}
        tagged = [column for column in hits if 3 * hits[column] >= len(rows)]
        if tagged or tabbed or (tag is not None and count > 1):
            require(max(word or 0, tag or 0) < count, f"{source}: has only {count} columns. Name one of those.")
            numbered = count > 2 or not tagged
            indexed = numbered and 2 * sum(row[0].isdecimal() for row in usual) > len(usual) and tagged != [1]
            word = int(indexed) if word is None else word
            if tag is None and not tagged and (word == count - 1 or all(row[-1] == "_" for row in usual)):
                return _Columns(separator, count, word, None)
            return _Columns(separator, count, word, (tagged or [count - 1])[-1] if tag is None else tag)
    return None if 2 * sum(" " in line for line in body) > len(body) else _Columns("\t", 1, 0, None)


def _sentence(block: list[Line], columns: _Columns, source: Source) -> Iterator[Tagged]:
    tokens: list[str] = []
    tags: list[str] = []
    intent, first = None, 0
    for number, line in block:
        if not tokens and _is_comment(line):
            match = COMMENT.fullmatch(line)
            intent = (match[2] or "").strip() or None if match and (match[1] or "").lower() == "intent" else intent
        elif not line.startswith(DOCUMENT_START):
            cells, first = _cells(line, columns.separator), first or number
            if len(cells) != columns.count:
                raise InputError(
                    f"{source}, line {number}: {len(cells)} column(s) where the other lines have {columns.count}. "
                    "Give each word a line with one tag, and remove any title."
                )
            tokens.append(cells[columns.word].strip(" "))
            if columns.tag is not None:
                text = cells[columns.tag].strip()
                tags.append(standard_tag(text) or checked_tag(text, f"{source}, line {number}"))
    if tokens:
        yield Tagged(f"{source}, line {first}", tokens, tags or None, intent)


def _without_language_prefix(sentences: list[Tagged]) -> list[Tagged]:
    """WikiANN's original release writes `en:Oslo`."""
    prefix = LANGUAGE_PREFIX.match(sentences[0].tokens[0]) if sentences else None
    if not prefix or not all(token.startswith(prefix[0]) for sentence in sentences for token in sentence.tokens):
        return sentences
    return [own._replace(tokens=[token.removeprefix(prefix[0]) for token in own.tokens]) for own in sentences]
