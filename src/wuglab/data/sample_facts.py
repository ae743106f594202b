"""The few facts behind `wuglab facts --sample`."""

import csv
from pathlib import Path

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest

FILE = "capitals.csv"
TEMPLATES = {
    "en": "The seat of government of [X] is [Y].",
    "de": "Der Regierungssitz von [X] ist [Y].",
    "ru": "Правительство [X.Gen] находится в [Y.Ess].",
}
# In the order of those languages.
FACTS = [
    ("France Frankreich Франция", "Paris Paris Париж"),
    ("Austria Österreich Австрия", "Vienna Wien Вена"),
    ("Poland Polen Польша", "Warsaw Warschau Варшава"),
    ("Spain Spanien Испания", "Madrid Madrid Мадрид"),
    ("Kenya Kenia Кения", "Nairobi Nairobi Найроби"),
    ("Iceland Island Исландия", "Reykjavík Reykjavík Рейкьявик"),
]


def _build(folder: Path) -> None:
    with (folder / FILE).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "language", "template", "subject", "object"])
        for number, (subjects, objects) in enumerate(FACTS):
            rows = zip(TEMPLATES, TEMPLATES.values(), subjects.split(), objects.split(), strict=True)
            writer.writerows((number, *row) for row in rows)


def fact_sample() -> str:
    return str(cached_folder("samples", content_digest(Path(__file__)), _build) / FILE)
