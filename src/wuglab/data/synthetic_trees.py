"""The synthetic treebank behind `--sample`: toy English, and respellings of it with adjectives after nouns."""

import random
from pathlib import Path

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest
from wuglab.data.synthetic import ADJECTIVES, NOUNS, PREPOSITIONS, TRANSITIVES
from wuglab.data.tasks.synthetic import SPELLINGS

SIZES = {"train": 200, "dev": 30, "test": 30}
ADVERBS = {"today": "ARGM-TMP", "again": "ARGM-TMP", "outside": "ARGM-LOC", "gladly": "ARGM-MNR"}

Word = dict  # With a form, upos, feats, deprel, role, and the word that is its head.


def _word(form: str, upos: str, deprel: str, head: Word | None, feats: str = "_", role: str = "_") -> Word:
    return {"form": form, "upos": upos, "deprel": deprel, "head": head, "feats": feats, "role": role}


def _phrase(rng: random.Random, head: Word, relation: str, adjective_first: bool, plural: bool) -> list[Word]:
    noun = _word(rng.choice(NOUNS) + "s" * plural, "NOUN", relation, head, f"Number={'Plur' if plural else 'Sing'}")
    adjectives = [_word(form, "ADJ", "amod", noun) for form in rng.sample(ADJECTIVES, rng.randrange(3))]
    words = [_word("the", "DET", "det", noun), *([*adjectives, noun] if adjective_first else [noun, *adjectives])]
    if relation == "nmod":
        return [_word(rng.choice(PREPOSITIONS), "ADP", "case", noun), *words]
    return words + (_phrase(rng, noun, "nmod", adjective_first, rng.random() < 0.5) if rng.random() < 0.4 else [])


def _sentence(rng: random.Random, language: str) -> str:
    plural, english, adverb = rng.random() < 0.5, language == "en", rng.choice(list(ADVERBS))
    verb = _word(rng.choice(TRANSITIVES) + "s" * (not plural), "VERB", "root", None)
    words = [
        *_phrase(rng, verb, "nsubj", english, plural),
        verb,
        *_phrase(rng, verb, "obj", english, rng.random() < 0.5),
    ]
    words += [_word(adverb, "ADV", "advmod", verb, role=ADVERBS[adverb]), _word(".", "PUNCT", "punct", verb)]
    numbers = {id(word): number for number, word in enumerate(words, start=1)}
    lines = []
    for word in words:
        form, head = word["form"].translate(SPELLINGS[language]), numbers.get(id(word["head"]), 0)
        cells = (
            numbers[id(word)],
            form,
            "_",
            word["upos"],
            "_",
            word["feats"],
            head,
            word["deprel"],
            "_",
            "_",
            word["role"],
        )
        lines.append("\t".join(map(str, cells)) + "\n")
    return "".join(lines) + "\n"


def _build(folder: Path) -> None:
    rng = random.Random(0)
    for language in SPELLINGS:
        (folder / language).mkdir()
        for split, size in SIZES.items():
            text = "".join(_sentence(rng, language) for _ in range(size))
            (folder / language / f"{split}.conllu").write_text(text, encoding="utf-8")


def treebank_sample() -> str:
    return str(cached_folder("samples", content_digest(Path(__file__)), _build))
