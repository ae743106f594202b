"""From wikitext to the running text of an article, in time linear in its size.

Links end up between START and END, and lost text as HOLE, so that their places survive every later change.
"""

import html
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from wuglab.data.wiki import templates
from wuglab.data.wiki.pages import Site, normal_title
from wuglab.data.wiki.templates import HOLE, SOUND

START, END = "\x01", "\x02"
GAP = "\x05"  # Stands for removed brackets until the space before them has gone too.
NO_MARKS = dict.fromkeys(range(32))
BLOCK = "\n:\n"  # Like an indented line, it is dropped and interrupts the paragraph.
MAX_DEPTH = 6  # Of templates that are rendered inside each other.
FILE, CATEGORY = 6, 14

NOTES = ("ref", "references", "includeonly", "templatestyles", "indicator")
BLOCKS = (
    "gallery",
    "timeline",
    "imagemap",
    "table",
    "blockquote",
    "poem",
    "pre",
    "graph",
    "mapframe",
    "ul",
    "ol",
    "dl",
)
FORMULAS = ("math", "chem", "ce", "score", "hiero", "source", "syntaxhighlight", "maplink")
OPAQUE = re.compile(
    rf"<(?:!--|({'|'.join((*NOTES, *BLOCKS, *FORMULAS, 'nowiki'))})(?=[\s/>])([^<>]*+)>)", re.IGNORECASE
)
CLOSINGS = {name: re.compile(rf"</{name}\s*>", re.IGNORECASE) for name in (*NOTES, *BLOCKS, *FORMULAS, "nowiki")}
CLOSINGS[""] = re.compile("-->")
BRACES = re.compile(r"\{\{(?:[^{}]*+\}\})?|\}\}")
TEMPLATE_NAME = re.compile(r"\s*+(?:(formatnum):|([^|{}]{0,200}+))", re.IGNORECASE)
ARGUMENT_MARKS = re.compile(r"\{\{|\[\[|\}\}|\]\]|\|")
NAMED = re.compile(r"\s*+([\w -]{1,40}+)=")
AFTER_A_SENTENCE = re.compile(r"[ \t]*(\n|$| [A-Z])")
TAG = re.compile(
    r"<(?:(/?br|/?p|/?div|/?center)|/?(?:span|small|big|b|i|u|s|em|strong|su[bp]|code|tt|var|abbr|font|cite|q|kbd|samp|bdi|noinclude|onlyinclude|section|wbr))(?=[\s/>])[^<>]*+>",
    re.IGNORECASE,
)
SCRIPT = re.compile(r"<su([bp])>([-−+\d]{1,9})</su[bp]>")
SCRIPTS = {"p": str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"), "b": str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")}
EXPONENT = re.compile(r"(?<=\d)<su[bp]>(?!st|nd|rd|th)")  # Set on the line, it would read as another number.
EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]++ *+([^\[\]\n]*+)\]")
QUOTES = re.compile("''+")
SWITCH = re.compile("__[A-Z]+__")
SPACES = re.compile("  +")
# Brackets, or their first part, that hold nothing but pronunciations and what joined them.
SOUNDS = rf"(?:[ ,;{SOUND}]|or |also |locally |English:? |[Pp]ronounced )"
EMPTY_BRACKETS = re.compile(rf"\((?:{SOUNDS}{{0,40}}+\)|({SOUNDS}{{0,40}}[;,] +))")
LATE_SOUND = re.compile(rf"[,;] {SOUND}[ {SOUND}]{{0,9}}+(?=[,;)])| {SOUND}(?=\))")
UNSEEN = re.compile("[\u00a0\u2002-\u200a\u202f\t\u00ad\u200b\u200e\u200f\ufeff]")
ENTITY = re.compile(r"&#?\w{1,32};")

OTHER_WIKIS = (
    "w wikipedia wikt wiktionary s wikisource q wikiquote b wikibooks n wikinews v wikiversity voy wikivoyage".split()
)
OTHER_WIKIS += (
    "c commons m meta mw d wikidata species wikispecies doi hdl arxiv iarchive wp project help special".split()
)
LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
UNSPACED = ("zh", "ja", "th", "lo", "km", "my", "bo", "ko", "yue", "wuu")
NOT_PROSE = (*"*#:;=|!{ \t", "----")
FINAL_MARKS = tuple(".!?\"'”’)。！？।؟")


class Article(NamedTuple):
    text: str  # A paragraph a line. Only those that had a link.
    links: list[tuple[str, int, int]]  # In order: the title, and the characters and words that the markup added.


def _escaped(text: str) -> str:
    return re.sub(r"[\[\]{}<'|*#:=_]", lambda sign: f"&#{ord(sign[0])};", text)


