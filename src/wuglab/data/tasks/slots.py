"""The rows of MTOP (Li et al., 2021) and MASSIVE (FitzGerald et al., 2022), whose slots are spans of text."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from wuglab.data.tables import MAX_TITLE_LINES, Row, tab_cells
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.tags import Tagged, tags_by_overlap
from wuglab.errors import InputError, require

MTOP_COLUMNS = 8
MTOP_SLOT = re.compile(r"(\d+):(\d+):(?:SL:)?(\S+)")
MASSIVE_SLOT = re.compile(r"\[ ?([^\[\]:\s]+) ?: ?([^\[\]]*)\]")
BY_CHARACTER = ("ja-JP", "zh-CN", "zh-TW")


def is_mtop(source: Source) -> bool:
    return any("tokenSpans" in line for _, line in islice(source.lines(), MAX_TITLE_LINES))


def read_mtop(source: Source) -> Iterator[Tagged]:
    for number, line in source.lines():
        if not line.strip():
            continue
        place, cells = f"{source}, line {number}", tab_cells(line.rstrip())
        require(len(cells) == MTOP_COLUMNS, f"{place}: {len(cells)} tab-separated columns, where MTOP has 8. Mend it.")
        try:
            words = json.loads(cells[7])
            tokens = [str(token) for token in words["tokens"]]
            # Offsets may count bytes, so they are only ever compared with each other.
            spans = [(int(own["start"]), int(own["start"]) + int(own["length"])) for own in words["tokenSpans"]]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise InputError(f"{place}: the last column is not JSON with tokens and tokenSpans. Mend it.") from error
        require(tokens and len(tokens) == len(spans), f"{place}: needs tokens, and a span for each. Mend it.")
        slots = []
        for slot in filter(None, map(str.strip, re.split("[,，]", cells[2]))):
            if not (match := MTOP_SLOT.fullmatch(slot)):
                raise InputError(f"{place}: the slot {slot[:80]!r} is not start:end:SL:NAME. Mend it.")
            slots.append((int(match[1]), int(match[2]), match[3]))
        intent = cells[1].strip().removeprefix("IN:") or None
        yield Tagged(place, tokens, tags_by_overlap(spans, slots, place) if intent or slots else None, intent)


def massive_words(row: Row) -> tuple[list[str], list[str] | None]:
    annotated = row.label("annot_utt")
    text, slots = "", []
    # The pieces come as text, slot name, slot text, text, and so on.
    pieces = MASSIVE_SLOT.split(annotated) if annotated else [row.text("utt")]
    for index in range(0, len(pieces), 3):
        stray = annotated and re.search(r"[\[\]]", pieces[index]) and pieces[index].strip() not in str(row.find("utt"))
        require(not stray, f"{row.place}: annot_utt has a stray bracket. Write a slot as [name : words].")
        text += pieces[index]
        if index + 1 < len(pieces):
            slots.append((len(text), len(text := text + pieces[index + 2].rstrip()), pieces[index + 1]))
    by_character = (row.label("locale") or "").replace("_", "-") in BY_CHARACTER
    words = list(re.finditer(r"(?<!\S)[!-~]+(?!\S)|\S" if by_character else r"\S+", text))
    tags = tags_by_overlap([word.span() for word in words], slots, row.place) if annotated else None
    return [word[0] for word in words], tags
