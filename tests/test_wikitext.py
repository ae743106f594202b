import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab.data.wiki.pages import Site, normal_title
from wuglab.data.wiki.wikitext import END, START, Wikitext
from wuglab.methods.codeswitch.sentences import RESIDUE, SentenceFilters

ENGLISH = Site("enwiki", "en", ((1, "Talk"), (6, "File"), (14, "Category")))
LENIENT = SentenceFilters(min_characters=1, max_link_share=1)


def read(wikitext, site=ENGLISH, filters=LENIENT, counts=None, **options):
    article = Wikitext(site, **options).article(wikitext)
    return list(filters.sentences(1, article, site.language, Counter() if counts is None else counts))


def shown(wikitext, **options):
    return [
        "".join(f"‹{part}›" if at % 2 else part for at, part in enumerate(own.parts))
        for own in read(wikitext, **options)
    ]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("[[Lyon]] lies {{convert|470|km}} from [[Paris]].", "‹Lyon› lies 470 km from ‹Paris›."),
        ("[[A]] is {{convert|1500|to|2000|m|ft|abbr=on}} up.", "‹A› is 1,500 to 2,000 m up."),
        ("[[A]] is {{cvt|6|ft|2|in|m}} at {{convert|-4|C}}.", "‹A› is 6 ft 2 in at -4 °C."),
        ("{{As of|2010|3}}, {{nowrap|[[A|b c]] has {{formatnum:12345}}}}.", "As of March 2010, ‹b c› has 12,345."),
        ("[[A]] ({{lang-fr|le a}}) or {{lang|de|''das A''}}.", "‹A› (French: le a) or das A."),
        ("Two [[cat]]s met [[Rex]]'s [[ big_dog | hound ]] today.", "Two ‹cats› met ‹Rex›'s ‹hound› today."),
        ("I saw [[Star Trek: Voyager|Voyager]] and [[Up|]].", "I saw ‹Voyager› and ‹Up›."),
        ("[[File:A.jpg|thumb|A [[cat]]. It [http://x.org sat]]] A [[dog]] ran.", "A ‹dog› ran."),
        ("[[Image:A.png|A [[cat]].\nIt sat.]]\nA [[dog]] ran.\n[[Category:Dogs]]\n[[de:Hund]]", "A ‹dog› ran."),
        (
            "See [[wikt:cat|cats]], [[:de:Paris|it]], [[Paris#History|its past]] and [[B]].",
            "See cats, it, its past and ‹B›.",
        ),
        (
            "''[[Up]]'' is '''bold''', and '''''so''''' is 1 &lt; 2&nbsp;m<sup>2</sup>.",
            "‹Up› is bold, and so is 1 < 2 m².",
        ),
        ("[[A]] ran<ref name=a>{{cite|[[B]]}}</ref> <!-- [[C]] -->far.<ref name=a />{{cn|date=x}}", "‹A› ran far."),
        ("'''A''' ({{IPAc-en|a}}) is [[B]] ({{IPA-de|b}}; born 1900).", "A is ‹B› (born 1900)."),
        (
            "{{Infobox\n|a=[[X]] {{b}}\n}}\n{|\n|[[Y]]\n{|\n|}\nA [[Z]] cell.\n|}\n"
            "== [[H]] ==\n* [[L]]\n[[A]] is\nhere.",
            "‹A› is here.",
        ),
        ("[[A]] is on [https://x.org/a?b=c the web].[https://x.org]{{some note}}", "‹A› is on the web."),
        (
            "[[A]] is 2{{frac|1|2}} m of {{chem|Ge|4|2-}} in f() at [[Caf%C3%A9]].",
            "‹A› is 2 1/2 m of Ge₄²⁻ in f() at ‹Café›.",
        ),
        ("It won [[Jeopardy!]] against [[ys:Origin|Ys]].", "It won ‹Jeopardy!› against Ys."),
        ("{|\n|a\n{{end}}\n== H ==\n[[A]] is here.", "‹A› is here."),
        ("We saw [[B|Panic! At the Disco. Live]] there.", "We saw ‹Panic! At the Disco. Live› there."),
    ],
)
def test_what_a_sentence_shows(wikitext, expected):
    assert shown(wikitext) == [expected]