def _without_opaque_parts(text: str) -> str:
    """Comments, and the tags whose content is not wikitext."""
    parts, done, unclosed = [], 0, set()
    while match := OPAQUE.search(text, done):
        name, closing = (match[1] or "").lower(), None
        empty = bool(name) and match[2].endswith("/")
        if not empty and name not in unclosed and not (closing := CLOSINGS[name].search(text, match.end())):
            unclosed.add(name)
        parts.append(text[done : match.start()])
        done = closing.end() if closing else match.end()
        if not closing and not empty:
            if not name:  # As in MediaWiki, the rest of the page is the comment.
                return "".join(parts)
            parts.append(HOLE)
            done = len(text) if (end := text.find("\n", done)) < 0 else end
        elif name == "nowiki":
            parts.append(_escaped(text[match.end() : closing.start()]) if closing else "\u200b")
        elif name in BLOCKS or name in FORMULAS:
            parts.append(BLOCK if name in BLOCKS else HOLE)
        elif not name and parts[-1].endswith("\n") and text.startswith("\n", done):
            done += 1  # A comment on a line of its own does not end the paragraph.
    return "".join([*parts, text[done:]])


def _outermost_templates(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    for match in BRACES.finditer(text):
        start, end = match.span()
        if end - start > 2:
            spans.append((start, end))
        elif text[start] == "{":
            opened.append(start)
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, end))
    return spans


def _split_arguments(body: str) -> Iterator[str]:
    depth = done = 0
    for mark in ARGUMENT_MARKS.finditer(body):
        if mark[0] != "|":
            depth = depth + 1 if mark[0] in "{{[[" else max(0, depth - 1)
        elif not depth:
            yield body[done : mark.start()]
            done = mark.end()
    yield body[done:]


def _tidied_bracket(match: re.Match[str]) -> str:
    if match[0] == "()" and match.string[match.start() - 1 : match.start()].isalnum():  # A function's.
        return match[0]
    return "(" if match[1] else GAP


def _without_file(link: re.Match[str]) -> str:
    """The space after it stays if words come before it."""
    return " " * (link[0].endswith(" ") and link.string[max(0, link.start() - 1) : link.start()] not in ("", "\n", "]"))


def _anchor(link: re.Match[str]) -> str:
    """One without words shows as a number, which after a mark is a note."""
    return link[1] or HOLE * (link.string[max(0, link.start() - 2) : link.start()].strip()[-1:] not in ".,;")


def _entity(match: re.Match[str]) -> str:
    character = html.unescape(match[0])
    return " " if character.isspace() else character


