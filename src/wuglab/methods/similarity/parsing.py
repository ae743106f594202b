"""Dependency trees without punctuation, from spaCy or from CoNLL-U."""

import re
import runpy
import string
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from wuglab.data.treebanks import COLUMNS, Tree
from wuglab.errors import InputError, first_line, require
from wuglab.methods.text import letters

PUNCTUATION_AS_SPACES = str.maketrans(dict.fromkeys(string.punctuation, " "))
MAX_WORDS = 300  # The tree edit distance is cubic.
CHECKED_WORDS, MIN_STOP_WORD_SHARE = 300, 0.15
WRITTEN_WITH_STOP_WORDS = ("en", "de", "fr", "es", "nl", "it", "pt")
FEATS, XPOS = COLUMNS.index("feats"), COLUMNS.index("xpos")


class Parse(NamedTuple):
    words: list[str]
    heads: list[int]  # -1 for the root.
    features: list[str]
    tags: list[str]


@cache
def spacy_model(name: str) -> Any:
    import spacy

    try:
        return spacy.load(name, exclude=["ner", "lemmatizer"])
    except (OSError, ImportError) as error:
        mend = f"Run `python -m spacy download {name}`, or give --parses_file."
        raise InputError(f"spaCy cannot load {name} ({first_line(error).partition('. ')[0]}). {mend}") from error


def model_name(language: str, chosen: Mapping[str, str]) -> str:
    return chosen.get(language) or f"{language}_core_{'web' if language in ('en', 'zh') else 'news'}_sm"


def require_language(texts: Iterable[str], language: str) -> None:
    """A parser gives a tree for text in any language, so a mix-up would pass unnoticed."""
    if language in WRITTEN_WITH_STOP_WORDS:
        # Importing spaCy would take seconds, and torch with it.
        package = Path(str(getattr(find_spec("spacy"), "origin", ""))).parent
        common = runpy.run_path(str(package / "lang" / language / "stop_words.py"))["STOP_WORDS"]
        found = re.findall(r"[^\W\d]+", " ".join(texts).lower())
        require(
            len(found) < CHECKED_WORDS or sum(word in common for word in found) >= MIN_STOP_WORD_SHARE * len(found),
            f"One side of the pairs does not look like {language}. For pairs in two languages, name the columns src "
            "and mt or give --layout; and name the languages with --source_language and --target_language.",
        )


def parse(model: str, texts: Sequence[str]) -> list[Parse | None]:
    """Each text as one sentence."""
    nlp = spacy_model(model)
    documents = [nlp.make_doc(" ".join(text.translate(PUNCTUATION_AS_SPACES).split())) for text in texts]
    usable = [document for document in documents if 0 < len(document) <= MAX_WORDS]
    for document in usable:
        for token in document:
            token.is_sent_start = not token.i
    parsed = iter(nlp.pipe(usable))
    return [_from_document(next(parsed)) if 0 < len(document) <= MAX_WORDS else None for document in documents]


def _from_document(document: Any) -> Parse:
    rows = ((own.text, -1 if own.head.i == own.i else own.head.i, str(own.morph), own.tag_) for own in document)
    return Parse(*map(list, zip(*rows, strict=True)))


def given_parses(trees: Iterable[Tree]) -> dict[str, Parse]:
    """By their letters. The children of a punctuation mark go to its head."""
    found = {}
    for tree in trees:
        kept = [at for at, word in enumerate(tree.words) if word.translate(PUNCTUATION_AS_SPACES).strip()]
        numbers, heads = {-1: -1} | {at: number for number, at in enumerate(kept)}, []
        for at in kept:
            while (at := tree.heads[at]) not in numbers:
                pass
            heads.append(numbers[at])
        words, features, tags = (
            [own[at] for at in kept] for own in (tree.words, tree.column(FEATS), tree.column(XPOS))
        )
        if 0 < len(kept) <= MAX_WORDS:
            found[letters("".join(words))] = Parse(words, heads, [own.strip("_") for own in features], tags)
    return found
