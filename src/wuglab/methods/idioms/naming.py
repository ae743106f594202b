"""An expression as one token: its name, and its place in the text (Adiga, 2023)."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from wuglab.methods.text import letters

Naming = Literal["dictionary", "surface"]  # The study's options 1 and 2.
Placement = Literal["replace", "append"]


class Rewritten(NamedTuple):
    text: str
    spans: list[tuple[int, int]]  # Of each token.
    tokens: list[tuple[str, str]]  # Each name, with the words that it stands for.


def token_name(expression: str) -> str:
    """In lower case throughout, which an uncased tokenizer leaves as it is."""
    return f"id{letters(unicodedata.normalize('NFC', expression))}id"


def with_tokens(text: str, hits: Iterable[tuple[str, int, int]], naming: Naming, placement: Placement) -> Rewritten:
    """`hits` are idioms with their offsets, in reading order.

    An appended token follows the words after a slash, as in BERTRAM.
    """
    result, spans, tokens, done = "", [], [], 0
    for idiom, start, end in hits:
        words = idiom if naming == "dictionary" else text[start:end].strip()
        result += text[done:start] if placement == "replace" else f"{text[done:end].rstrip()} / "
        # The tokenizer finds the name as a whole word only.
        result += " " * _joins_words(result[-1:])
        tokens.append((name := token_name(words), words))
        spans.append((len(result), len(result) + len(name)))
        result, done = result + name + " " * _joins_words(text[end : end + 1]), end
    return Rewritten(result + text[done:], spans, tokens)


def _joins_words(character: str) -> bool:
    return bool(character) and unicodedata.category(character).startswith(("L", "M", "N", "Pc", "Cf"))
