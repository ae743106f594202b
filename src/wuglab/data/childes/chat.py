"""CHAT transcripts (MacWhinney, 2000), parsed by pylangacq."""

import logging
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from pylangacq import CHAT

from wuglab.data.childes.speech import NOT_UNDERSTOOD, Transcript, Utterance, plain_words
from wuglab.errors import InputError, first_line, require

logger = logging.getLogger(__name__)

DAYS_A_YEAR = 365.25
UNKNOWN_ROLE = "Unidentified"
OTHER_LANGUAGE = re.compile(r"\[- (\w+)\]")
ATTACHED_MARK = re.compile(r"""([?!])["”\s]*(?:\x15.*)?$""")
STATED_AGE = re.compile(r"^@ID:(?:[^|\n]*\|){3}([^|\n]+)\|(?:[^|\n]*\|){3}Target_Child|^@Age of", re.MULTILINE)
COMMENT = re.compile(r"\[[^]]*\]")


def read_chat(lines: Iterable[tuple[int, str]], name: str, place: str) -> Transcript:
    text = _checked_text(lines, place)
    try:
        # With a %mor tier that does not line up, pylangacq would give no words for the utterance.
        chat = CHAT.from_strs([text], parallel=False, strict=False, mor_tier=None, gra_tier=None)
    except ValueError as error:
        raise InputError(f"{place}: not readable as CHAT ({first_line(error)}). Check the file.") from error
    header = chat.headers()[0]
    roles = {speaker.code: speaker.role or UNKNOWN_ROLE for speaker in header.participants}
    require(roles, f"{place}: has no @Participants header, so it is no CHAT transcript. Add one, or leave it out.")
    children = [speaker for speaker in header.participants if speaker.role.casefold() == "target_child"]
    child = next((child for child in children if child.age), next(iter(children), None))
    if not (child and child.age) and STATED_AGE.search(text):
        logger.warning("%s: the child's age counts as unknown. Write it in the @ID line as 2;03.15.", place)
    language = next(iter(header.languages), None)
    spoken = (line for line in chat.utterances() if line.participant)
    return Transcript(
        name,
        next((speaker.corpus for speaker in header.participants if speaker.corpus), PurePosixPath(name).parts[0]),
        _days(child.age) if child and child.age else None,
        child.sex if child else None,
        None,
        [_utterance(line, roles, language, order) for order, line in enumerate(spoken)],
    )


def _checked_text(lines: Iterable[tuple[int, str]], place: str) -> str:
    """pylangacq passes over a line that it cannot place, which would lose its words."""
    kept: list[str] = []
    headers = 0
    for number, line in lines:
        if not line.strip():
            continue
        if line[0] not in "@*%\t " and kept:
            raise InputError(f"{place}, line {number}: starts with none of @, * and %. To continue a line, use a tab.")
        if (headers := headers + line.startswith("@Participants")) > 1:
            raise InputError(f"{place}, line {number}: a second transcript begins. Give each a file of its own.")
        if line[0] == "*" and ":" not in line:
            raise InputError(f"{place}, line {number}: no colon after the speaker's code. Write it as *MOT:.")
        if line[0] in "@*%" or kept:
            kept.append("\t" + line.lstrip() if line[0] == " " else line)
    return "".join(kept)


def _days(age: Any) -> float:
    return DAYS_A_YEAR * (age.years + (age.months or 0) / 12) + (age.days or 0)


def _utterance(line: Any, roles: dict[str, str], language: str | None, order: int) -> Utterance:
    speaker = line.participant
    raw, tokens = line.tiers[speaker], [token.word for token in line.tokens]
    terminator = tokens.pop() if tokens and not tokens[-1].strip('+/.?!"') else ""
    words, flaw = plain_words(" ".join(tokens)), None
    if "[" in raw or "]" in raw:
        if precode := OTHER_LANGUAGE.search(raw):
            language = precode[1]
        raw = COMMENT.sub(" ", raw)
    if words is None or "[" in raw or "]" in raw:
        flaw = "malformed"
    elif NOT_UNDERSTOOD.search(raw):  # The tokens lack these marks.
        flaw, words = "unintelligible", " ".join(NOT_UNDERSTOOD.sub("", words).split())
    terminator = terminator or "".join(ATTACHED_MARK.findall(raw))
    mark = "?" if "?" in terminator else "!" if "!" in terminator else "."
    return Utterance(words or "", mark, roles.get(speaker, UNKNOWN_ROLE), language, order, flaw)
