"""Steps on text that several methods must take alike."""

from collections.abc import Iterable, Iterator

import regex

NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
FINAL_MARKS = ".?!…。？！"


def without_final_mark(sentence: str) -> str:
    return sentence.rstrip(FINAL_MARKS + " \t\n\u00a0")


def letters(text: str) -> str:
    """What stays the same when a sentence is tokenised or typeset differently."""
    return NOT_LETTERS.sub("", text).casefold()


def text_blocks(texts: Iterable[str], characters: int) -> Iterator[list[str]]:
    block, size = [], 0
    for text in texts:
        block.append(text)
        if (size := size + len(text)) >= characters:
            yield block
            block, size = [], 0
    if block:
        yield block
