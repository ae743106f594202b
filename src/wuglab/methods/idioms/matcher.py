"""Finding expressions in text. All share one trie of words, so a sentence costs the same however many there are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from wuglab.errors import require
from wuglab.methods.idioms import english
from wuglab.methods.idioms.english import CLAUSE_WORDS, FUNCTION_WORDS, OBJECTS, POSSESSIVES, PREPOSITIONS

# Words, clitics, and the marks that no expression reaches across. Hyphens and quotation marks are passed over.
TOKEN = re.compile(r"(?i)n't\b|\w+?(?=n't\b)|\w+|'(?:s|re|ve|ll|d|m)\b|(?<=s)'(?= \w)|--|[^\w\s'\"“”‘‐‑-]")
GLUED_BEFORE, GLUED_AFTER = re.compile(r"\w[-‐‑]"), re.compile(r"[-‐‑]\w|n't")
SLOT_WORDS = ("someone", "somebody", "something", "sb", "sth")
OWNER_WORDS = re.compile(r"(?i)\b(?:(?:someone|somebody|sb|one)'s|your)(?= )")
OBJECT, OWNER, SELF = "<object>", "<owner>", "<self>"
SAME_WORD = {"an": "a", "'": "'s"}
MAX_SLOT_WORDS = 3
MIN_STEM = 4
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, Japanese and Chinese.


class Hit(NamedTuple):
    idiom: str
    start: int  # In characters.
    end: int


class _Node:
    __slots__ = ("children", "idioms", "takes_modifier", "takes_object")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.idioms: list[tuple[str, bool, bool]] = []  # Each with whether it may inflect, and may have gaps.
        self.takes_modifier = self.takes_object = False


def _plain(text: str) -> str:
    return text.replace("’", "'")


def _pattern(idiom: str) -> list[str]:
    words = [word.lower() for word in TOKEN.findall(OWNER_WORDS.sub("_owner_", _plain(idiom)))]
    words = [SAME_WORD.get(word, word) for word in words if word[0].isalnum() or word[0] in "_'"]
    slots = {"_owner_": OWNER, "yourself": SELF, "oneself": SELF} | dict.fromkeys(SLOT_WORDS, OBJECT)
    # At the start it is the word itself: "something nasty in the woodshed".
    return [word if not at and word in SLOT_WORDS else slots.get(word, word) for at, word in enumerate(words)]


def _is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and word[0].isalnum()


class IdiomMatcher:
    """Whole words in any letter case, with inflections, slots such as `someone's`, and up to `max_gap` other words.

    Other words are a modifier before a content word, or a pronoun after the verb. An expression with one content
    word takes none, and one that opens with a preposition does not inflect: `at the seas` is not `at sea`.
    """

    def __init__(self, idioms: Iterable[str], max_gap: int = 1) -> None:
        require(not isinstance(idioms, str), "Give a list of idioms, and not one string.")
        self.max_gap, self._root = max_gap, _Node()
        self._bases: dict[str, set[str]] = {}  # From an inflected form.
        self.idioms = sorted(set(idioms))
        for idiom in self.idioms:
            self._add(idiom)

    def _add(self, idiom: str) -> None:
        words, node = _pattern(idiom), self._root
        require(any(word[0] != "<" for word in words), f"The expression {idiom[:80]!r} has no word. Remove it.")
        inflects = words[0] not in PREPOSITIONS
        verbs = {at for at, word in enumerate(words) if not at or words[at - 1] in ("not", "never", "and", "or")}
        has_gaps = sum(_is_content(word) or word in english.IRREGULAR for word in words) > 1
        for at, word in enumerate(words):
            if inflects and len(word) > 1 and (_is_content(word) or word in english.IRREGULAR):
                for form in english.verb_forms(word) if at in verbs else english.with_s(word):
                    self._bases.setdefault(form, set()).add(word)
            node.takes_modifier |= bool(at) and has_gaps and _is_content(word)
            node.takes_object |= at == 1 and has_gaps and inflects and word in PREPOSITIONS
            node = node.children.setdefault(word, _Node())
        node.idioms.append((idiom, inflects, has_gaps))

    def find(self, text: str) -> list[Hit]:
        """In reading order. Of overlapping hits the one with more own words wins, and then the shorter."""
        found, taken = [], set[int]()
        for *_, hit in sorted(self._candidates(text)):
            if taken.isdisjoint(range(hit.start, hit.end)):
                taken.update(range(hit.start, hit.end))
                found.append(hit)
        return sorted(found, key=lambda hit: hit.start)

    def _candidates(self, text: str) -> Iterator[tuple[int, int, bool, int, Hit]]:
        text = _plain(text)
        words = [SAME_WORD.get(word, word) for word in map(str.lower, TOKEN.findall(text))]
        spans: list[tuple[int, int]] = []
        for first, last, node, own, gaps, inflected in self._walk(words):
            spans = spans or [token.span() for token in TOKEN.finditer(text)]
            start, end = spans[first][0], spans[last - 1][1]
            # "to a T-shirt" holds no "to a T".
            if GLUED_AFTER.match(text, end) or GLUED_BEFORE.match(text, max(0, start - 2), start):
                continue
            for idiom, inflects, has_gaps in node.idioms:
                if (
                    (inflects or not inflected)
                    and (has_gaps or not gaps)
                    and ("," in idiom or "," not in words[first:last])
                ):
                    yield -own, last - first, inflected, start, Hit(idiom, start, end)

    def _walk(self, words: Sequence[str]) -> Iterator[tuple[int, int, _Node, int, int, bool]]:
        """Each path to an expression: its first word, its end, and its own words, gaps and whether it is inflected."""
        roots, size = self._root.children, len(words)
        opens = (at for at, word in enumerate(words) if word in roots or word in self._bases or word in POSSESSIVES)
        for first in opens:
            paths = [(self._root, first, 0, 0, False, False)]
            while paths:
                node, at, own, gaps, inflected, in_gap = paths.pop()
                if node.idioms and not in_gap:
                    yield first, at, node, own, gaps, inflected
                if at == size or not (children := node.children):
                    continue
                word = words[at]
                if word in children:
                    paths.append((children[word], at + 1, own + 1, gaps, inflected, False))
                for base in self._bases.get(word, ()):
                    if base in children and base != word:
                        paths.append((children[base], at + 1, own + 1, gaps, True, False))
                for slot in (OBJECT, OWNER, SELF):
                    if slot in children:
                        ends = _slot_ends(slot, words, at)
                        paths += [(children[slot], end, own, gaps, inflected, False) for end in ends]
                if word == "," and own:
                    paths.append((node, at + 1, own, gaps, inflected, True))
                elif gaps < self.max_gap and at + 1 < size and _is_gap(node, word, words[at + 1]):
                    paths.append((node, at + 1, own, gaps + 1, inflected, True))


def _is_gap(node: _Node, word: str, following: str) -> bool:
    if word in OBJECTS:
        return node.takes_object and following in PREPOSITIONS
    return node.takes_modifier and _is_content(word) and _is_content(following)


def _slot_ends(slot: str, words: Sequence[str], at: int) -> Iterator[int]:
    """A pronoun, or a short noun phrase."""
    if words[at] in {SELF: english.REFLEXIVES, OWNER: POSSESSIVES, OBJECT: OBJECTS}[slot]:
        yield at + 1
    for end in range(at + 1, min(at + MAX_SLOT_WORDS, len(words)) + 1) if slot != SELF else ():
        word = words[end - 1]
        if not _is_content(word):
            if end > at + 1 or word in CLAUSE_WORDS or word in PREPOSITIONS or not word.isalpha():
                return
        elif slot == OBJECT:
            yield end
        elif words[end : end + 1] == ["'s"]:
            yield end + 1


def locate(matcher: IdiomMatcher, sentence: str) -> list[tuple[int, int]]:
    """Where the matcher's one expression is, in a sentence that is known to hold it, in any language."""
    if hits := matcher.find(sentence):
        return [hit[1:] for hit in hits]
    (idiom,), found = matcher.idioms, []
    wanted = [word for word in _pattern(idiom) if word[0] not in "<'" and word not in english.ARTICLES]
    words = [word for word in TOKEN.finditer(_plain(sentence)) if word[0][0].isalnum()]
    for first in range(len(words)) if wanted else ():
        if _is_form_of(words[first][0], wanted[0]) and (last := _end_of(words, first, wanted[1:])) is not None:
            found.append((last - first, words[first].start(), words[last].end()))
    if not found and UNSPACED.search(idiom) and (at := sentence.find(idiom)) >= 0:
        return [(at, at + len(idiom))]
    return [min(found)[1:]] if found else []


def _end_of(words: Sequence[re.Match[str]], at: int, wanted: Sequence[str]) -> int | None:
    for word in wanted:
        near = range(at + 1, min(at + 2 + MAX_SLOT_WORDS, len(words)))
        if (at := next((own for own in near if _is_form_of(words[own][0], word)), -1)) < 0:
            return None
    return at


def _is_form_of(word: str, base: str) -> bool:
    """An English inflection, or the same stem with another short ending. A short word must be whole."""
    word, shared = word.lower(), len(list(takewhile(bool, map(eq, word.lower(), base))))
    if word == base or (len(base) > 1 and word in english.verb_forms(base) and base not in PREPOSITIONS):
        return True
    return shared >= max(MIN_STEM, len(base) - 2) and len(word) - shared <= 3
