"""Which rows are trained on: the share of each label, and shots that leave the zero-shot test rows."""

import random
from collections.abc import Mapping

import xxhash

from wuglab.data.tasks.idioms import IDIOMATIC, LITERAL, Usage


def with_literal_share(usages: list[Usage], share: float | None) -> list[Usage]:
    """A detector that sees few literal uses calls too many unseen idioms idiomatic. At least a third of those stay."""
    idiomatic = [at for at, usage in enumerate(usages) if usage.label == IDIOMATIC]
    wanted = sum(usage.label == LITERAL for usage in usages) * (1 - share) / share if share else len(idiomatic)
    surplus = min(len(idiomatic) - round(wanted), 2 * len(idiomatic) // 3)
    dropped = set(random.Random(0).sample(idiomatic, max(0, surplus)))
    return [usage for at, usage in enumerate(usages) if at not in dropped]


def reserve(usages: Mapping[int, Usage], reserved: int, shots: int) -> tuple[list[Usage], dict[int, Usage]]:
    """The rows to train on, and those to score.

    Of each idiom and label, `reserved` rows are set aside, but never the last. The first `shots` are trained on.
    Their order depends on their text alone, so the settings nest and every seed has the same rows.
    """
    kinds: dict[tuple[str, int | None], dict[str, Usage]] = {}
    for usage in sorted(usages.values(), key=lambda own: xxhash.xxh3_64_intdigest(own.sentence.encode())):
        if usage.labelled:
            kinds.setdefault((usage.idiom, usage.label), {}).setdefault(usage.sentence, usage)
    aside = [list(own.values())[: min(reserved, len(own) - 1)] for own in kinds.values()]
    gone = {(usage.idiom, usage.sentence) for own in aside for usage in own}  # With any repeats of them.
    left = {index: usage for index, usage in usages.items() if (usage.idiom, usage.sentence) not in gone}
    return [usage for own in aside for usage in own[:shots]], left
