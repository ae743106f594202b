"""The synthetic idioms behind `--sample`: the words around an expression give away how it is used."""

import json
import random
from pathlib import Path
from typing import Any

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest

# As in MAGPIE's type-based split, no idiom is in two splits.
IDIOMS = {
    "train": {
        "spill the beans": "spilled the beans",
        "break the ice": "broke the ice",
        "rock the boat": "rocked the boat",
        "pull someone's leg": "pulled his leg",
        "hit the roof": "hit the roof",
        "drop the ball": "dropped the ball",
    },
    "validation": {"miss the boat": "missed the boat", "draw the line": "drew the line"},
    "test": {"jump the gun": "jumped the gun", "pull the plug": "pulled the plug", "bite the dust": "bit the dust"},
}
SIZES = {"train": 320, "validation": 40, "test": 60}
SUBJECTS = ["Anna", "Omar", "The mayor", "Our neighbour", "Mei", "The new clerk"]
ENDINGS = {
    "i": ["during the talks", "in the debate", "at the board meeting", "over the budget"],
    "l": ["in the shed", "with a wet hand", "beside the kitchen sink", "down by the lake"],
}
NEIGHBOURS = ["It was a long day .", "Nobody said a word .", "Then it began to rain .", "We went home early ."]
NEWS = "news.txt"


def _record(rng: random.Random, split: str) -> dict[str, Any]:
    (idiom, words), label, subject = rng.choice(list(IDIOMS[split].items())), rng.choice("iil"), rng.choice(SUBJECTS)
    context = rng.sample(NEIGHBOURS, 4)
    context.insert(2, f"{subject} {words} {rng.choice(ENDINGS[label])} .")
    offsets = [[len(subject) + 1, len(subject) + 1 + len(words)]]
    return {"idiom": idiom, "context": context, "offsets": offsets, "label": label, "variant_type": "inflection"}


def _build(folder: Path) -> None:
    rng = random.Random(0)
    for split, size in SIZES.items():
        lines = (json.dumps(_record(rng, split)) + "\n" for _ in range(size))
        (folder / f"typebased_{split}.jsonl").write_text("".join(lines), encoding="utf-8")
    news = [
        f"On day {day} a reporter {words} {rng.choice(ENDINGS[rng.choice('il')])}. Little else happened.\n"
        for day in range(1, 13)
        for own in IDIOMS.values()
        for words in own.values()
    ]
    (folder / NEWS).write_text("".join(news), encoding="utf-8")


def idiom_sample() -> Path:
    """A dataset in MAGPIE's format, and a corpus beside it."""
    return cached_folder("samples", content_digest(Path(__file__)), _build)
