"""A Wikipedia XML dump: what its header says about the wiki, and its articles and redirects."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from wuglab.data.wiki.dumps import Dump
from wuglab.errors import InputError, require

PAGE_END = b"</page>"
SECTION_REDIRECT = re.compile(r"[^\[]*\[\[[^\]#|]*#\s*[^\]\s|]")


class Site(NamedTuple):
    name: str  # As in Wikidata's sitelinks: enwiki.
    language: str
    namespaces: tuple[tuple[int, str], ...]


class Page(NamedTuple):
    id: int
    title: str
    text: str
    redirect: str | None

    @property
    def redirects_to_section(self) -> bool:
        return bool(SECTION_REDIRECT.match(self.text))


def normal_title(target: str) -> str:
    """MediaWiki's rule: only the first letter changes case, so `red hat` is not `Red Hat`."""
    title = " ".join(html.unescape(unquote(target)).partition("#")[0].replace("_", " ").replace("\u200e", "").split())
    first = title[:1].upper()
    return first + title[1:] if len(first) == 1 else title


class WikipediaDump(Dump):
    opening = b"<page>"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        header = self.head.partition(self.opening)[0].decode(errors="replace")
        name, language = re.search(r"<dbname>(\w+)<", header), re.search(r'<mediawiki [^>]*xml:lang="([\w-]+)"', header)
        if not name or not language:
            raise InputError(f"{path}: has no MediaWiki header with <dbname>. Name a pages-articles XML dump.")
        namespaces = re.findall(r'<namespace key="(-?\d+)"[^>/]*>([^<]+)<', header)
        self.site = Site(name[1], language[1], tuple((int(key), html.unescape(own)) for key, own in namespaces))

    def is_end(self, record: bytes) -> bool:
        return record.rstrip().endswith(b"</mediawiki>")

    def pages(self, records: Iterable[bytes], counts: Counter[str]) -> Iterator[Page]:
        """Those of the main namespace, with their last revision."""
        for record in records:
            if not record.startswith(self.opening):
                continue
            try:
                page = ElementTree.fromstring(record[: record.rfind(PAGE_END) + len(PAGE_END)])
                number = int(page.findtext("id", ""))
            except (ElementTree.ParseError, ValueError) as error:
                title = re.search(b"<title>([^<]*)", record)
                which = f"the page {title[1].decode(errors='replace')!r}" if title else "a page"
                raise InputError(f"{self.path}: {which} is not valid ({error}). Download the dump again.") from error
            require(
                page.find("ns") is not None, f"{self.path}: page {number} has no <ns>. Use a dump from 2012 or later."
            )
            if page.findtext("ns") != "0":
                counts["pages_of_other_namespaces"] += 1
                continue
            redirect, text = page.find("redirect"), page.findtext("revision[last()]/text") or ""
            yield Page(
                number, page.findtext("title", ""), text, None if redirect is None else redirect.get("title", "")
            )
