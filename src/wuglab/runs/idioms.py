"""The steps of `wuglab idioms` that prepare its sets and score them."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wuglab.data.idiom_corpus import read_hits
from wuglab.data.tasks.idioms import IdiomReader, Usage
from wuglab.data.tasks.sources import Source
from wuglab.errors import require
from wuglab.methods.idioms.detector import IdiomDetector, located
from wuglab.methods.idioms.scores import Groups, detailed_measures
from wuglab.methods.idioms.shots import reserve, with_literal_share
from wuglab.methods.text import letters
from wuglab.options import option, require_at_least
from wuglab.reports.idioms import idiom_summary
from wuglab.results.record import score
from wuglab.runs.run import Run
from wuglab.runs.sets import Numbered, SetArguments, Sets

logger = logging.getLogger(__name__)


@dataclass
class StudyArguments:
    """Training rows, shots and groups"""

    shots: int = option(0, "Rows of each validation and test idiom and label that are moved into training.")
    reserved_shots: int | None = option(None, "Such rows that are not scored. Equal values give equal test rows.")
    literal_share: float | None = option(None, "Leave out idiomatic training rows until literal ones are this share.")
    corpus_name: str | None = option(None, "The output of `wuglab idiom-corpus`, for groups by frequency.")

    def __post_init__(self) -> None:
        require_at_least(0, self, "shots", "reserved_shots")
        require(0 <= (self.literal_share or 0) < 1, "--literal_share must be from 0 to under 1.")
        self.reserved_shots = self.shots if self.reserved_shots is None else self.reserved_shots
        require(self.shots <= self.reserved_shots, "--shots must not exceed --reserved_shots.")

    def corpus_hits(self) -> dict[str, int] | None:
        return {idiom.casefold(): n for idiom, n in read_hits(self.corpus_name).items()} if self.corpus_name else None


class Recorder:
    """A reader that remembers every row, since groups must not depend on the subset that a run uses."""

    def __init__(self, read: IdiomReader, literal_share: float | None, counts: Counter[str]) -> None:
        self.read, self.literal_share, self.counts, self.usages = read, literal_share, counts, dict[str, Usage]()

    def __call__(self, source: Source) -> list[Usage]:
        usages = self.read(source)
        self.usages |= {usage.place: usage for usage in usages}
        kept = with_literal_share(usages, self.literal_share) if source.split == "train" else usages
        self.counts["idiomatic_rows_left_out"] += len(usages) - len(kept)
        return kept


def use_other_splits(data: SetArguments, reader: IdiomReader, encoding: str) -> None:
    """A training file that holds all splits needs naming only once."""
    if data.train_file and not (data.dataset_name or data.validation_file or data.test_file):
        held = {str(own.path): reader.other_splits(own) for own in data.file_sources("train", encoding).values()}
        data.validation_file, data.test_file = (
            [name for name in held if own in held[name]] for own in ("validation", "test")
        )


def prepared(sets: Sets, study: StudyArguments, counts: Counter[str]) -> Sets:
    """With every expression located, and the shots moved."""
    train = [located(usage, counts) for usage in sets.train]
    require(train or not study.shots, "--shots needs training data. To test on the same rows, give --reserved_shots.")

    def scored(usages: Numbered) -> Numbered:
        found = {index: located(usage, counts) for index, usage in usages.items()}
        shots, left = reserve(found, study.reserved_shots or 0, study.shots)
        counts.update(shots=len(shots), reserved_rows=len(found) - len(left))
        train.extend(shots)
        return left

    validation = {name: list(scored(dict(enumerate(own))).values()) for name, own in sets.validation.items()}
    test = {name: scored(own) for name, own in sets.test.items()}
    if missed := counts["expressions_not_found"]:
        logger.warning("%d expression(s) are not in their sentence, which is pooled whole. Give their offsets.", missed)
    if cut := counts["spans_inside_a_word"]:
        logger.warning("%d span(s) start or end inside a word. Offsets count characters, from 0.", cut)
    return replace(sets, train=train, validation=validation, test=test)


def scored_sets(sets: Sets) -> Iterator[tuple[str, str, Numbered]]:
    """Split, name and rows."""
    if not (sets.test and sets.test_split == "validation"):
        yield from (("validation", name, dict(enumerate(own))) for name, own in sets.validation.items())
    yield from ((sets.test_split, name, own) for name, own in sets.test.items())


def add_idiom_tokens(detector: IdiomDetector, sets: Sets, counts: Counter[str]) -> None:
    """Those of every split, before training, so that the saved model has them."""
    counts["tokens_added"] = len(detector.add_absent_tokens(sets.train))
    untrained = detector.add_absent_tokens([usage for *_, own in scored_sets(sets) for usage in own.values()])
    counts.update(tokens_added=len(untrained), tokens_never_trained=len(untrained))
    if untrained:
        logger.warning(
            "%d token(s), such as %s, are new and not in the training data, so they keep their %s rows.",
            *(len(untrained), untrained[0], detector.settings["token_init"]),
        )


def score_sets(run: Run, detector: IdiomDetector, sets: Sets, groups: Groups) -> None:
    run.settings.update({name: own for name, own in detector.settings.items() if name not in ("format", "idioms")})
    trained, predictions, scores = {letters(usage.sentence) for usage in sets.train}, [], []
    for split, name, usages in scored_sets(sets):
        logger.info("Predicting %s: %s rows.", name, f"{len(usages):,}")
        result = detector(list(usages.values()))
        result.counts["sentences_also_in_training"] = sum(letters(own.sentence) in trained for own in usages.values())
        run.results.counts.update({f"{split}_{key}": count for key, count in result.counts.items()})
        numbered = zip(usages, result.predictions, strict=True)
        predictions += [{"set": name, "split": split, "id": index, **item} for index, item in numbered]
        scores += [score(name, split, *own[:3], **own.keys) for own in detailed_measures(result.predictions, groups)]
    if predictions:
        run.save_predictions(predictions)
        run.results.scores += scores
        run.summary = idiom_summary({"": scores})
