"""A language's gender, number, articles and cases, from one YAML file of rules. docs/facts.md has its format."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import yaml

from wuglab.data.facts import Entity
from wuglab.data.lines import read_lines
from wuglab.errors import InputError, first_line
from wuglab.methods.facts.russian import RUSSIAN_CASES, inflect_russian

BUNDLED = Path(__file__).parent / "languages"
NOMINATIVE = "nom"


class Features(NamedTuple):
    gender: str = "masc"
    number: str = "sg"
    case: str = NOMINATIVE


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """It applies if all of its conditions hold, and gives `then`."""

    then: str
    name: str = ""  # A pattern that is searched for in the name.
    kind: str | None = None  # One that a whole class name matches.
    gender: str | None = None
    number: str | None = None
    case: str | None = None


class Grammar(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    head_word: Literal["first", "last"] = "last"
    kinds: dict[str, str] = {}
    features: list[Rule] = []
    articles: dict[str, list[Rule]] = {}
    inflector: Literal["suffix rules", "pymorphy3"] = "suffix rules"
    inflects: Literal["last word", "each word"] = "last word"
    uninflected: str | None = None
    sounds: dict[str, list[Rule]] = {}
    cases: dict[str, list[Rule]] = {}
    same_letters: dict[str, str] = {}
    optional_final_stop: bool = False

    @property
    def known_cases(self) -> set[str]:
        return {NOMINATIVE, *(RUSSIAN_CASES if self.inflector == "pymorphy3" else self.cases)}

    def features_of(self, entity: Entity, name: str) -> Features:
        if entity.gender:
            return Features(entity.gender)
        head = name.lower().split()[0 if self.head_word == "first" else -1]
        rule = self._first(self.features, head, entity, Features())
        return Features(*rule.then.split()) if rule else Features()

    def article(self, kind: str, entity: Entity, features: Features) -> str:
        rule = self._first(self.articles[kind], entity.label.lower(), entity, features)
        return rule.then if rule else ""

    def inflected(self, entity: Entity, name: str, case: str) -> str:
        """`name` is the entity's label or an alias."""
        if case == NOMINATIVE or (self.uninflected and (name.isupper() or re.search(self.uninflected, name))):
            return name
        if self.inflector == "pymorphy3":
            return inflect_russian(name, case, entity.gender)
        features = self.features_of(entity, name)._replace(case=case)
        parts = name.split() if self.inflects == "each word" else [name]
        return " ".join(self._with_ending(part, entity, features) for part in parts)

    def _with_ending(self, text: str, entity: Entity, features: Features) -> str:
        if not (rule := self._first(self.cases[features.case], text, entity, features)):
            return text
        sounds = {name: self._first(rules, text, entity, features) for name, rules in self.sounds.items()}
        ending = rule.then.format_map({name: own.then if own else "" for name, own in sounds.items()})
        return re.sub(rule.name or "$", ending, text, count=1)

    def _first(self, rules: Iterable[Rule], name: str, entity: Entity, features: Features) -> Rule | None:
        for rule in rules:
            agrees = all(getattr(rule, key) in (None, value) for key, value in features._asdict().items())
            kind = rule.kind and self.kinds.get(rule.kind, rule.kind)
            if agrees and re.search(rule.name, name) and (not kind or _is_of(kind, entity.classes)):
                return rule
        return None


@cache
def _is_of(kind: str, classes: tuple[str, ...]) -> bool:
    """Whole names, so that `state` is no `real estate`."""
    return any(re.fullmatch(kind, name, re.IGNORECASE) for name in classes)


@cache
def grammar_of(language: str, own_files: tuple[Path, ...] = ()) -> Grammar:
    """From the file named after the language. Without one, names are put in as they are."""
    files = {path.stem.lower(): path for path in (*BUNDLED.glob("*.yaml"), *own_files)}
    if not (path := files.get(language) or files.get(re.split("[-_]", language)[0])):
        return Grammar()
    shared = yaml.safe_load((BUNDLED.parent / "kinds.yaml").read_bytes())
    try:
        fields = yaml.load("".join(line for _, line in read_lines(path)), yaml.BaseLoader) or {}
        grammar = msgspec.convert(fields, Grammar, strict=False)
        tables = {
            name: {key.lower(): rules for key, rules in getattr(grammar, name).items()}
            for name in ("articles", "cases")
        }
        grammar = msgspec.structs.replace(grammar, kinds=shared | grammar.kinds, **tables)
        _try_out(grammar)
    except (yaml.YAMLError, msgspec.ValidationError, re.error, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a file of language rules ({first_line(error)}). Mend it.") from error
    return grammar


def _try_out(grammar: Grammar) -> None:
    for pattern in (grammar.uninflected or "", *grammar.kinds.values()):
        re.compile(pattern)
    for rules in (grammar.features, *grammar.articles.values(), *grammar.sounds.values(), *grammar.cases.values()):
        for rule in rules:
            re.compile(rule.kind or "")
            re.sub(rule.name, rule.then.format_map(dict.fromkeys(grammar.sounds, "")), "")
    for rule in grammar.features:
        Features(*rule.then.split())
