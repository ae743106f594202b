"""The synthetic samples behind `--sample`: English from templates, and two invented languages that respell it."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest
from wuglab.data.tasks.synthetic_idioms import idiom_sample

SIZES = {"train": 320, "validation": 40, "test": 60}
# qaa to qtz are the ISO 639 codes for private use.
SPELLINGS = {"en": {}, "qaa": str.maketrans("ey", "äj"), "qab": str.maketrans("aoscw", "oazkv")}

FILLERS = {
    "PER": ["Anna", "Omar", "Mei", "Tomas", "Grace Miller", "Ravi Kumar", "Lena", "Peter Novak"],
    "LOC": ["Oslo", "Lima", "Cairo", "New York", "Kyoto", "South Africa", "Nairobi", "Lisbon"],
    "ORG": ["the Wug Society", "Blicket Bank", "Dax Motors", "Toma University"],
    "city": ["oslo", "lima", "new york", "cairo", "kyoto"],
    "time": ["noon", "six am", "nine tonight", "half past two"],
    "genre": ["jazz", "folk music", "opera", "hard rock"],
}
SENTENCES = [
    "PER moved to LOC last year .",
    "ORG opened an office in LOC .",
    "Yesterday PER met PER .",
    "PER works for ORG .",
    "The road from LOC to LOC is long .",
]
COMMANDS = {
    "weather": ["will it rain in city", "how cold is city at time"],
    "alarm": ["wake me at time", "set an alarm for time"],
    "music": ["play some genre", "put on genre at time"],
}
SENSES = {
    "bank": (["The _ lends money", "My _ raised its fees"], ["We fished from the _", "Reeds grow on the river _"]),
    "bat": (["A _ flew out of the cave", "The _ hunts moths"], ["She swung the _", "His wooden _ hit the ball"]),
    "spring": (["Flowers open in _", "We met last _"], ["The metal _ snapped", "A coiled _ drives the clock"]),
}
ENDINGS = ["", " today", " again", " as usual", " , they say"]

Draw = Callable[[random.Random, dict], dict[str, Any]]


def _filled(template: str, rng: random.Random, spelling: dict) -> tuple[list[str], list[str]]:
    tokens, tags = [], []
    for word in template.split():
        words = rng.choice(FILLERS[word]).split() if word in FILLERS else [word.translate(spelling)]
        tokens += words
        tags += [f"{'I' if index else 'B'}-{word}" if word in FILLERS else "O" for index in range(len(words))]
    return tokens, tags


def _sentence(rng: random.Random, spelling: dict) -> dict[str, Any]:
    return dict(zip(("tokens", "ner_tags"), _filled(rng.choice(SENTENCES), rng, spelling), strict=True))


def _command(rng: random.Random, spelling: dict) -> dict[str, Any]:
    intent = rng.choice(list(COMMANDS))
    tokens, tags = _filled(rng.choice(COMMANDS[intent]), rng, spelling)
    return {"tokens": tokens, "slot_tags": tags, "intent": intent}


def _pair(rng: random.Random, spelling: dict) -> dict[str, Any]:
    word, senses = rng.choice(list(SENSES)), [rng.randrange(2), rng.randrange(2)]
    row: dict[str, Any] = {"word": word.translate(spelling), "label": int(senses[0] == senses[1])}
    for number, sense in enumerate(senses, start=1):
        template = f"{rng.choice(SENSES[word][sense])}{rng.choice(ENDINGS)} ."
        start, sentence = template.index("_"), template.replace("_", word).translate(spelling)
        row |= {f"sentence{number}": sentence, f"start{number}": start, f"end{number}": start + len(word)}
    return row


TASKS: dict[str, Draw] = {"ner": _sentence, "slots": _command, "wic": _pair}


def _build(folder: Path) -> None:
    rng = random.Random(0)
    for task, draw in TASKS.items():
        for language, spelling in SPELLINGS.items():
            (folder / task / language).mkdir(parents=True)
            for split in SIZES if language == "en" else ("validation", "test"):
                lines = (json.dumps(draw(rng, spelling)) + "\n" for _ in range(SIZES[split]))
                (folder / task / language / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")


def task_sample(task: str) -> str:
    if task == "idioms":
        return str(idiom_sample())
    return str(cached_folder("samples", content_digest(Path(__file__)), _build) / task)
