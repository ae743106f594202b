"""Facts to retrieve: the folder of X-FACTR (Jiang et al., 2020), or a table of your own."""

import ast
import logging
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from wuglab.data.files import saved_as
from wuglab.data.hub import local_folder
from wuglab.data.lines import read_filled_lines, with_plain_spaces
from wuglab.data.tables import Row, read_table
from wuglab.errors import InputError, require

logger = logging.getLogger(__name__)

T = TypeVar("T")
PROMPTS, FACTS = "TREx_prompts.csv", "mTRExf/sub"
GENDERS = {"male": "masc", "masc": "masc", "m": "masc", "female": "fem", "fem": "fem", "f": "fem", "neut": "neut"}


class Entity(NamedTuple):
    id: str
    label: str
    aliases: tuple[str, ...] = ()
    gender: str | None = None
    classes: tuple[str, ...] = ()  # Their English names.


class Fact(NamedTuple):
    id: str  # The same in every language.
    subject: Entity
    object: Entity
    other_objects: tuple[Entity, ...] = ()


@dataclass(frozen=True)
class Relation:
    """The facts of one relation, template and language."""

    language: str
    name: str
    template: str
    facts: list[Fact]
    objects: list[Entity]  # Those of all its facts, whether chosen or not.


def _in_fixed_order(items: Sequence[T], limit: int | None) -> list[T]:
    """Files are sorted by popularity. One order for all languages gives them mostly the same facts."""
    return random.Random(0).sample(items, len(items)) if limit else list(items)


class XFactr:
    def __init__(self, name: str, encoding: str, revision: str | None = None) -> None:
        self.folder, self.encoding = local_folder(name, revision), encoding
        self.folder = self.folder / "data" if (self.folder / "data" / FACTS).is_dir() else self.folder
        mend = "Name the data folder of github.com/jzbjyb/X-FACTR, or your own table as --test_file."
        require((self.folder / FACTS).is_dir(), f"{name}: has no folder {FACTS}. {mend}")
        prompts = read_table(self._required(PROMPTS), ["pid"], encoding)
        self.prompts = {row.text("pid"): row for row in prompts if self._file(f"{FACTS}/{row.text('pid')}.jsonl")}
        require(self.prompts, f"{name}: has facts for none of the relations in {PROMPTS}. {mend}")
        columns = next(iter(self.prompts.values())).cells
        self.languages = [own.lower() for own in columns if own.lower() not in ("", "pid", "relation")]

    def relations(
        self, languages: Sequence[str], names: Sequence[str], limit: int | None, counts: Counter[str]
    ) -> Iterator[Relation]:
        triples = {name: list(self._triples(name)) for name in names}
        for language in languages:
            if not (aliases := self._table(f"alias/mTRExf/{language}.txt")):
                logger.info("There are no aliases for %s, so only its labels are accepted.", language)
            entity = cache(partial(self._entity, language, aliases))
            for name, own in triples.items():
                labelled = [
                    triple for triple in _in_fixed_order(own, limit) if all(entity(key).label for key in triple[1:])
                ]
                counts["facts_without_labels"] += len(own) - len(labelled)
                facts = []
                for number, subject, target in sorted(labelled[:limit]):
                    others = tuple(entity(key) for key in self._valid.get((subject, name), ()) if key != target)
                    facts.append(Fact(f"{name}/{number}", entity(subject), entity(target), others))
                objects = [entity(key) for key in dict.fromkeys(target for *_, target in own)]
                yield Relation(language, name, self.prompts[name].label(language) or "", facts, objects)

    def _triples(self, name: str) -> Iterator[tuple[int, str, str]]:
        for number, row in enumerate(read_table(self._required(f"{FACTS}/{name}.jsonl"), (), self.encoding)):
            yield number, row.text("sub_uri"), row.text("obj_uri")

    def _entity(self, language: str, aliases: dict[str, list[str]], key: str) -> Entity:
        """Its label is empty if it has none in this language."""
        cells = (cell.rpartition("@") for cell in self._labels.get(key, ()))
        label = next((text.removeprefix('"').removesuffix('"') for text, _, own in cells if own == language), "")
        gender = GENDERS.get(next(iter(self._genders.get(key, ())), ""))
        classes = tuple(cell.partition(",")[2] for cell in self._classes.get(key, ()))
        return Entity(key, label.strip(), tuple(aliases.get(key, ())), gender, classes)

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        return self._table(self._required("mTRExf_unicode_escape.txt").name)

    @cached_property
    def _genders(self) -> dict[str, list[str]]:
        return self._table(self._required("mTRExf_gender.txt").name)

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        return self._table(self._required("mTRExf_instanceof.txt").name)

    @cached_property
    def _valid(self) -> dict[tuple[str, str], list[str]]:
        lines = (line.split() for _, line in read_filled_lines(self._required("mTRExf_multi_rel.txt"), self.encoding))
        return {(cells[0], cells[1]): cells[2:] for cells in lines if len(cells) > 2}

    def _table(self, name: str) -> dict[str, list[str]]:
        lines = read_filled_lines(path, self.encoding) if (path := self._file(name)) else ()
        table = {}
        for number, line in lines:
            key, *cells = line.split("\t")
            if not re.fullmatch(r"\w+", key):
                raise InputError(f"{path}, line {number}: {key[:40]!r} is no entity's id. Put a tab after the id.")
            table[key] = list(filter(None, cells))
        return table

    def _file(self, name: str) -> Path | None:
        return saved_as(self.folder / name)

    def _required(self, name: str) -> Path:
        require(path := self._file(name), f"{self.folder / name}: no such file. Fetch the whole data folder.")
        assert path
        return path


