"""One- and few-shot settings whose test rows are those of the zero-shot one."""

from collections.abc import Mapping

import xxhash

from wuglab.data.tasks.idioms import Usage


def reserve(usages: Mapping[int, Usage], reserved: int, shots: int) -> tuple[list[Usage], dict[int, Usage]]:
    """The rows to train on, and those to score.

    Of each idiom and label, `reserved` rows are set aside, but never the last. The first `shots` are trained on.
    Their order depends on their text alone, so the settings nest and every seed has the same rows.
    """
    kinds: dict[tuple[str, int | None], list[int]] = {}
    for index in sorted(usages, key=lambda index: xxhash.xxh3_64_intdigest(usages[index].sentence.encode())):
        if usages[index].labelled:
            kinds.setdefault((usages[index].idiom, usages[index].label), []).append(index)
    aside = [own[: min(reserved, len(own) - 1)] for own in kinds.values()]
    gone = {index for own in aside for index in own}
    left = {index: usage for index, usage in usages.items() if index not in gone}
    return [usages[index] for own in aside for index in own[:shots]], left
