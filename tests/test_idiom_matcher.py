import pytest
from hypothesis import given
from hypothesis import strategies as st

from wuglab import IdiomMatcher
from wuglab.methods.idioms.corpus import KnownSentences
from wuglab.methods.idioms.matcher import locate
from wuglab.methods.text import letters

IDIOMS = [
    *("at sea", "to a T", "spill the beans", "pull someone's leg", "give someone the creeps", "make yourself scarce"),
    *("rags to riches", "out of sight, out of mind", "out of sight", "don't hold your breath", "keep at bay"),
    *("hat in hand", "make a monkey of someone", "my foot!"),
]
MATCHER = IdiomMatcher(IDIOMS)


@pytest.mark.parametrize(
    "marked",
    [
        *("That seat is free", "at seas", "at the sea", "at sea-level", "up to a third", "next to a T-shirt"),
        *("All [AT SEA].", "done [to a T]", "She [spilt the beans]", "[spilling the political beans]"),
        *("spill the old political beans", "spill, the beans", "spill the. Beans", "hated in hand"),
        *("[pulled my leg]", "[pulls the old man’s leg]", "[pulling the boys' leg]", "pull the leg"),
        *("it [gave me the creeps]", "[gives the poor dog the creeps]", "give up and the creeps"),
        *("they [made themselves scarce]", "a [rags-to-riches] tale", "a [rags - to - riches] tale"),
        *("[Out of sight, out of mind]", "[do n't hold your breath]", "[Don’t hold his breath]"),
        *("[kept them at bay]", "[made a monkey of him] [at sea]", "İİ [at sea]", "[My foot]"),
    ],
)
def test_hits(marked):
    text = marked.replace("[", "").replace("]", "")
    found = text
    for hit in reversed(MATCHER.find(text)):
        found = f"{found[: hit.start]}[{found[hit.start : hit.end]}]{found[hit.end :]}"
    assert found == marked


@given(st.lists(st.sampled_from([*" ".join(IDIOMS).split(), ",", "-", "'", "’s", "é"]), max_size=30), st.randoms())
def test_hits_never_overlap_and_do_not_depend_on_the_order_of_the_idioms(words, rng):
    text = " ".join(words)
    hits = MATCHER.find(text)
    assert hits == IdiomMatcher(rng.sample(IDIOMS, len(IDIOMS))).find(text)
    edges = [edge for hit in hits for edge in hit[1:]]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize(
    ("idiom", "sentence", "words"),
    [
        ("elefante branco", "São elefantes brancos, sim.", ["elefantes brancos"]),
        ("画蛇添足", "这是画蛇添足吧", ["画蛇添足"]),
        ("at sea", "That seat is mine", []),
        ("on ice", "once", []),
        ("in the red", "in the bed", []),
        ("on the cards", "It is on a single card.", ["on a single card"]),
    ],
)
def test_a_known_expression_is_located_in_any_language(idiom, sentence, words):
    assert [sentence[start:end] for start, end in locate(IdiomMatcher([idiom]), sentence)] == words


@given(
    st.lists(st.text("ab", min_size=20, max_size=50), min_size=1, max_size=5),
    st.integers(0, 20),
    st.text("ab", max_size=9),
)
def test_known_sentences_are_found_as_by_a_plain_search(known, start, extra):
    for text in map(letters, (known[0][start:], extra + known[0] + extra, extra * 5)):
        long = [other for other in known if min(len(other), len(text)) >= 24]
        assert (text in KnownSentences(known)) == (text in known or any(own in text or text in own for own in long))
