"""Word labels for a probe, control tasks (Hewitt and Liang, 2019) and the online code (Voita and Titov, 2020)."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from xxhash import xxh3_64_intdigest

from wuglab.data.treebanks import COLUMNS, FEATS, FORM, Fields
from wuglab.engine.batches import IGNORED
from wuglab.errors import require
from wuglab.methods.syntax.metrics import Outcome, universal
from wuglab.methods.syntax.probes import Example, Probe, ProbeShape
from wuglab.methods.syntax.training import summed_loss
from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import Vectors

ROLE = "role"
ROLES = "ADV CAU DIR DIS EXT LOC MNR MOD NEG PNC PRD PRT REC TMP".split()
OTHER_ROLE_NAMES = {"FIN": "PNC", "PRP": "PNC", "ATR": "PRD"}
ROLE_PREFIX = re.compile(r"^[\d:]*(AM-|PBArgM_|ArgM-)?", re.IGNORECASE)
BLOCK_ENDS = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.0625, 0.125, 0.25, 0.5, 1)
SENTENCES_AT_ONCE = 256

Labeller = Callable[[Fields], str | None]  # None for a word that is not scored.


def _role(row: Fields, column: int | None) -> str | None:
    """Universal Propositions has the predicate in column 11, and then a column of roles for each predicate."""
    cells = row[column - 1 : column] if column else row[len(COLUMNS) + 1 :] or row[len(COLUMNS) :]
    entries = {
        ROLE_PREFIX.sub("", own).upper() for cell in cells for own in cell.split("|") if own not in ("", "_", "V")
    }
    names = {OTHER_ROLE_NAMES.get(name, name) for name in entries}
    return names.pop() if len(names) == 1 and names <= set(ROLES) else None


def labeller(label: str, role_column: int | None = None) -> Labeller:
    """For a column's name or number, `role`, or a key of FEATS. `deprel` has no subtypes; its number, 8, keeps them."""
    name = label.lower()
    if name == ROLE:
        return lambda row: _role(row, role_column)
    if name in COLUMNS or name.isdecimal():
        index = int(name) - 1 if name.isdecimal() else COLUMNS.index(name)
        require(index >= 0, "--label: columns are numbered from 1.")
        shorten = universal if name == "deprel" else str
        return lambda row: shorten(row[index]) if index < len(row) and row[index] not in ("", "_") else None
    pattern = re.compile(rf"(?:^|\|){re.escape(name.removeprefix('feats:'))}=([^|]+)", re.IGNORECASE)
    return lambda row: found[1] if (found := pattern.search(row[FEATS])) else None


def label_counts(sets: Sequence[TreeSet], label_of: Labeller) -> Counter[str]:
    return Counter(filter(None, (label_of(row) for own in sets for tree in own.trees for row in tree.rows)))


def control_labeller(label_of: Labeller, counts: Counter[str], seed: int) -> Labeller:
    """Each word form always has one label, drawn from the real labels' distribution."""
    names = sorted(counts)
    bounds = list(accumulate(counts[name] for name in names))
    return lambda row: (
        label_of(row) and names[bisect_right(bounds, xxh3_64_intdigest(row[FORM].encode(), seed) % bounds[-1])]
    )


def label_examples(sets: Sequence[TreeSet], vectors: Vectors, shape: ProbeShape, label_of: Labeller) -> list[Example]:
    """Of the sentences that have a word of the probe's classes."""
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(shape.classes)}
    pairs = (pair for own in sets for pair in zip(own.trees, vectors.of(own, shape.layer), strict=True))
    labelled = (
        (states, np.array([numbers.get(label_of(row), IGNORED) for row in tree.rows])) for tree, states in pairs
    )
    return [Example((states,), labels=labels) for states, labels in labelled if labels.max() >= 0]


@torch.no_grad()
def evaluate(probe: Probe, trees: TreeSet, vectors: Vectors, label_of: Labeller) -> Outcome:
    """A gold label that the probe lacks counts as wrong."""
    outcome, examples = Outcome(), [Example((states,)) for states in vectors.of(trees, probe.shape.layer)]
    batches = (examples[start : start + SENTENCES_AT_ONCE] for start in range(0, len(examples), SENTENCES_AT_ONCE))
    best = (probe.shape.classes[number] for batch in batches for number in probe(batch).argmax(1).tolist())
    for index, tree in enumerate(trees.trees):
        gold, predicted = list(map(label_of, tree.rows)), [next(best) for _ in tree.rows]
        correct = sum(one == other for one, other in zip(gold, predicted, strict=True))
        outcome.add(index, {"correct": correct, "total": len(gold) - gold.count(None)}, gold=gold, predicted=predicted)
    return outcome


def confusions(outcome: Outcome) -> Counter[tuple[str, str]]:
    pairs = (pair for item in outcome.items.values() for pair in zip(item["gold"], item["predicted"], strict=True))
    return Counter(pair for pair in pairs if pair[0])


def online_code(
    train: Sequence[Example], classes: int, fit: Callable[[Sequence[Example]], Probe], seed: int
) -> tuple[float, int]:
    """Bits and labels. The first block is sent uniformly, and each later one by a probe trained on all before it."""
    order = [train[index] for index in np.random.default_rng(seed).permutation(len(train))]
    ends = sorted({max(1, round(share * len(order))) for share in BLOCK_ENDS})
    labels = [int((np.asarray(example.labels) >= 0).sum()) for example in order]
    nats = sum(summed_loss(fit(order[:start]), order[start:end]) for start, end in pairwise(ends))
    return sum(labels[: ends[0]]) * math.log2(classes) + nats / math.log(2), sum(labels)
