"""A word a line and a blank line between sentences: CoNLL, WikiANN, MasakhaNER and xSID. Also a sentence a line."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from wuglab.data.tables import QUOTED_CELL
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tags import TAG, Tagged, checked_tag, standard_tag
from wuglab.errors import InputError, require

logger = logging.getLogger(__name__)

SAMPLE_LINES = 200
COMMENT = re.compile(r"# ?([\w.-]+) ?[=:](?: (.*))?|# [^\t]*")
WORD_HEADER, TAG_HEADER = re.compile("(token|word|form|text)s?"), re.compile("ner|slots?|((ner|slot)_)?(tag|label)s?")
LANGUAGE_PREFIX = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")
DOCUMENT_START = "-DOCSTART-"

Line = tuple[int, str]


@dataclass(frozen=True)
class _Columns:
    separator: str
    count: int
    word: int
    tag: int | None

    def cells(self, line: str) -> list[str]:
        if self.separator == "\t":
            # XTREME never quotes, and `"` is a word there. R quotes every cell.
            cells = line.split("\t")
            quoted = len(cells) > 1 and line.endswith('"') and all(map(QUOTED_CELL.fullmatch, cells[-2:]))
            return next(csv.reader([line], delimiter="\t")) if quoted else cells
        return re.split(" +", line) if self.separator == " " else next(csv.reader([line], delimiter=self.separator))


def read_conll(source: Source, word_column: int | None, tag_column: int | None) -> list[Tagged]:
    """The columns count from 0. Unset, the word is the first after any id, and the tag the last that is one."""
    lines = [(number, line.rstrip("\t \n")) for number, line in source.lines()]
    body = [line for line in lines[: 10 * SAMPLE_LINES] if line[1] and not _is_comment(line[1])][:SAMPLE_LINES]
    columns = _from_header(body[0][1]) if body else None
    if columns:
        lines.remove(body[0])
    elif not (columns := _from_content([line for _, line in body], tag_column is not None, source)):
        return [Tagged(f"{source}, line {number}", line.split()) for number, line in lines if line.strip()]
    named = {name: column for name, column in (("word", word_column), ("tag", tag_column)) if column is not None}
    require(max(named.values(), default=0) < columns.count, f"{source}: has only {columns.count} column(s). Name one.")
    columns = replace(columns, **named)  # type: ignore[arg-type]
    # A spreadsheet saves an empty row as its separators.
    empty = ("", columns.separator * (columns.count - 1))
    blocks = [list(block) for blank, block in groupby(lines, lambda line: line[1] in empty) if not blank]
    if len(blocks) == 1 and 0 not in (columns.word, columns.tag) and not _is_comment(blocks[0][0][1]):
        blocks = list(_by_id(blocks[0], columns))
    if len(blocks) == 1 and len(blocks[0]) > SAMPLE_LINES:
        logger.warning("%s: has no blank line, so its %d lines are the words of one sentence.", source, len(blocks[0]))
    return _without_language_prefix([own for block in blocks for own in _sentence(block, columns, source)])


def _is_comment(line: str) -> bool:
    """`#` is also an ordinary word."""
    if not line.startswith("#") or not (match := COMMENT.fullmatch(line)):
        return False
    return bool(match[1]) or not TAG.fullmatch(line.rpartition(" ")[2])


def _from_header(line: str) -> _Columns | None:
    for separator in "\t,;| ":
        names = [name.strip().lower() for name in _Columns(separator, 0, 0, None).cells(line)]
        word, tag = (
            [at for at, name in enumerate(names) if known.fullmatch(name)] for known in (WORD_HEADER, TAG_HEADER)
        )
        if word and tag and (separator != " " or len(names) <= 3):
            return _Columns(separator, len(names), word[0], tag[-1])
    return None


def _from_content(body: Sequence[str], tag_is_named: bool, source: Source) -> _Columns | None:
    """None for running text."""
    body = [line for line in body if not line.startswith(DOCUMENT_START)]
    tabbed = any("\t" in line for line in body)
    for separator in "\t" if tabbed else " ,;|" if body else "":
        rows = list(map(_Columns(separator, 0, 0, None).cells, body))
        count = Counter(len(row) for row in rows if len(row) > 1 or not tabbed).most_common(1)[0][0]
        usual = [row for row in rows if len(row) == count]
        tagged = [at for at in range(count) if count > 1 and _holds_tags([row[at].strip() for row in usual], len(rows))]
        numbered = count > 1 and len(usual) == len(rows) > 2 and all(row[-1].isdecimal() for row in rows)
        if tagged in ([0], [0, 1]) and count == 2:
            return _Columns(separator, count, int(tagged == [0]), tagged[-1])
        if tagged or tabbed or numbered or (tag_is_named and count > 1):
            word = int((count > 2 or not tagged) and 1 not in tagged and _are_ids([row[0] for row in usual]))
            if len(tagged) > 1 and not tag_is_named:
                numbers = " and ".join(str(at + 1) for at in tagged)
                logger.warning(
                    "%s: columns %s hold tags. The last is read, unless --label_column says.", source, numbers
                )
            if not tagged and (word == count - 1 or all(row[-1] == "_" for row in usual)):
                return _Columns(separator, count, word, None)
            return _Columns(separator, count, word, (tagged or [count - 1])[-1])
    return None if 2 * sum(" " in line for line in body) > len(body) else _Columns("\t", 1, 0, None)


def _holds_tags(cells: Sequence[str], lines: int) -> bool:
    """A small `o` is also a word of Portuguese."""
    tags = [cell for cell in cells if standard_tag(cell)]
    return 3 * len(tags) >= lines and set(tags) != {"o"}


def _are_ids(cells: Sequence[str]) -> bool:
    """Of words or of sentences."""
    repeats = sum(one == other for one, other in pairwise(cells))
    return 2 * max(sum(map(str.isdecimal, cells)), repeats) > len(cells)


def _by_id(lines: list[Line], columns: _Columns) -> Iterator[list[Line]]:
    """Without blank lines, a sentence ends where its id changes, or else where the words' numbers start again."""
    ids = [columns.cells(line)[0] for _, line in lines]
    of_words = all(map(str.isdecimal, ids)) and all(one != other for one, other in pairwise(ids))
    start, current = 0, ids[0]
    for at, own in enumerate(ids):
        if at and own and (own in ("0", "1") and own <= ids[0] if of_words else own != current):
            yield lines[start:at]
            start = at
        current = own or current
    yield lines[start:]


def _sentence(block: list[Line], columns: _Columns, source: Source) -> Iterator[Tagged]:
    tokens: list[str] = []
    tags: list[str] = []
    intent, first = None, 0
    for number, line in block:
        if not tokens and _is_comment(line):
            match = COMMENT.fullmatch(line)
            intent = (match[2] or "").strip() or None if match and (match[1] or "").lower() == "intent" else intent
        elif not line.startswith(DOCUMENT_START):
            cells, first = columns.cells(line), first or number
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
