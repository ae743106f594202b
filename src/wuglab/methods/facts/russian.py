"""Russian names in their cases, by pymorphy3's dictionary."""

import re
from functools import cache, lru_cache
from typing import Any

RUSSIAN_CASES = {"gen": "gent", "dat": "datv", "acc": "accs", "ins": "ablt", "ess": "loct"}
GENDERS = {"masc": "masc", "fem": "femn"}
WORD = re.compile(r"[А-Яа-яЁё]+(?:-[А-Яа-яЁё]+)*")
DECLINED = ("NOUN", "ADJF", "PRTF")


@cache
def _analyser() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()


@lru_cache(2**16)
def _nominative(word: str, gender: str | None) -> Any:
    """A woman's surname that ends in a consonant has no feminine reading, and stays as it is."""
    readings = (own for own in _analyser().parse(word) if own.tag.case == "nomn" and own.tag.POS in DECLINED)
    fitting = (own for own in readings if not gender or (own.tag.gender in (gender, None) and own.tag.number == "sing"))
    return next(fitting, None)


def inflect_russian(name: str, case: str, gender: str | None) -> str:
    """Every word of a person's name, who has a `gender`. Of other names, the words up to the first noun."""
    words = [(word, _nominative(word[0], GENDERS.get(gender or ""))) for word in WORD.finditer(name.partition("(")[0])]
    head = next((at for at, (_, own) in enumerate(words) if not own or own.tag.POS == "NOUN"), len(words))
    animacy = "anim" if gender or any(own and own.tag.animacy == "anim" for _, own in words[: head + 1]) else "inan"
    for word, reading in reversed(words if gender else words[: head + 1]):
        if not reading or len(word[0]) == 1:
            continue
        # Only these forms show animacy. Asked for another, pymorphy3 would change the gender to find one.
        shows_animacy = reading.tag.gender == "masc" or reading.tag.number == "plur"
        wanted = {RUSSIAN_CASES[case], reading.tag.number}
        if form := (shows_animacy and reading.inflect(wanted | {animacy})) or reading.inflect(wanted):
            name = name[: word.start()] + _with_capitals(form.word, word[0]) + name[word.end() :]
    return name


def _with_capitals(text: str, model: str) -> str:
    parts = zip(text.split("-"), model.split("-"), strict=False)
    return "-".join(
        "".join(own.upper() if original[at : at + 1].isupper() else own for at, own in enumerate(part))
        for part, original in parts
    )
