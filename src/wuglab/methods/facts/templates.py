"""X-FACTR's templates: `[X]` and `[Y]` with their cases, and the articles and words that agree with them."""

import re
from typing import NamedTuple

from wuglab.data.facts import Entity
from wuglab.errors import InputError, require
from wuglab.methods.facts.grammar import NOMINATIVE, Features, Grammar

BLANK = "[Y]"
MARKUP = re.compile(r"\[([^\[\]]*)\]")
SLOT = re.compile(r"([XY])(?:[.;]([\w+]+))?")
ARTICLE = re.compile(r"([\w-]+)(?:\.(\w+))?;([XY])(?:-Gender|\.(\w+))?")
OPTION = re.compile(r"([^;|]*)((?:;[XY]-(?:Gender|Number)=\w+)*)", re.IGNORECASE)
CONDITION = re.compile(r";([XY])-(\w+)=(\w+)", re.IGNORECASE)
JOINS_NEXT = "\0"


class _Slot(NamedTuple):
    role: str
    case: str


class _Article(NamedTuple):
    role: str
    kind: str
    forced: dict[str, str]


class _Option(NamedTuple):
    text: str
    conditions: list[tuple[str, ...]]  # Role, feature and value.


class Query(NamedTuple):
    """The text on each side of the blank."""

    before: str
    after: str

    def __str__(self) -> str:
        return self.before + BLANK + self.after


class Template:
    """One that cannot be filled raises an InputError that says why."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self.grammar, pieces = grammar, MARKUP.split(" ".join(text.split()))
        require(text.strip(), "it is empty")
        require(not re.search(r"[\[\]]", "".join(pieces[::2])), "a bracket has no partner")
        self.parts = [self._parsed(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
        slots = [part for part in self.parts if isinstance(part, _Slot)]
        roles = [slot.role for slot in slots]
        require("X" in roles and roles.count("Y") == 1, "it needs an [X] and exactly one [Y]")
        self.cases = {slot.role: slot.case for slot in reversed(slots)}
        self.ends_with_answer = self.parts[-2] == _Slot("Y", self.cases["Y"]) and pieces[-1].strip() == "."

    def _parsed(self, markup: str) -> _Slot | _Article | list[_Option]:
        if slot := SLOT.fullmatch(markup):
            case = (slot[2] or NOMINATIVE).lower()
            require(case in self.grammar.known_cases, f"the language has no rules for the case in [{markup}]")
            return _Slot(slot[1], case)
        if article := ARTICLE.fullmatch(markup):
            require(
                article[1].lower() in self.grammar.articles, f"the language has no rules for the article [{markup}]"
            )
            forced = {key: value.lower() for key, value in (("case", article[2]), ("gender", article[4])) if value}
            return _Article(article[3], article[1].lower(), forced)
        found = [own for option in markup.split("|") if (own := OPTION.fullmatch(option.strip())) is not None]
        if len(found) != markup.count("|") + 1 or len(found) < 2 or not found[0][2]:
            raise InputError(f"[{markup}] is no markup that can be filled ({markup[:1]!a} is its first character)")
        return [_Option(own[1], [tuple(map(str.lower, each)) for each in CONDITION.findall(own[2])]) for own in found]

    def answer(self, entity: Entity, name: str) -> str:
        """One of the entity's names, as the blank would have it."""
        return self.grammar.inflected(entity, name, self.cases["Y"])

    def query(self, subject: Entity, target: Entity) -> Query:
        """Words that agree with the blank follow the gold object."""
        entities = {"X": subject, "Y": target}
        features = {
            role: self.grammar.features_of(own, own.label)._replace(case=self.cases[role])
            for role, own in entities.items()
        }
        sides: list[list[str]] = [[]]
        for part in self.parts:
            if isinstance(part, str):
                sides[-1].append(part)
            elif isinstance(part, _Article):
                text = self.grammar.article(part.kind, entities[part.role], features[part.role]._replace(**part.forced))
                opens = len(sides) == 1 and not "".join(sides[0])
                sides[-1].append((text.capitalize() if opens else text) + JOINS_NEXT * (text[-1:] in ("", "'")))
            elif isinstance(part, list):
                sides[-1].append(_chosen(part, features))
            elif part.role == "X":
                sides[-1].append(self.grammar.inflected(subject, subject.label, part.case))
            else:
                sides.append([])
        return Query(*(re.sub(f"{JOINS_NEXT} ?", "", "".join(side)) for side in sides))


def _chosen(options: list[_Option], features: dict[str, Features]) -> str:
    """By feature, and not by position. A plural comes before a gender, and an option without conditions is one."""
    role = options[0].conditions[0][0]
    plural = (role, "number", "pl")
    fitting = [
        option
        for option in options
        if all(getattr(features[own.upper()], key) == value for own, key, value in option.conditions or [plural])
    ]
    return max(fitting or options[:1], key=lambda option: plural in (option.conditions or [plural])).text
