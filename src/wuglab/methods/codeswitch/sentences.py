"""An article's sentences that have links and pass the filters."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sentencex

from wuglab.data.wiki.templates import HOLE
from wuglab.data.wiki.wikitext import END, START, Article
from wuglab.options import option, require_at_least, require_shares

RESIDUE = re.compile(
    r"\[\[|\]\]|\{\{|\}\}|\||</?[A-Za-z][^<>]{0,200}>|<ref|-->|://|&#?\w{1,32};|__[A-Z]|(?:span|style|scope|align|class)="
)
RESIDUE_SIGNS = re.compile(r"[\[\]{}|<>/&_=]")
OPEN_ENDS = tuple(":,;–—(")


class Sentence(NamedTuple):
    page_id: int
    parts: list[str]  # Text, a link's text, text, and so on.
    titles: list[str]


@dataclass(frozen=True)
class SentenceFilters:
    """Sentences. As in EntityCS, lengths include the markup of links"""

    max_links: int = option(10, "In a sentence.")
    min_characters: int = option(21, "Of a sentence.")
    max_words: int = option(128, "Of a sentence.")
    max_link_share: float = option(0.5, "Of the characters, in a sentence with one link.")
    section_links: bool = option(False, "Treat a link or redirect to a section as one to the whole article.")
    silent_templates: list[str] | None = option(None, "More templates that show nothing but a note or a banner.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_links", "min_characters", "max_words")
        require_shares(self, "max_link_share")

    def sentences(self, page_id: int, article: Article, language: str, counts: Counter[str]) -> Iterator[Sentence]:
        used = 0
        for text in _split(article.text, language):
            links = article.links[used : (used := used + text.count(START))]
            parts = text.replace(END, START).split(START)
            if cause := self._fault(text, parts, links):
                counts[f"dropped_{cause}"] += 1
            else:
                yield Sentence(page_id, parts, [title for title, _, _ in links])

    def _fault(self, text: str, parts: list[str], links: list[tuple[str, int, int]]) -> str | None:
        if not links:
            return "without_links"
        if HOLE in text or not all(map(str.strip, parts[1::2])):
            return "lost_text"
        if RESIDUE_SIGNS.search(text) and RESIDUE.search(text):
            return "markup_residue"
        if text.endswith(OPEN_ENDS) or text.startswith((f"Coach: {START}", ",", ";", ")")):
            return "fragments"
        if len(links) > self.max_links:
            return "too_many_links"
        characters = len(text) + sum(added - 2 for _, added, _ in links)
        if characters < self.min_characters:
            return "too_short"
        if text.count(" ") + 1 + sum(words for _, _, words in links) > self.max_words:
            return "too_long"
        if len(links) == 1 and len(parts[1]) + links[0][1] > self.max_link_share * characters:
            return "mostly_a_link"
        return None


def _split(text: str, language: str) -> Iterator[str]:
    """The splitter sees plain text, and none of its cuts falls inside a link or before a small letter."""
    for paragraph in text.split("\n"):
        parts = paragraph.replace(END, START).split(START)
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries(language, "".join(parts))]
        done = marks = 0
        passed = len(parts[0])  # Plain characters before the next mark.
        for end in ends[:-1]:
            # A link that ends at the cut goes before it, and one that starts there after it.
            while marks + 1 < len(parts) and (passed < end or (passed == end and marks % 2)):
                marks += 1
                passed += len(parts[marks])
            if marks % 2 == 0 and not paragraph[end + marks : end + marks + 1].islower():
                if sentence := paragraph[done : end + marks].strip():
                    yield sentence
                done = end + marks
        if sentence := paragraph[done:].strip():
            yield sentence
