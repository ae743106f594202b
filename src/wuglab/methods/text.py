"""Changes to text that training and scoring must make alike."""

import regex

NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
FINAL_MARKS = ".?!…。？！"


def without_final_mark(sentence: str) -> str:
    return sentence.rstrip(FINAL_MARKS + " \t\n\u00a0")


def letters(text: str) -> str:
    """What stays the same when a sentence is tokenised or typeset differently."""
    return NOT_LETTERS.sub("", text).casefold()
