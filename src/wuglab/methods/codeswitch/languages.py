"""The corpus's languages, and which of an item's labels serves each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import regex

from wuglab.errors import require
from wuglab.options import option

PRESETS = {
    "93": "af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi hr "
    "hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my nb ne nl om or pa pl ps "
    "pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh",
    "39": "af ar bg bn de el en es et eu fa fi fr he hi hu id it ja jv ka kk ko ml mr ms my nl pt ru sw ta te "
    "th tl tr ur vi zh",
}
LATIN_SCRIPT = (
    "af az br bs ca ceb co cs cy da de en eo es et eu fi fo fr fy ga gd gl ha hr ht hu id ig ilo is it jv "
    "ku la lb lt lv mg mi ms mt nb nl nn oc om pl pt qu rm ro rw sc sk sl sn so sq su sv sw tk tl tr uz "
    "vi war wo xh yo zu"
).split()
VARIANTS = {
    "be": ["be-tarask"],
    "en": ["en-gb", "en-us", "en-ca"],
    "kk": ["kk-cyrl", "kk-kz"],
    "ku": ["ku-latn"],
    "nb": ["no"],
    "pt": ["pt-br"],
    "sr": ["sr-ec", "sr-el"],
    "zh": ["zh-hans", "zh-cn", "zh-hant", "zh-tw", "zh-hk"],
}
DEFAULT_LABEL = "mul"
CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*")
OTHER_LETTER = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]", regex.V1)


def corpus_code(code: str) -> str:
    """Norwegian is `no` for XLM-R and Wikipedia, and `nb` in labels."""
    return "nb" if code.lower() == "no" else code.lower()


def expand_languages(names: Sequence[str]) -> list[str]:
    return sorted({corpus_code(code) for name in names for code in PRESETS.get(name, name).split()})


@dataclass(frozen=True)
class LabelRules:
    """Languages and labels"""

    languages: list[str] | None = option(None, "Wikidata's codes, or 93 or 39 for the published lists. Unset: 93.")
    language_variants: bool = option(True, "Without a label in zh, take one in zh-hans, and so on.")
    fallbacks: list[str] | None = option(None, "Your own order of codes for a language, as in zh=zh-hant,zh-tw,zh.")
    mul: Literal["latin", "all", "none"] = option("latin", "The languages that fall back on the default label, mul.")

    def __post_init__(self) -> None:
        for code in (code for chain in self.chains.values() for code in chain):
            require(
                CODE.fullmatch(code), f"{code!r} is not a language code. Write codes such as de or pt-br, or 93 or 39."
            )

    @cached_property
    def chains(self) -> dict[str, list[str]]:
        """For each language, the codes that are tried in turn."""
        languages = expand_languages(self.languages or ["93"])
        chains = {
            code: [code, *VARIANTS.get(code, ()) * self.language_variants] if code in VARIANTS else [code]
            for code in languages
        }
        for entry in self.fallbacks or ():
            language, _, codes = entry.lower().partition("=")
            require(
                codes and language in chains, f"--fallbacks {entry}: write LANGUAGE=CODE,CODE for one of --languages."
            )
            chains[language] = codes.split(",")
        for language, chain in chains.items():
            chain += [DEFAULT_LABEL] * (self.mul == "all" or (self.mul == "latin" and language in LATIN_SCRIPT))
        return chains

    def needed_codes(self) -> set[str]:
        return {code for chain in self.chains.values() for code in chain}

    def stored_codes(self) -> list[str]:
        """Also those of the published corpus, so that one store serves most later runs."""
        return sorted(self.needed_codes() | LabelRules().needed_codes())

    def choose(self, labels: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """By language: the label, and the code that it has in Wikidata."""
        if self.mul == "latin" and OTHER_LETTER.search(labels.get(DEFAULT_LABEL, "")):
            labels = {code: label for code, label in labels.items() if code != DEFAULT_LABEL}
        chosen = {}
        for language, chain in self.chains.items():
            for code in chain:
                # An angle bracket could pass for a tag.
                if (label := labels.get(code)) and "<" not in label:
                    chosen[language] = label, code
                    break
        return chosen
