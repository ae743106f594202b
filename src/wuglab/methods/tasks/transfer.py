"""From each language's measures to the rows of a zero-shot transfer study."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from statistics import fmean

from wuglab.data.tasks.layouts import same_language
from wuglab.methods.tasks.task import Evaluation, Measure
from wuglab.results.record import ALL, GAP, TARGETS, Score, score
from wuglab.results.statistics import proportion

WITH_GAPS = ("f1", "accuracy", "intent_accuracy", "exact_match")


def share(metric: str, outcomes: Sequence[int]) -> Measure:
    if not outcomes:
        return Measure(metric, None, 0)
    value, low, high = proportion(sum(outcomes), len(outcomes))
    return Measure(metric, value, len(outcomes), {"low": low, "high": high})


def majority_baseline(gold: Sequence[Hashable]) -> Measure:
    """The accuracy of always giving the set's own commonest label."""
    return Measure("majority_baseline", max(Counter(gold).values()) / len(gold), len(gold))


def means(sets: Collection[Evaluation]) -> dict[str, Measure]:
    """Unweighted, over the sets in which a metric is defined."""
    by_metric: dict[str, list[Measure]] = {}
    for measure in (measure for own in sets for measure in own.measures if "type" not in measure.keys):
        by_metric.setdefault(measure.metric, []).append(measure)
    defined = {metric: [own for own in found if own.value is not None] for metric, found in by_metric.items()}
    if len(defined.get("precision", ())) < len(by_metric.get("precision", ())):
        defined["precision"] = []  # Leaving out a set in which nothing was found would flatter the model.
    return {
        metric: Measure(metric, fmean(own.value or 0 for own in found) if found else None, sum(own.n for own in found))
        for metric, found in defined.items()
    }


def source_sets(names: Collection[str], train_languages: Collection[str]) -> list[str]:
    """A dataset that has both `de` and `de-ba` counts the dialect as a target."""
    found = []
    for language in train_languages:
        found += [language] if language in names else [name for name in names if same_language(name, language)]
    return found


def transfer_scores(sets: Mapping[str, Evaluation], split: str, train_languages: Collection[str]) -> list[Score]:
    """Each set's rows, their means with and without the source languages, and the gap between source and targets."""
    rows, sources = [], source_sets(sets, train_languages)
    for name, own in sets.items():
        words, subwords = own.counts["words"], own.counts["subwords"]
        coverage = [
            Measure("subwords_per_word", subwords / words if words else None, words),
            Measure("unknown_rate", own.counts["unknown_subwords"] / subwords if subwords else None, subwords),
        ]
        level = "source" if name in sources else "target"
        rows += [score(name, split, *row[:3], level=level, **row.keys) for row in (*own.measures, *coverage)]
    rows += [score(ALL, split, *mean[:3], level="overall") for mean in means(sets.values()).values()]
    at_home, abroad = (means([sets[name] for name in sets if (name in sources) is side]) for side in (True, False))
    for metric, mean in abroad.items() if at_home else ():
        rows.append(score(TARGETS, split, *mean[:3], level="overall"))
        home = at_home[metric].value if metric in at_home else None
        if metric in WITH_GAPS and home is not None and mean.value is not None:
            rows.append(score(TARGETS, split, metric + GAP, home - mean.value, mean.n, level="overall"))
    return rows
