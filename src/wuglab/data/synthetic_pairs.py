"""The synthetic pairs behind `--sample`, with their parses and a folder like WMT's. All scores are made up."""

import random
from pathlib import Path

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest

PAIRS, PARSES, SCORED, WMT = "pairs.tsv", "parses.conllu", "scores.csv", "wmt"
SIZE, SEGMENTS = 120, 20
NOUNS = ["dog", "cook", "pilot", "child", "farmer", "horse", "painter", "goose"]
VERBS = {"sees": "Tense=Pres", "follows": "Tense=Pres", "found": "Tense=Past", "called": "Tense=Past"}
ADJECTIVES, ADVERBS = ["old", "small", "tired", ""], ["today", "again", "", ""]
CHOICES = [ADJECTIVES, NOUNS, list(VERBS), ADJECTIVES, NOUNS, ADVERBS]


def _words(slots: list[str]) -> list[tuple[str, str, str, int]]:
    """Each with its tag, its features and its head's place in this list."""
    first, subject, verb, second, target, adverb = slots
    noun, adjective = ("NN", "Number=Sing"), ("JJ", "Degree=Pos")
    return [
        *(("The", "DT", "_", 2), (first, *adjective, 2), (subject, *noun, 3), (verb, "VB", VERBS[verb], -1)),
        *(("a", "DT", "_", 6), (second, *adjective, 6), (target, *noun, 3), (adverb, "RB", "_", 3)),
    ]


def _text(slots: list[str]) -> str:
    return " ".join(word for word, *_ in _words(slots) if word) + "."


def _parse(slots: list[str]) -> str:
    kept = {at: word for at, word in enumerate(_words(slots)) if word[0]}
    numbers = {-1: 0} | {at: number for number, at in enumerate(kept, start=1)}
    rows = (
        f"{numbers[at]}\t{w}\t_\tX\t{tag}\t{feats}\t{numbers[head]}\tdep\t_\t_\n"
        for at, (w, tag, feats, head) in kept.items()
    )
    return "".join(rows) + "\n"


def _build(folder: Path) -> None:
    rng = random.Random(0)

    def changed(slots: list[str], chance: float) -> tuple[list[str], float]:
        new = [rng.choice(own) if rng.random() < chance else old for old, own in zip(slots, CHOICES, strict=True)]
        return new, round(sum(one == other for one, other in zip(slots, new, strict=True)) / 1.2 - rng.random(), 2)

    references = [[rng.choice(own) for own in CHOICES] for _ in range(SIZE)]
    pairs = [(own, *changed(own, 0.5)) for own in references]
    files = {
        PAIRS: ["ref\tmt\tscore\n", *(f"{_text(one)}\t{_text(other)}\t{score}\n" for one, other, score in pairs)],
        PARSES: [_parse(slots) for pair in pairs for slots in pair[:2]],
        f"{WMT}/DA-seglevel.csv": ["LP DATA SYSTEM SID HUMAN\n"],
        f"{WMT}/DA-syslevel.csv": ["LP HUMAN SYSTEM\n"],
    }
    factors = [[rng.gauss() for _ in range(5)] for _ in range(SIZE)]
    files[SCORED] = ["sem,syn,lex,mor,by_words,by_meaning\n"]
    files[SCORED] += [f"{a},{b},{c},{d},{a + b + 3 * c + e},{3 * a + c - e}\n" for a, b, c, d, e in factors]
    for source in ("qaa", "qab"):
        files[f"{WMT}/newstest-{source}en-ref.en"] = [_text(own) + "\n" for own in references[:SEGMENTS]]
        for level in range(1, 5):
            system, outputs = f"system.{level}", [changed(own, level / 5) for own in references[:SEGMENTS]]
            files[f"{WMT}/newstest.{system}.{source}-en"] = [_text(own) + "\n" for own, _ in outputs]
            judged = (f"{source}-en newstest {system} {sid} {own[1]}\n" for sid, own in enumerate(outputs, start=1))
            files[f"{WMT}/DA-seglevel.csv"] += judged
            files[f"{WMT}/DA-syslevel.csv"].append(f"{source}-en {sum(own[1] for own in outputs):.2f} {system}\n")
    (folder / WMT).mkdir()
    for name, lines in files.items():
        (folder / name).write_text("".join(lines), encoding="utf-8")


def pair_sample(name: str) -> str:
    return str(cached_folder("samples", content_digest(Path(__file__)), _build) / name)
