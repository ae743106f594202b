"""What both readers give: transcripts whose utterances are plain words."""

from typing import NamedTuple

import regex

NOT_UNDERSTOOD = regex.compile(r"(?<![\p{L}\p{M}'-])(?:xxx|yyy|www|xx|yy)(?![\p{L}\p{M}'-])|\ufffd")
PLAIN = regex.compile(r"[a-zA-Z' ]*")
# Stuttered parts, older files' pauses and omitted words, and suffixes such as @s:spa.
NOT_SPOKEN = regex.compile(r"↫[^↫]*↫|(?<!\S)(?:#|0+\p{L})\S*|@\S*")
BETWEEN_WORDS = regex.compile(r"[+_,;‡„.?!~]")
STRAY = regex.compile(r"[][&%*<>=$/\\|]")
PROSODY = regex.compile(r"[^\p{L}\p{M}\p{N}\u200c\u200d' -]|[ˈˌː]")


class Utterance(NamedTuple):
    words: str
    mark: str
    role: str
    language: str | None
    order: int
    flaw: str | None  # "unintelligible" or "malformed".


class Transcript(NamedTuple):
    """A whole transcript, or some rows of one."""

    name: str
    corpus: str
    age_days: float | None
    sex: str | None
    collection: str | None
    utterances: list[Utterance]
    database_id: str | None = None


def plain_words(text: str) -> str | None:
    """The words without CHAT's marks, or None if a code is broken so that they cannot be told from it."""
    if not PLAIN.fullmatch(text):
        text = BETWEEN_WORDS.sub(" ", NOT_SPOKEN.sub("", " ".join(text.replace("’", "'").split())))
        if STRAY.search(text):
            return None
        text = PROSODY.sub("", text)
    return " ".join(word for word in text.split() if word.strip("'-"))
