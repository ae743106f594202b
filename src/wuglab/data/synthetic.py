"""The synthetic sample behind `--sample`: a toy English grammar, its corpus, and minimal pairs outside it."""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest
from wuglab.data.frequencies import DEFAULT_COLUMN

CORPUS_SENTENCES = 20_000
PAIRS_PER_PARADIGM = 50

NOUNS = "cat dog bird frog duck horse rabbit tiger farmer teacher doctor pilot baker singer friend driver".split()
PEOPLE = {
    "herself": "girl queen mother sister aunt woman".split(),
    "himself": "boy king father brother uncle man".split(),
}
ADJECTIVES = "big small happy sleepy young quiet clever hungry brave tired".split()
INTRANSITIVES = "sleep laugh smile arrive wait fall swim yawn".split()
TRANSITIVES = "like follow find help visit see pull need".split()
PAST_TRANSITIVES = "saw hurt washed blamed taught drew".split()
PREPOSITIONS = "near behind beside with".split()
ADVERBS = "today again now outside here".split()


class Sample(NamedTuple):
    corpus: str
    suite: str  # In the zorro format.
    frequencies: str
    sentences: str


def _draw_pairs(rng: random.Random) -> dict[str, tuple[str, str]]:
    """A good and a bad sentence for each paradigm. Both numbers and genders are equally common in each."""
    pick = rng.choice
    plural = rng.random() < 0.5

    def phrase(is_plural: bool) -> str:
        return pick([f"{pick(ADJECTIVES)} ", ""]) + pick(NOUNS) + "s" * is_plural

    def agree(singular_form: str, plural_form: str) -> tuple[str, str]:
        return (plural_form, singular_form) if plural else (singular_form, plural_form)

    def fill(template: str, forms: tuple[str, str]) -> tuple[str, str]:
        return template.format(forms[0]), template.format(forms[1])

    subject, other = phrase(plural), phrase(rng.random() < 0.5)
    intransitive, transitive, adverb = pick(INTRANSITIVES), pick(TRANSITIVES), pick(ADVERBS)
    verb = agree(intransitive + "s", intransitive)
    reflexive, wrong_reflexive = rng.sample(list(PEOPLE), 2)
    person = f"{pick(ADJECTIVES)} {pick(PEOPLE[reflexive])}"
    return {
        "subject_verb-adjacent": fill(f"the {subject} {{}} {adverb} .", verb),
        "subject_verb-across_phrase": fill(f"the {subject} {pick(PREPOSITIONS)} the {other} {{}} .", verb),
        "subject_verb-question": fill(f"{{}} the {subject} {pick(ADJECTIVES)} {adverb} ?", agree("is", "are")),
        "determiner_noun-demonstrative": fill(f"we {transitive} {{}} {subject} .", agree("this", "these")),
        "anaphor-gender": fill(f"the {person} {pick(PAST_TRANSITIVES)} {{}} {adverb} .", (reflexive, wrong_reflexive)),
        "argument_structure-object": fill(f"the {subject} can {{}} the {other} .", (transitive, intransitive)),
    }


def _write_lines(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _build(folder: Path) -> None:
    rng = random.Random(0)
    suite: dict[str, dict[str, str]] = {paradigm: {} for paradigm in _draw_pairs(rng)}
    for paradigm, pairs in suite.items():
        while len(pairs) < PAIRS_PER_PARADIGM:
            pairs.update([_draw_pairs(rng)[paradigm]])
        _write_lines(folder / "suite" / f"{paradigm}.txt", [text for good in pairs for text in (pairs[good], good)])
    held_out = {good for pairs in suite.values() for good in pairs}
    corpus: list[str] = []
    while len(corpus) < CORPUS_SENTENCES:
        corpus += [good for good, _ in _draw_pairs(rng).values() if good not in held_out]
    _write_lines(folder / "corpus.txt", corpus[:CORPUS_SENTENCES])
    counts = Counter(" ".join(corpus[:CORPUS_SENTENCES]).split())
    _write_lines(folder / "frequencies.csv", [f"word,{DEFAULT_COLUMN}", *(f"{word},{n}" for word, n in counts.items())])
    _write_lines(folder / "synthetic.txt", [text for pairs in suite.values() for text in next(iter(pairs.items()))])


def sample() -> Sample:
    folder = cached_folder("samples", content_digest(Path(__file__)), _build)
    return Sample(*(str(folder / name) for name in ("corpus.txt", "suite", "frequencies.csv", "synthetic.txt")))
