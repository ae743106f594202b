"""Accuracy, macro-F1 and confusions, overall and for groups of idioms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from wuglab.data.tasks.idioms import IDIOMATIC, LABEL_NAMES, LITERAL, Usage
from wuglab.methods.tasks.task import Evaluation, Measure
from wuglab.methods.tasks.transfer import majority_baseline, share
from wuglab.results.items import class_tally

PLAIN_VARIANTS = ("identical", "dashes", "case", "misc")

Item = dict[str, Any]
Groups = dict[str, dict[str, str]]  # By grouping, each idiom's group.


def evaluation(usages: Sequence[Usage], probabilities: Sequence[float], counts: Counter[str]) -> Evaluation:
    """`probabilities` are those of being idiomatic."""
    items = []
    for usage, probability in zip(usages, probabilities, strict=True):
        predicted = IDIOMATIC if probability >= 0.5 else LITERAL
        items.append(
            {
                "group": usage.idiom,
                "text": usage.sentence,
                "span": usage.span,
                **({"language": usage.language} if usage.language else {}),
                "gold": None if usage.label is None else LABEL_NAMES[usage.label],
                "predicted": LABEL_NAMES[predicted],
                "probability": probability,
                "tally": {} if usage.label is None else class_tally(usage.label, predicted),
            }
        )
    return Evaluation(items, headline_measures(items), counts)


def headline_measures(items: Iterable[Item]) -> list[Measure]:
    """Macro-F1 is over the classes that are in the gold or the predictions."""
    if not (scored := [item for item in items if item["tally"]]):
        return []
    f1 = [own.value for own in class_measures(scored) if own.metric == "f1" and own.value is not None]
    return [
        share("accuracy", [item["tally"]["correct"] for item in scored]),
        Measure("macro_f1", fmean(f1), len(scored)),
        majority_baseline([item["gold"] for item in scored]),
    ]


def class_measures(items: Iterable[Item]) -> Iterator[Measure]:
    table = Counter((item["gold"], item["predicted"]) for item in items if item["tally"])
    for label in LABEL_NAMES if table else ():
        gold, predicted = (sum(count for pair, count in table.items() if pair[side] == label) for side in (0, 1))
        sizes = {"precision": predicted, "recall": gold, "f1": (gold + predicted) / 2}
        for metric, size in sizes.items():
            yield Measure(metric, table[label, label] / size if size else None, gold, {"label": label})
    for pair in product(LABEL_NAMES, LABEL_NAMES) if table else ():
        yield Measure("rows", table[pair], table.total(), {"label": pair[0], "predicted": pair[1]})


def idiom_groups(usages: Iterable[Usage], trained: Iterable[str], hits: Mapping[str, int] | None) -> Groups:
    """The study's three groupings (Adiga, 2023), from all rows that were read. `hits` are counts in a corpus."""
    labels: dict[str, list[int]] = {}
    variants: dict[str, set[str]] = {}
    for usage in usages:
        labels.setdefault(usage.idiom, []).extend([usage.label == IDIOMATIC] * usage.labelled)
        variants.setdefault(usage.idiom, set()).update(filter(None, [usage.variant]))
    shares = {idiom: sum(own) / len(own) for idiom, own in labels.items() if own}
    groups = {
        "idiomaticity": {
            idiom: "highly idiomatic" if own >= 0.8 else "highly literal" if own <= 0.2 else "ambiguous"
            for idiom, own in shares.items()
        }
    }
    if any(variants.values()):
        kinds = {idiom: len(own.difference(PLAIN_VARIANTS)) for idiom, own in variants.items()}
        groups["variation"] = {idiom: "high" if n > 3 else "moderate" if n else "none" for idiom, n in kinds.items()}
    if hits and any(hits.values()):
        low, high = np.quantile([count for count in hits.values() if count], [0.25, 0.75])
        found = {idiom: hits.get(idiom.casefold(), 0) for idiom in labels}
        groups["frequency"] = {
            idiom: "very rare" if n < low else "frequent" if n > high else "moderately rare"
            for idiom, n in found.items()
        }
    if seen := set(trained):
        groups["training"] = {idiom: "seen" if idiom in seen else "unseen" for idiom in labels}
    return groups


def detailed_measures(items: Sequence[Item], groups: Groups) -> Iterator[Measure]:
    """Of the whole set, and then of each group."""
    parts: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        own = {name: members.get(item["group"]) for name, members in groups.items()} | {
            "language": item.get("language")
        }
        for grouping, group in own.items():
            if group:
                parts.setdefault((grouping, group), []).append(item)
    named = [({"grouping": grouping, "group": group}, part) for (grouping, group), part in sorted(parts.items())]
    for keys, part in [({}, items), *named]:
        for measure in (*headline_measures(part), *class_measures(part)):
            yield measure._replace(keys={"level": "group" if keys else "set", **keys, **measure.keys})
