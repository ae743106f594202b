"""The synthetic dumps behind `--sample`. The places are real, and all that is said of them is made up."""

import bz2
import json
import random
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from wuglab.data.cache import cached_folder
from wuglab.data.files import content_digest

PAGES, SENTENCES_A_PAGE = 120, 5
LANGUAGES = ("en", "de", "it", "ru")
LABELS = [
    ("Venice", "Venedig", "Venezia", "Венеция"),
    ("Munich", "München", "Monaco di Baviera", "Мюнхен"),
    ("Vienna", "Wien", "Vienna", "Вена"),
    ("Warsaw", "Warschau", "Varsavia", "Варшава"),
    ("Lisbon", "Lissabon", "Lisbona", "Лиссабон"),
    ("Prague", "Prag", "Praga", "Прага"),
    ("New York City", "New York City", "New York", "Нью-Йорк"),
]
SENTENCES = [
    "A slow ferry sails from [[@]] to [[@]] every morning.<ref>A timetable.</ref>",
    "The old road from [[@]] ends {{convert|#|km}} short of [[@]].",
    "In '''[[@]]''' about # bakers sell bread to visitors from [[Wug Island]].",
    "The choir of [[@]] sang # songs on its tour.{{citation needed}}",
]


def wikipedia_xml(pages: Iterable[tuple[str, str]], site: str = "en") -> str:
    """A dump of titles with their wikitext."""
    header = f'<mediawiki version="0.11" xml:lang="{site}">\n<siteinfo><dbname>{site}wiki</dbname><namespaces>'
    parts = [header, '<namespace key="1">Talk</namespace><namespace key="6">File</namespace></namespaces></siteinfo>\n']
    for number, (title, text) in enumerate(pages, start=1):
        target = text.partition("[[")[2].partition("]]")[0].partition("#")[0]
        redirect = f"<redirect title={quoteattr(target)} />" if text.startswith("#REDIRECT") else ""
        about = f"<title>{escape(title)}</title><ns>{int(title.startswith('Talk:'))}</ns><id>{number}</id>{redirect}"
        parts.append(f"<page>{about}<revision><id>1</id><text>{escape(text)}</text></revision></page>\n")
    return "".join([*parts, "</mediawiki>\n"])


def wikidata_json(items: Mapping[str, Mapping[str, str]], site: str = "en") -> str:
    """A dump of titles with their labels. The QIDs count from 1."""
    entities: Iterable[object] = (
        {
            "type": "item",
            "id": f"Q{number}",
            "labels": {code: {"language": code, "value": label} for code, label in labels.items()} or [],
            "sitelinks": {f"{site}wiki": {"site": f"{site}wiki", "title": title}},
        }
        for number, (title, labels) in enumerate(items.items(), start=1)
    )
    return "[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n"


def _build(folder: Path) -> None:
    rng = random.Random(0)

    def sentence() -> str:
        first, second = (labels[0] for labels in rng.sample(LABELS, 2))
        return rng.choice(SENTENCES).replace("@", first, 1).replace("@", second).replace("#", str(rng.randint(2, 99)))

    pages = ((f"Story {number}", " ".join(sentence() for _ in range(SENTENCES_A_PAGE))) for number in range(PAGES))
    (folder / "pages.xml.bz2").write_bytes(bz2.compress(wikipedia_xml(pages).encode()))
    items = {labels[0]: dict(zip(LANGUAGES, labels, strict=True)) for labels in LABELS}
    (folder / "items.json.bz2").write_bytes(bz2.compress(wikidata_json(items).encode()))


def _build_tagged(folder: Path) -> None:
    rng = random.Random(0)
    for column, language in enumerate(LANGUAGES):
        lines = []
        for _ in range(PAGES * SENTENCES_A_PAGE // (column + 1)):
            first, second = (f"<{language}>{labels[column]}</{language}>" for labels in rng.sample(LABELS, 2))
            lines.append(f"A slow ferry sails from {first} to {second} in {rng.randint(2, 99)} hours.\n")
        (folder / f"{language}.txt").write_text("".join(lines), encoding="utf-8")


def tagged_sample() -> str:
    """A small code-switched corpus, as a file for each language."""
    return str(cached_folder("samples", ["tagged", content_digest(Path(__file__))], _build_tagged))


def dump_sample() -> tuple[str, str]:
    folder = cached_folder("samples", content_digest(Path(__file__)), _build)
    return str(folder / "pages.xml.bz2"), str(folder / "items.json.bz2")
