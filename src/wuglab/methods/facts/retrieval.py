"""From facts to queries, and from a model's answers to judged predictions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wuglab.data.facts import Entity, Relation
from wuglab.engine.alignment import space_pieces, span_positions, token_ids, tokenize
from wuglab.methods.facts.filler import Answer, BlankFiller, DecodingRules
from wuglab.methods.facts.templates import Query, Template

Item = dict[str, Any]


class _Names:
    """A relation's objects under the spellings that a model could give them."""

    def __init__(self, filler: BlankFiller, template: Template, entities: Iterable[Entity]) -> None:
        self.template, self.letters = template, str.maketrans(template.grammar.same_letters)
        self.forms = {
            own: list(dict.fromkeys(template.answer(own, name) for name in (own.label, *own.aliases) if name.strip()))
            for own in entities
        }
        forms = sorted({form for own in self.forms.values() for form in own})
        # An answer has been through the tokenizer, so the names go through it too. One that it cannot spell is lost.
        spelt = zip(forms, token_ids(filler.tokenizer, forms) if forms else (), strict=True)
        keys = {form: self.key(filler.text_of(ids)) for form, ids in spelt if filler.tokenizer.unk_token_id not in ids}
        self.entities: dict[str, set[Entity]] = {}
        for entity, own in self.forms.items():
            for key in filter(None, map(keys.get, own)):
                self.entities.setdefault(key, set()).add(entity)
                if template.ends_with_answer and template.grammar.optional_final_stop:
                    self.entities.setdefault(key.removesuffix(".").rstrip() or key, set()).add(entity)

    def key(self, text: str) -> str:
        return " ".join(text.lower().translate(self.letters).split())


def predictions(
    filler: BlankFiller,
    relations: Sequence[tuple[Relation, Template]],
    decodings: Sequence[str],
    rules: DecodingRules,
    counts: Counter[str],
) -> list[Item]:
    """For each decoding and fact. A fact with a label that the tokenizer cannot spell gets no answer and no tally."""
    described, uses = [list(_described(filler, *own)) for own in relations], Counter[tuple[str, str]]()
    for _, item in (each for own in described for each in own):
        uses[key := (item["set"], item["id"])] += 1
        item["id"] += f"/template {uses[key]}" * (uses[key] > 1)
    queries = [query for own in described for query, item in own if "skipped" not in item]
    answers = {name: iter(own) for name, own in filler.answers(queries, decodings, rules).items()}
    items: dict[str, list[Item]] = {name: [] for name in decodings}
    for (relation, template), own in zip(relations, described, strict=True):
        objects = (entity for fact in relation.facts for entity in fact.other_objects)
        names = _Names(filler, template, dict.fromkeys((*relation.objects, *objects)))
        for fact, (_, item) in zip(relation.facts, own, strict=True):
            valid = (fact.object, *fact.other_objects)
            item["accepted"] = list(dict.fromkeys(form for entity in valid for form in names.forms[entity]))
            item["objects"] = [entity.id for entity in valid]
            counts["facts_with_unknown_tokens" if "skipped" in item else "facts"] += 1
            counts["labels_longer_than_max_tokens"] += item.get("gold_tokens", 0) > rules.max_tokens
            for name in decodings:
                judged = {"tally": {}} if "skipped" in item else _judged(next(answers[name]), names, valid)
                items[name].append(item | {"method": name} | judged)
    return [item for own in items.values() for item in own]


def _described(filler: BlankFiller, relation: Relation, template: Template) -> Iterator[tuple[Query, Item]]:
    tokenizer, facts = filler.tokenizer, relation.facts
    queries = [template.query(fact.subject, fact.object) for fact in facts]
    golds = [template.answer(fact.object, fact.object.label) for fact in facts]
    # By itself a name may get a lone word boundary that it lacks in the sentence.
    in_place = tokenize(tokenizer, [query.before + gold for query, gold in zip(queries, golds, strict=True)])
    labels = iter(token_ids(tokenizer, [own.label for fact in facts for own in (fact.subject, fact.object)]))
    for fact, query, gold, pieces in zip(facts, queries, golds, in_place, strict=True):
        span = span_positions(pieces, (len(query.before), len(query.before + gold)), space_pieces(tokenizer))
        item = {"set": relation.language, "id": fact.id, "group": fact.id, "relation": relation.name}
        unknown = tokenizer.unk_token_id in (*next(labels), *next(labels)) or not span
        details = {"skipped": "unknown token"} if unknown else {"gold_tokens": len(span)}
        yield query, item | {"query": str(query), "gold": gold} | details


def _judged(answer: Answer, names: _Names, valid: Sequence[Entity]) -> Item:
    named = names.entities.get(names.key(answer.text), set())
    tally = {"correct": int(not named.isdisjoint(valid)), "total": 1}
    entities = sorted({entity.id for entity in named})
    return {
        "answer": answer.text,
        "score": answer.score,
        "tokens_of_answer": answer.tokens,
        "entities": entities,
        "tally": tally,
    }
