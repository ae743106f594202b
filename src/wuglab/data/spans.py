"""Spans that travel inside their text, so that they survive splitting, reordering and joining."""

import re
from collections.abc import Iterable

# Unicode sets these aside for a program's own use.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
MARK = re.compile(f"([{OPEN}{CLOSE}])")
TAGGED = re.compile(r"<([a-z]{2,3}(?:-[a-z]+)*)>([^<]*+(?:<(?!/?[a-z-]+>)[^<]*+)*+)</\1>")

Span = tuple[int, int]


def unmarked(text: str) -> str:
    return text.replace(OPEN, "").replace(CLOSE, "")


def from_tags(text: str) -> str:
    """EntityCS writes `<de>Fähre</de>`."""
    return TAGGED.sub(rf"{OPEN}\2{CLOSE}", unmarked(text))


def marked(text: str, spans: Iterable[Span]) -> str | None:
    """None if a span is empty, outside the text or inside another."""
    text, parts, done = MARK.sub("\ufffd", text), [], 0
    for start, end in sorted(spans):
        if not done <= start < end <= len(text):
            return None
        parts += [text[done:start], OPEN, text[start:end], CLOSE]
        done = end
    return "".join([*parts, text[done:]])


def split_marks(text: str) -> tuple[str, list[Span]]:
    """A span that a sentence boundary has cut runs to that end of the text."""
    first, *rest = MARK.split(text)
    plain, spans, start = [first], [], 0
    length = len(first)
    for mark, part in zip(rest[::2], rest[1::2], strict=True):
        if mark == CLOSE:
            spans.append((start, length))
        start = length
        plain.append(part)
        length += len(part)
    if rest and rest[-2] == OPEN:
        spans.append((start, length))
    return "".join(plain), spans
