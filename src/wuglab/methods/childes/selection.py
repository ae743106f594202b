"""Which utterances go into the corpus, and how they are written."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from wuglab.data.childes.speech import Transcript, Utterance
from wuglab.errors import require
from wuglab.options import option, require_at_least

logger = logging.getLogger(__name__)

CHILD_ROLES = ("Target_Child", "Child")
VAGUE_ROLES = ("Participant", "Unidentified")


def _folded(names: Sequence[str] | None) -> set[str]:
    return {name.casefold() for name in names or ()}


@dataclass(frozen=True)
class Selection:
    """Selection and spelling"""

    roles: list[str] | None = option(None, "Such as Mother Father, or all. Unset: all but Target_Child and Child.")
    exclude_roles: list[str] | None = option(None, "Speakers to drop as well, such as Investigator.")
    min_age_days: float | None = option(None, "Of the target child. Drops transcripts without an age.")
    max_age_days: float | None = option(None, "Of the target child. Drops transcripts without an age.")
    sex: Literal["female", "male"] | None = option(None, "Of the target child.")
    languages: list[str] | None = option(None, "Of an utterance, such as eng.")
    collections: list[str] | None = option(None, "Such as Eng-NA. Only childes-db tables name one.")
    keep_unintelligible: bool = option(False, "Keep the other words of an utterance that has xxx, yyy or www.")
    lowercase: bool = option(True, "Lower-case the text.")
    respellings: list[str] | None = option(None, "Whole words to replace, such as 'gimme=give me'.")

    def __post_init__(self) -> None:
        require_at_least(0, self, "min_age_days", "max_age_days")
        for entry in self.respellings or ():
            old, _, new = entry.partition("=")
            require(len(old.split()) == 1 and new.strip(), f"--respellings {entry}: write it as 'word=other words'.")

    def keep(self, transcript: Transcript, counts: Counter[str]) -> list[Utterance]:
        """With `words` as they are written. Each of the others is counted under the first reason that applies."""
        counts["utterances_read"] += len(transcript.utterances)
        kept, general = [], self._reason_against_all(transcript)
        for utterance in transcript.utterances:
            if reason := general or self._reason_against(utterance):
                counts[f"dropped_{reason}"] += 1
            else:
                kept.append(utterance._replace(words=self._spelled(utterance.words, counts)))
        return kept

    def warn_of_roles(self, present: Collection[str]) -> None:
        for role in (*(self.roles or ()), *(self.exclude_roles or ())):
            if role.casefold() not in _folded([*present, "all"]):
                logger.warning("No speaker has the role %s. The roles are %s.", role, ", ".join(sorted(present)))
        for role in () if self.roles else VAGUE_ROLES:
            if role in present and role.casefold() not in self._excluded:
                logger.warning("Speakers with the role %s may be children. --exclude_roles drops them.", role)

    def _reason_against_all(self, transcript: Transcript) -> str | None:
        age, oldest = transcript.age_days, float("inf") if self.max_age_days is None else self.max_age_days
        if (
            self.collections
            and transcript.collection
            and transcript.collection.casefold() not in _folded(self.collections)
        ):
            return "collection"
        if age is None and (self.min_age_days, self.max_age_days) != (None, None):
            return "unknown_age"
        if age is not None and not (self.min_age_days or 0) <= age <= oldest:
            return "age"
        return "sex" if self.sex and (transcript.sex or "").casefold() != self.sex else None

    def _reason_against(self, utterance: Utterance) -> str | None:
        role = utterance.role.casefold()
        if role in self._excluded or (self._roles and role not in self._roles):
            return "role"
        if self._languages and (utterance.language or "").casefold() not in self._languages:
            return "language"
        if utterance.flaw and not (self.keep_unintelligible and utterance.flaw == "unintelligible"):
            return utterance.flaw
        return None if utterance.words else "no_words"

    def _spelled(self, words: str, counts: Counter[str]) -> str:
        if self._respellings and not self._respellings.keys().isdisjoint(words.lower().split()):
            counts["utterances_respelled"] += 1
            words = " ".join(self._respelled(word) for word in words.split())
        return words.lower() if self.lowercase else words

    def _respelled(self, word: str) -> str:
        new = self._respellings.get(word.lower(), word)
        return new[0].upper() + new[1:] if word[0].isupper() else new

    @cached_property
    def _roles(self) -> set[str]:
        return set() if "all" in _folded(self.roles) else _folded(self.roles)

    @cached_property
    def _excluded(self) -> set[str]:
        return _folded(self.exclude_roles) | _folded(() if self.roles else CHILD_ROLES)

    @cached_property
    def _languages(self) -> set[str]:
        return _folded(self.languages)

    @cached_property
    def _respellings(self) -> dict[str, str]:
        pairs = (entry.split("=", 1) for entry in self.respellings or ())
        return {old.strip().lower(): new.strip() for old, new in pairs}