@pytest.mark.parametrize(
    ("wikitext", "cause"),
    [
        ("The old town of [[Lyon]] has {{population|x}} people.", "lost_text"),
        ("The old town of [[Lyon]] has <math>x</math> people.", "lost_text"),
        ("The old town of [[Lyon]] is {{convert|3|e6acre}} wide.", "lost_text"),
        ("The old town of [[Lyon]] has 10<sup>1.5</sup> people.", "lost_text"),
        ("The old town of [[Lyon]] has the {{Xbox}} now.", "lost_text"),
        ("The old formula of [[Lyon]] is\n:x = y", "lost_text"),
        (":x = y\nwhere x is the size of [[Lyon]] today.", "lost_text"),
        ("The old town of [[Lyon]] is in [[Paris#History]].", "lost_text"),
        ("The old town of [[Lyon]] has [[a|b|c]] people.", "markup_residue"),
        ("The old town of [[Lyon]] has <nowiki>[[a]]</nowiki>.", "markup_residue"),
        ("The old town of [[Lyon]] has these parts:", "fragments"),
        ("[[Lyon]] is [[old]].", "too_short"),
        ("It is [[the very old town of Lyon]].", "mostly_a_link"),
        ("It has " + "[[a]] " * 11 + "more.", "too_many_links"),
        ("It has [[a]] " + "very " * 125 + "end.", "too_long"),
    ],
)
def test_what_is_dropped_is_counted(wikitext, cause):
    counts = Counter()
    assert not read(wikitext, filters=SentenceFilters(), counts=counts) and counts == {f"dropped_{cause}": 1}


def test_titles_follow_mediawikis_rule():
    assert [normal_title(text) for text in ("red_hat", " a &amp;  b#c", "ßa", "éa")] == ["Red hat", "A & b", "ßa", "Éa"]
    assert read("A [[paris#Past|b]] c.", section_links=True)[0].titles == ["Paris"]


def test_other_wikis_have_their_own_namespaces_and_trails():
    german = Site("dewiki", "de", ((6, "Datei"),))
    text = "[[Datei:a.tif|mini|Ein [[Hund]].]][[Bild:a.jpg|mini|x]]Zwei [[Fuß]]bäder{{Anm}} dort."
    assert shown(text, site=german, silent_templates=["anm"]) == ["Zwei ‹Fußbäder› dort."]
    assert shown("[[東京]]は大きい。", site=Site("jawiki", "ja", ())) == ["‹東京›は大きい。"]


MARKUP = [
    "[[",
    "]]",
    "{{",
    "}}",
    "|",
    "[",
    "]",
    "{|",
    "|}",
    "\n",
    "''",
    "<ref>",
    "</ref>",
    "<!--",
    "-->",
    "<b>",
    " ",
    "(",
    ")",
]
MARKUP += [
    "[[A]]",
    "[[B|c d]]",
    "File:",
    "nowrap|",
    "convert|1|",
    "{{IPA-de|x}}",
    "Word",
    ". ",
    "&#10;",
    "&#1;",
    ":",
    "=",
    "[//a ",
]
MARKUP += ["<nowiki>", "</nowiki>", "<b ", ">", "#", "😀"]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(MARKUP), max_size=25).map("".join))
def test_any_markup_gives_clean_sentences_whose_links_line_up(soup):
    article = Wikitext(ENGLISH).article(f"It has {soup} and [[Last|the end]].")
    assert article.text.count(START) == article.text.count(END) == len(article.links)
    for sentence in LENIENT.sentences(1, article, "en", Counter()):
        text = "".join(sentence.parts)
        assert len(sentence.parts) == 2 * len(sentence.titles) + 1 and text.isprintable() and not RESIDUE.search(text)
        assert [own == "Last" for own in sentence.titles] == [own == "the end" for own in sentence.parts[1::2]]


@given(
    st.lists(st.lists(st.sampled_from(["dog", "Mr. X", "é😀", "a. B"]), min_size=1, max_size=4), min_size=1, max_size=4)
)
def test_every_link_keeps_its_text_and_title(sentences):
    text = " ".join("Then " + " and ".join(f"[[t {own}|{own}]]" for own in links) + " left." for links in sentences)
    found = [pair for own in read(text) for pair in zip(own.titles, own.parts[1::2], strict=True)]
    assert found == [(f"T {own}", own) for links in sentences for own in links]


@pytest.mark.parametrize(
    ("opening", "closing"), [("{{nowrap|", "}}"), ("[[File:a|", "]]"), ("[[", "]]"), ("{{", ""), ("<ref>", "")]
)
def test_deep_nesting_needs_no_recursion(opening, closing):
    depth = 3 * sys.getrecursionlimit()
    assert shown(f"A [[cat]] sat.\n\n{opening * depth}x{closing * depth}")[0] == "A ‹cat› sat."