def read_fact_table(path: Path, encoding: str, template: str | None, language: str) -> list[Relation]:
    """Rows that share an `id` are one fact in several languages."""
    parts: dict[tuple[str, str, str], dict[str, Fact]] = {}
    for number, row in enumerate(read_table(path, ["subject", "object"], encoding)):
        prompt = template or row.label("template")
        require(prompt, f"{row.place}: has no template. Add that column, or give --template.")
        key, code = row.label("id") or str(number), (row.label("language") or language).lower()
        relation = row.label("relation") or path.name.partition(".")[0]
        subject, target = _table_entity(row, "subject", key), _table_entity(row, "object", key)
        facts = parts.setdefault((code, relation, with_plain_spaces(str(prompt))), {})
        require(key not in facts, f"{row.place}: repeats the id {key} in its language and relation. Change one.")
        facts[key] = Fact(f"{relation}/{key}", subject, target._replace(aliases=_listed(row, "aliases")))
    require(parts, f"{path}: holds no facts. Check the file.")
    return [
        Relation(*names, _with_others(list(own.values())), [f.object for f in own.values()])
        for names, own in parts.items()
    ]


def limited(relations: Sequence[Relation], limit: int | None) -> list[Relation]:
    """At most `limit` facts for each relation and language, over all of its templates."""
    ids: dict[tuple[str, str], list[str]] = {}
    for own in relations:
        ids.setdefault((own.language, own.name), []).extend(fact.id for fact in own.facts)
    kept = {key: set(_in_fixed_order(sorted(own), limit)[:limit]) for key, own in ids.items()}
    return [replace(own, facts=[f for f in own.facts if f.id in kept[own.language, own.name]]) for own in relations]


def _with_others(facts: list[Fact]) -> list[Fact]:
    """Each row of a subject accepts the objects of its other rows."""
    objects: dict[str, dict[Entity, None]] = {}
    for fact in facts:
        objects.setdefault(fact.subject.label, {})[fact.object] = None
    return [f._replace(other_objects=tuple(own for own in objects[f.subject.label] if own != f.object)) for f in facts]


def _table_entity(row: Row, role: str, fact_id: str) -> Entity:
    label, gender = row.label(role), (row.label(f"{role}_gender") or "none").lower()
    require(label, f"{row.place}: has no {role}. Fill it in or remove the row.")
    require(gender in (*GENDERS, "none"), f"{row.place}: unknown gender {gender[:40]!r}. Write male, female or none.")
    key = row.label(f"{role}_id") or f"{role} of {fact_id}"
    return Entity(key, with_plain_spaces(str(label)), (), GENDERS.get(gender), _listed(row, f"{role}_classes"))


def _listed(row: Row, column: str) -> tuple[str, ...]:
    """A list, or text with a bar between its entries."""
    cell = row.find(column)
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, SyntaxError):
            cell = ast.literal_eval(cell)
    entries = cell if isinstance(cell, list) else (row.label(column) or "").split("|")
    return tuple(text for entry in entries if (text := with_plain_spaces(str(entry)).strip()))
