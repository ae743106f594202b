"""What the matcher knows of English: inflections, and the words of closed classes."""

import re

IRREGULAR_FORMS = """be am is are was were been being, bear bore borne born, beat beaten, bend bent, bind bound,
bite bit bitten, bleed bled, blow blew blown, break broke broken, bring brought, build built, burn burnt, buy bought,
catch caught, come came, creep crept, deal dealt, dig dug, do does did done, draw drew drawn, drink drank drunk,
drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fling flung,
fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone,
grind ground, grow grew grown, hang hung, have has had, hear heard, hide hid hidden, hold held, keep kept,
know knew known, lay laid, lead led, lean leant, leap leapt, learn learnt, leave left, lend lent, lie lay lain lying,
light lit, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, ring rang rung, rise rose risen,
run ran, say said, see saw seen, seek sought, sell sold, send sent, shake shook shaken, shine shone, shoot shot,
show shown, sing sang sung, sink sank sunk, sit sat, sleep slept, sling slung, smell smelt, sow sown,
speak spoke spoken, spend spent, spill spilt, spin spun, spit spat, spring sprang sprung, stand stood,
steal stole stolen, stick stuck, strike struck, swear swore sworn, sweep swept, swim swam swum, swing swung,
take took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown, tread trod trodden,
wake woke woken, wear wore worn, weave wove woven, win won, wind wound, wring wrung, write wrote written"""
IRREGULAR = {base: forms for base, *forms in map(str.split, IRREGULAR_FORMS.split(","))}
PLURALS = {"foot": "feet", "tooth": "teeth", "goose": "geese", "mouse": "mice", "child": "children", "man": "men"}

ARTICLES = frozenset("a an the".split())
POSSESSIVES = frozenset("my your his her its our their whose".split())
REFLEXIVES = frozenset("myself yourself himself herself itself oneself ourselves yourselves themselves".split())
OBJECTS = frozenset("me you him her it us them this that these those".split()) | REFLEXIVES
PREPOSITIONS = frozenset(
    """about above across after against along among around as at before behind below beneath beside between beyond by
    down during for from in inside into like near of off on onto out over past since through to towards under until up
    upon with within without""".split()
)
CLAUSE_WORDS = frozenset(
    """and or but nor so if than then because while when where which who whom what how why not no never i he she we they
    am is are was were be been being do does did has have had will would shall should can could may might must
    's 're 've 'll 'd 'm n't""".split()
)
FUNCTION_WORDS = ARTICLES | POSSESSIVES | OBJECTS | PREPOSITIONS | CLAUSE_WORDS


def with_s(word: str) -> set[str]:
    if re.search("[^aeiou]y$", word):
        return {word[:-1] + "ies"}
    forms = {word + "es"} if re.search("(s|x|z|ch|sh)$", word) else {word + "s"}
    forms |= {word + "es"} if word.endswith("o") else {re.sub("fe?$", "ves", word)}
    return forms | {PLURALS.get(word, word)}


def verb_forms(word: str) -> set[str]:
    """Some are no words, which does no harm. `hat` must not give `hated`."""
    if word == "be":
        return set(IRREGULAR[word])
    doubled = [word + word[-1]] if re.search("(^|[^aeiou]|qu)[aeiou][^aeiouwxy]$", word) else []
    one_syllable = len(re.findall("[aeiouy]+", word)) == 1
    stems = doubled if doubled and one_syllable else [word, *doubled]
    past = {re.sub("(?<=[^aeiou])y$", "i", stem.removesuffix("e")) + "ed" for stem in stems}
    ongoing = {re.sub("(?<=[^eoy])e$", "", re.sub("ie$", "y", stem)) + "ing" for stem in stems}
    return with_s(word) | past - {"seed", "singed"} | ongoing | set(IRREGULAR.get(word, ()))
