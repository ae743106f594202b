"""The map of syntax: one HTML file with its data and plotly.js inside."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from wuglab.results.tables import write_csv

PAGE, POINTS = "map.html", "points"
COLUMNS = ("x0", "x1", "relation", "sentence", "idx", "word", "lang", "head_idx")


class Dependency(NamedTuple):
    language: str
    words: tuple[str, ...]
    word: int
    head: int
    relation: str


def write_map(folder: Path, title: str, points: Sequence[Dependency], layouts: Mapping[str, np.ndarray]) -> None:
    from plotly.offline import get_plotlyjs  # From an extra.

    sentences = {words: number for number, words in enumerate(dict.fromkeys(point.words for point in points))}
    languages, relations = (
        list(dict.fromkeys(point.language for point in points)),
        sorted({point.relation for point in points}),
    )
    data = {
        "sentences": list(sentences),
        "languages": languages,
        "relations": relations,
        "points": [
            [sentences[own.words], own.word, own.head, languages.index(own.language), relations.index(own.relation)]
            for own in points
        ],
        "layouts": [[name, *places.astype(float).round(3).T.tolist()] for name, places in layouts.items()],
    }
    environment = Environment(loader=PackageLoader("wuglab.reports"), autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = environment.get_template(PAGE).render(title=title, data=data, plotly=get_plotlyjs())
    (folder / PAGE).write_text(page, encoding="utf-8")
    for name, places in layouts.items():
        rows = (
            (*place, own.relation, " ".join(own.words), own.word, own.words[own.word], own.language, own.head)
            for own, place in zip(points, places.astype(float).round(4).tolist(), strict=True)
        )
        write_csv(folder / POINTS / f"{name}.tsv", COLUMNS, (dict(zip(COLUMNS, row, strict=True)) for row in rows))
