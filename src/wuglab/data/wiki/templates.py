"""What the common inline templates of the English Wikipedia show. The dumps hold their calls, and not their output."""

import re
from collections.abc import Callable

# XML forbids these characters, so no page has them.
HOLE = "\x03"  # Visible text that is lost.
SOUND = "\x04"  # A pronunciation, which a sentence can do without.

Arguments = dict[int | str, str]

# Notes, requests for a source, and banners.
SILENT = re.compile(
    r"sfn\w*|efn[\w -]*|refn?|r|rp|ref label|note|#tag:ref|cref2?|inflation[-/]fn|cn|fact|anchors?|clear.*|-"
    r"|.* (needed|missing)|.*[ -]inline|((by|according to) )?(whom?|when|where|which|why|how)\??|vague|clarify"
    r"|dubious|full|specify|or|pn|verify .*|failed verification|not in citation given|better source|unreliable .*"
    r"|dead link|cbignore|update after|qualify evidence|citation need|weasel.*|peacock.*|self-published.*"
    r"|use .*|pp(-.*)?|short description|(good|featured) article|italic title|toc.*|defaultsort:.*|displaytitle:.*"
    r"|infobox.*|about|for|redirect.*|other ?uses.*|distinguish|main|further|see also|hatnote|wbr|shy|lrm|rlm"
)
PRONUNCIATION = re.compile(r"ipac?-.*|respell|pronunciation|pron-en|audio.*")
CONSTANTS = {
    **dict.fromkeys(("mdash", "mdashb", "emdash", "em dash", "--"), "—"),
    **dict.fromkeys(("ndash", "endash", "en dash"), "–"),
    **dict.fromkeys(("snd", "snds", "spnd", "sndash", "spaced ndash", "spaced en dash"), " – "),
    **dict.fromkeys(("nbsp", "spaces", "thinsp", "space"), " "),
    **{
        "'": "&#39;",
        "'s": "&#39;s",
        "' \"": '&#39;"',
        '-"': '"',
        "\" '": '"&#39;',
        "=": "=",
        "·": " · ",
        "nbhyph": "-",
    },
}
FIRST_ARGUMENT = (
    *("nowrap", "nobr", "small", "big", "large", "smaller", "sc", "smallcaps", "small caps", "em", "strong", "var"),
    *("mvar", "abbr", "tooltip", "vanchor", "nq", "noitalic", "not a typo", "proper name", "unicode"),
)
LANGUAGES = dict(
    pair.split(":")
    for pair in "ar:Arabic az:Azerbaijani ca:Catalan cs:Czech da:Danish de:German el:Greek es:Spanish fa:Persian "
    "fi:Finnish fr:French grc:Ancient_Greek he:Hebrew hi:Hindi hu:Hungarian it:Italian ja:Japanese ko:Korean la:Latin "
    "nl:Dutch no:Norwegian pl:Polish pt:Portuguese ro:Romanian ru:Russian sq:Albanian sr:Serbian sv:Swedish "
    "tr:Turkish uk:Ukrainian ur:Urdu".split()
)
MONTHS = "January February March April May June July August September October November December".split()
UNITS = {
    **{"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "km3": "km³", "cm2": "cm²", "cm3": "cm³"},
    **{"sqmi": "sq mi", "sqft": "sq ft", "sqkm": "km²", "mi2": "sq mi", "cuft": "cu ft", "cumi": "cu mi"},
    **{"kmh": "km/h", "m3/s": "m³/s", "cuft/s": "cu ft/s", "USgal": "US gal", "LT": "long tons", "ST": "short tons"},
}
PLAIN_UNIT = re.compile(
    r"[kcmnμ]?m|mi|ft|in|yd|nmi|ha|acres?|[km]?g|t|lbs?|oz|mph|kn|(km|m|ft)/[hs]|[kMG]?(W|Wh|Pa|Hz|J|N)|hp|psi|bar|K"
    r"|°[CF]|[mM]?[lL]|AU|ly|pc|feet|foot|inch(es)?|(mile|pound|tonne|knot|(kilo)?met(er|re))s?"
)
RANGES = {"-": "–", "–": "–", "to": " to ", "to(-)": " to ", "and": " and ", "and(-)": " and ", "or": " or "}
RANGES |= {"by": " by ", "x": " × ", "×": " × ", "+/-": " ± ", "±": " ± "}
NUMBER = re.compile(r"[-−+]?[\d,]*\.?\d+")


def _grouped(number: str) -> str:
    whole, point, rest = number.partition(".")
    return f"{int(whole):,}{point}{rest}" if re.fullmatch(r"[1-9]\d{3,20}", whole) else number


def _convert(arguments: Arguments) -> str:
    """The quantity as given, without its conversion."""
    values = [value for key, value in arguments.items() if isinstance(key, int)]
    if (
        len(values) < 2
        or not NUMBER.fullmatch(values[0])
        or arguments.get("disp", "").startswith(("out", "num", "unit"))
    ):
        return HOLE
    text, rest = _grouped(values[0]), values[1:]
    while len(rest) > 2 and rest[0] in RANGES and NUMBER.fullmatch(rest[1]):
        text, rest = text + RANGES[rest[0]] + _grouped(rest[1]), rest[2:6]
    if rest[0] not in UNITS and not PLAIN_UNIT.fullmatch(rest[0]):
        return HOLE
    text += " " + (UNITS.get(rest[0]) or ("acres" if rest[0] == "acre" and "adj" not in arguments else rest[0]))
    two_units = len(rest) > 2 and rest[0] in ("ft", "lb") and rest[2] in ("in", "oz")
    return f"{text} {rest[1]} {rest[2]}" if two_units else text


def _as_of(arguments: Arguments) -> str:
    if "alt" in arguments:
        return arguments["alt"]
    month = arguments.get(2, "")
    month = MONTHS[int(month) - 1] if re.fullmatch("0?[1-9]|1[0-2]", month) else month
    opening = "" if arguments.get("bare") else "Since" if arguments.get("since") else "As of"
    words = (
        opening.lower() if arguments.get("lc") else opening,
        arguments.get("pre"),
        arguments.get(3, "").lstrip("0"),
    )
    return " ".join(filter(None, (*words, month, arguments.get(1, HOLE))))


def _fraction(arguments: Arguments) -> str:
    *whole, above, below = (
        [arguments[key] for key in (1, 2, 3) if key in arguments] if 2 in arguments else ["1", arguments.get(1, HOLE)]
    )
    return " ".join([*whole, f"{above}/{below}"])


def _ship(prefix: str) -> Callable[[Arguments], str]:
    def link(arguments: Arguments) -> str:
        name, number = arguments.get(1, HOLE), f" ({arguments[2]})" if arguments.get(2) else ""
        return f"[[{prefix} {name}{number}|{name if arguments.get(3) == '2' else f'{prefix} {name}'}]]"

    return link


def _positional(arguments: Arguments) -> list[str]:
    return [value for key, value in arguments.items() if isinstance(key, int)] or [HOLE]


def _named_language(name: str) -> Callable[[Arguments], str]:
    return lambda arguments: f"{name.replace('_', ' ')}: {arguments.get(1, HOLE)}"


def _foreign(arguments: Arguments) -> str:
    """Language codes come first."""
    return arguments.get("text") or (_positional(arguments)[1:] or [HOLE])[-1]


def _formula(arguments: Arguments) -> str:
    """A number is a count of atoms, and one with a sign a charge."""
    parts = (
        (own, "sub" if own.isdecimal() else "sup" if own.endswith(("+", "-", "−")) else "")
        for own in _positional(arguments)
    )
    return "".join(f"<{tag}>{own}</{tag}>" if tag else own for own, tag in parts)


def _circa(arguments: Arguments) -> str:
    return " – ".join(f"c. {arguments[key]}" for key in (1, 2) if key in arguments) or "c."


def _unwritten_article(arguments: Arguments) -> str:
    """An older form of the template opens with a language code."""
    return HOLE if len(arguments.get(1, "")) < 4 else arguments.get("lt") or arguments[1]


RENDERERS: dict[str, Callable[[Arguments], str]] = {
    **dict.fromkeys(FIRST_ARGUMENT, lambda arguments: arguments.get(1, HOLE)),
    **dict.fromkeys(("lang", "rtl-lang", "transl", "transliteration", "script"), _foreign),
    **dict.fromkeys(("convert", "cvt"), _convert),
    **dict.fromkeys(("frac", "sfrac"), _fraction),
    **dict.fromkeys(("circa", "c."), _circa),
    **dict.fromkeys(("ill", "interlanguage link"), _unwritten_article),
    **{prefix.lower(): _ship(prefix) for prefix in ("USS", "HMS", "RMS", "SS")},
    **{f"lang-{code}": _named_language(name) for code, name in LANGUAGES.items()},
    "as of": _as_of,
    "chem": _formula,
    "linktext": lambda arguments: "".join(_positional(arguments)),
    "formatnum": lambda arguments: _grouped(arguments.get(1, HOLE)),
    "nihongo": lambda arguments: arguments.get(1) or arguments.get(3) or HOLE,
    "sic": lambda arguments: arguments.get(1, "") + arguments.get(2, ""),
    "us$": lambda arguments: "US$" + _grouped(arguments.get(1, "")),
}