class Wikitext:
    """`silent_templates` names more that show nothing in a sentence. With `section_links`, `[[A#B|c]]` links to A."""

    def __init__(self, site: Site, silent_templates: Collection[str] = (), section_links: bool = False) -> None:
        self.section_links, self.silent = section_links, {name.lower().replace("_", " ") for name in silent_templates}
        self.namespaces = {name.lower() for _, name in site.namespaces} | set(OTHER_WIKIS)
        local = (re.escape(name) for key, name in site.namespaces if key in (FILE, CATEGORY))
        # A wiki may have more names for files than its header lists, so their suffixes count too.
        names = "|".join(("file", "image", "category", *local))
        embeds = rf"(?i:(?:{names}) *+:|\w++:[^\[\]|\n]{{1,240}}\.(?:jpe?g|png|svg|gif) *+[|\]])"
        # A caption may hold links. An unclosed one takes the rest of its line.
        caption = r"(?:(?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+\]\] *+|[^\n]*+)"
        self.embedded = re.compile(rf"\[\[(?=[^\[\]|:\n]{{1,30}}+:) *+(?={embeds}){caption}")
        trail = "[a-z]*+" if site.language == "en" else "" if site.language in UNSPACED else r"[^\W\d_]*+"
        self.link = re.compile(rf"\[\[([^\[\]|\n]*+)(?:\|([^\[\]\n]*+))?\]\]({trail})")
        self._kind = lru_cache(2**14)(self._template_kind)

    def article(self, wikitext: str) -> Article:
        text = self._without_templates(_without_opaque_parts(wikitext), 0)
        text = "\n".join(self._paragraphs(self.embedded.sub(_without_file, text)))
        links: list[tuple[str, int, int]] = []
        text = self.link.sub(lambda match: self._link(match, links), text)
        text = QUOTES.sub(lambda run: "'" * (len(run[0]) == 4), EXTERNAL_LINK.sub(_anchor, text))
        if "<" in text:
            text = SCRIPT.sub(lambda match: match[2].translate(SCRIPTS[match[1]]), text)
            text = TAG.sub(lambda match: " " if match[1] else "", EXPONENT.sub(HOLE, text))
        text = UNSEEN.sub(lambda match: " " * match[0].isspace(), ENTITY.sub(_entity, text))
        text = EMPTY_BRACKETS.sub(_tidied_bracket, SPACES.sub(" ", text)).replace(f" {GAP}", "").replace(GAP, "")
        if SOUND in text:
            text = LATE_SOUND.sub("", text)
        for space, tight in ((" ,", ","), (" . ", ". "), (" .\n", ".\n"), ("( ", "("), (" )", ")"), (" ;", ";")):
            text = text.replace(space, tight)
        return Article(text.replace(SOUND, HOLE), links)

    def _template_kind(self, written: str) -> tuple[str, str | None]:
        """Its name, and what it shows if that does not depend on its arguments."""
        name = " ".join(written.lower().replace("_", " ").split()).removeprefix("template:")
        if name in self.silent or (name not in templates.RENDERERS and templates.SILENT.fullmatch(name)):
            return name, ""
        return name, SOUND if templates.PRONUNCIATION.fullmatch(name) else templates.CONSTANTS.get(name)

    def _without_templates(self, text: str, depth: int) -> str:
        parts, done = [], 0
        previous = "" if depth else "\n"  # The last character that shows.
        for start, end in _outermost_templates(text):
            if start > done:
                parts.append(text[done:start])
                previous = text[start - 1]
            head = TEMPLATE_NAME.match(text, start + 2)
            assert head
            name, shown = self._kind(head[1] or head[2])
            if shown is None and name in templates.RENDERERS and depth < MAX_DEPTH:
                body = text[head.end() + (not head[1]) : end - 2]
                shown = templates.RENDERERS[name](self._arguments(body, depth) if head.end() < end - 2 else {})
                shown = " " * (previous.isdecimal() and shown[:1].isdecimal()) + shown  # As in 2{{frac|1|2}}.
            elif shown is None:
                # Alone on its line it is a box or a quotation, and right after a full stop a note.
                alone = text.startswith(("\n", "{{", " \n"), end) or end == len(text) or text.find("\n", start, end) > 0
                note = previous == "." and text[start - 3 : start - 2] != "." and AFTER_A_SENTENCE.match(text, end)
                shown = BLOCK if previous == "\n" and alone else "" if note else HOLE
            done = end + (previous == "\n" and shown in ("", BLOCK) and text.startswith(" ", end))
            parts.append(shown)
            previous = shown[-1:] or previous
        return "".join([*parts, text[done:]])

    def _arguments(self, body: str, depth: int) -> templates.Arguments:
        arguments: templates.Arguments = {}
        position = 0
        for part in _split_arguments(body):
            if named := NAMED.match(part):
                name, part = named[1].strip(), part[named.end() :]
                key: int | str = int(name) if name.isdecimal() else name
            else:
                key = position = position + 1
            arguments[key] = (self._without_templates(part, depth + 1) if "{{" in part else part).strip()
        return arguments

    def _paragraphs(self, text: str) -> Iterator[str]:
        """A sentence that runs into a list, a formula or a quotation, or on from one, has lost that part."""
        lines: list[str] = []
        tables, ended, interrupted = 0, False, False
        for line in (*text.split("\n"), "="):
            tables *= not line.startswith("==")  # A template may have closed one.
            if tables or "{|" in line:
                opening = line.lstrip(": \t")
                tables += opening.startswith("{|") - (tables > 0 and opening.startswith("|}"))
                line = "|" if tables or opening.startswith("|}") else line
            if not (line := line.rstrip()) or (line.startswith("__") and SWITCH.fullmatch(line)):
                ended = True
                continue
            prose = not line.startswith(NOT_PROSE)
            if lines and (ended or not prose):
                if "[[" in (paragraph := " ".join(lines)):
                    yield paragraph + HOLE * (not prose and line[0] != "=" and not paragraph.endswith(FINAL_MARKS))
                lines = []
            if prose:
                lines.append(HOLE * (interrupted and (line[0].islower() or line[0] in ",.;)")) + line)
            ended, interrupted = False, not prose and line[0] != "="

    def _link(self, match: re.Match[str], links: list[tuple[str, int, int]]) -> str:
        target, shown, trail = match.groups()
        plain = target.strip().removeprefix(":")
        if ":" in plain:
            prefix, _, rest = plain.partition(":")
            namespace = prefix.strip().lower().replace("_", " ") in self.namespaces
            if namespace or (LANGUAGE_CODE.fullmatch(prefix) and not rest.startswith(" ")):
                in_the_margin = not namespace and not target.lstrip().startswith(":")  # A link to another language.
                return trail if in_the_margin and not shown else (shown or HOLE) + trail
        if "#" in plain and "#" in html.unescape(plain) and not (self.section_links and shown and plain[0] != "#"):
            return (shown or HOLE) + trail
        text = shown or (unquote(plain).translate(NO_MARKS) if "%" in plain else plain)
        if not plain or not (words := text.strip()):
            return text + trail
        links.append((normal_title(plain), len(match[0]) - len(text) - len(trail), target.count(" ") if shown else 0))
        if len(words) == len(text):
            return f"{START}{text}{trail}{END}"
        return " " * text.startswith(" ") + START + words + END + " " * text.endswith(" ") + trail
