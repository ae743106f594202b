"""Triples in which shared words point one way and meaning the other."""

import random
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from wuglab.data.triples import Triple
from wuglab.methods.similarity.lexical import lex
from wuglab.results.record import Score, score
from wuglab.results.statistics import proportion

Span = tuple[int, int]


def with_nouns_permuted(text: str, nouns: Sequence[Span], seed: int) -> str | None:
    """As after Freitag et al. (2020). The spacing stays, and so does a capital. None without two different nouns."""
    words = [text[start:end] for start, end in nouns]
    plain = [word.lower() if word.istitle() else word for word in words]
    if len(set(map(str.lower, plain))) < 2:
        return None
    rng, drawn = random.Random(f"{seed} {text}"), list(plain)
    while list(map(str.lower, drawn)) == list(map(str.lower, plain)):
        rng.shuffle(drawn)
    for (start, end), old, new in reversed(list(zip(nouns, words, drawn, strict=True))):
        text = text[:start] + (new[0].upper() + new[1:] if old.istitle() else new) + text[end:]
    return text


def paws_triples(pairs: Iterable[tuple[str, str, bool]], limit: int) -> list[Triple]:
    """From pairs that are paraphrases or not (Zhang et al., 2019): those whose overlap misleads most."""
    partners: dict[str, dict[bool, list[tuple[float, str]]]] = {}
    for one, other, same in pairs:
        for anchor, partner in ((one, other), (other, one)):
            if anchor.split() != partner.split():
                partners.setdefault(anchor, {}).setdefault(same, []).append((lex(anchor, partner), partner))
    extremes = ((anchor, min(own[True]), max(own[False])) for anchor, own in partners.items() if len(own) == 2)
    gaps = sorted(
        (low - high, Triple(anchor, far, near)) for anchor, (low, far), (high, near) in extremes if high > low
    )
    found, used = list[Triple](), set[str]()
    for _, triple in gaps:
        if used.isdisjoint(triple) and len(found) < limit:
            found.append(triple)
            used.update(triple)
    return found


def triple_scores(name: str, both: Sequence[tuple[float, float]]) -> Iterator[Score]:
    """A tie is no win."""
    for metric, side in (("paraphrase_mean", 0), ("adversary_mean", 1)):
        yield score(name, "test", metric, fmean(own[side] for own in both) if both else None, len(both))
    if both:
        value, low, high = proportion(sum(one > other for one, other in both), len(both))
        yield score(name, "test", "accuracy", value, len(both), low=low, high=high, ties=sum(a == b for a, b in both))
