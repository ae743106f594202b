"""LEX, the overlap of words."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

SENTENCE_END = re.compile(r"(?<=\w\w[.!?]) (?=[A-Z\"“])")
HAN = re.compile(r"([\u3400-\u9fff\u3000-\u303f\uff00-\uffef])")


@cache
def _treebank() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()


@lru_cache(2**16)
def words(text: str, by_sentence: bool = False) -> tuple[str, ...]:
    """Treebank-style tokens, and Chinese by character. Only a sentence's last full stop is split off."""
    parts = SENTENCE_END.split(text) if by_sentence else [text]
    return tuple(word for part in parts for word in _treebank().tokenize(HAN.sub(r" \1 ", part)))


def bleu1(reference: Sequence[str], candidate: Sequence[str], lowercase: bool = False) -> float:
    """Unsmoothed."""
    if not candidate:
        return 0.0
    sides = [Counter(map(str.lower, own) if lowercase else own) for own in (reference, candidate)]
    return (sides[0] & sides[1]).total() / len(candidate) * min(1, math.exp(1 - len(reference) / len(candidate)))


def lex(reference: str, candidate: str, lowercase: bool = False) -> float:
    return bleu1(words(reference), words(candidate), lowercase)
