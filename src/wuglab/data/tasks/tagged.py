"""The one way into every format of tagged sentences. A file's content says which it is."""

import ast
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from wuglab.data.lines import with_plain_spaces
from wuglab.data.provenance import RECOGNISED
from wuglab.data.tables import Row
from wuglab.data.tasks.conll import read_conll
from wuglab.data.tasks.slots import is_mtop, massive_words, read_mtop
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tags import MISALIGNED, Tagged, checked_tag, standard_tag
from wuglab.errors import InputError, require
from wuglab.options import option

logger = logging.getLogger(__name__)

TOKENS = ("tokens", "words", "utterance", "text", "sentence")
TAGS = ("ner_tags", "slot_tags", "slot_labels", "tags", "labels", "slots", "ner")
INTENT = "intent"
ATIS_COLUMNS = ("utterance", "slot_labels")


@dataclass(frozen=True)
class TaggedReader:
    """Columns of your own files"""

    text_column: str | None = option(None, f"A name, or in a CoNLL file a number from 1. Unset: {', '.join(TOKENS)}.")
    label_column: str | None = option(None, f"The same for the tags. Unset: {', '.join(TAGS)}.")
    intent_column: str = option(INTENT, "Of a table.")
    tag_names: list[str] | None = option(None, "The tags that a table's numbers 0, 1, ... stand for.")

    def __call__(self, source: Source) -> list[Tagged]:
        own = [name.casefold() for name in (self.text_column, self.label_column, self.intent_column) if name]
        known = {"id", "utt", "annot_utt", *TOKENS, *TAGS, *own}
        if (rows := source.table(known)) is not None:
            if rows and all(rows[0].find(name) is not None for name in ATIS_COLUMNS):
                RECOGNISED.add("multiatis")
            sentences = [self._sentence(row) for row in rows]
            unused = [name for row in rows[:1] for name in row.cells if name and name.casefold() not in known]
            if unused and not any(sentence.labelled for sentence in sentences):
                logger.warning(
                    "%s: no tags were found. If one of %s has them, name it as --label_column.", source, unused
                )
            return sentences
        if is_mtop(source):
            return list(read_mtop(source))
        return read_conll(source, *(_number(column, source) for column in (self.text_column, self.label_column)))

    def _sentence(self, row: Row) -> Tagged:
        intent = row.label(self.intent_column)
        if not self.text_column and (row.find("annot_utt") or row.find("utt")):
            return Tagged(row.place, *massive_words(row), intent)
        tokens, tags = _listed(row, self.text_column, TOKENS), _listed(row, self.label_column, TAGS)
        if not tokens or not all(isinstance(token, str) for token in tokens):
            raise InputError(
                f"{row.place}: no words under {self.text_column or ' or '.join(TOKENS)}. Name --text_column."
            )
        if not tags or all(tag is None for tag in tags):
            return Tagged(row.place, tokens, None, intent, misaligned=row.find(MISALIGNED) is True)
        if len(tags) != len(tokens):
            # MultiATIS++ is published with such rows, and its licence leaves no room for a mended copy.
            published = all(row.find(column) for column in ATIS_COLUMNS)
            require(published, f"{row.place}: {len(tags)} tags for {len(tokens)} words. Give each word one tag.")
            return Tagged(row.place, tokens, None, intent, misaligned=True)
        return Tagged(row.place, tokens, [standard_tag(str(tag)) or self._named(tag, row) for tag in tags], intent)

    def _named(self, tag: Any, row: Row) -> str:
        if str(tag).isdecimal():
            mend = "List the tags in the order of their numbers, as in --tag_names O B-PER I-PER."
            require(int(tag) < len(self.tag_names or ()), f"{row.place}: the tag {tag} has no name. {mend}")
            tag = (self.tag_names or [])[int(tag)]
        return checked_tag(str(tag), row.place)


def _listed(row: Row, named: str | None, usual: tuple[str, ...]) -> list[Any] | None:
    if named and (value := row.find(named)) is None:
        row.text(named, allow_empty=True)  # It refuses a column that the row lacks.
    elif not named:
        value = next((found for column in usual if (found := row.find(column)) is not None), None)
        singular = (found for column in usual if isinstance(found := row.find(column.removesuffix("s")), list))
        value = next(singular, None) if value is None else value
    if isinstance(value, str):
        if value.startswith("[") and value.endswith("]") and "' '" not in value:  # As pandas saves a list.
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                return list(ast.literal_eval(value))
        return [word for word in with_plain_spaces(value).strip().split(" ") if word]
    return value if isinstance(value, list | None) else [value]


def _number(column: str | None, source: Source) -> int | None:
    if column is None:
        return None
    require(column.isdecimal() and int(column), f"{source}: no header names {column!r}. Give its number, from 1.")
    return int(column) - 1
