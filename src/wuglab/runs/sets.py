"""The flags that name a task's data, and the sets that they lead to."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wuglab.data.files import existing_file, set_names
from wuglab.data.hub import HUB_ID
from wuglab.data.tasks.idioms import published_files
from wuglab.data.tasks.layouts import Layout
from wuglab.data.tasks.sources import Source
from wuglab.data.tasks.synthetic import SPELLINGS
from wuglab.errors import InputError, require
from wuglab.options import option, require_at_least
from wuglab.results.record import ALL, TARGETS

logger = logging.getLogger(__name__)

DEFAULT_SOURCE = "en"
EVAL_SPLITS = ("test", "validation")

Reader = Callable[[Source], list[Any]]  # Its examples have a `place`, and say whether they are `labelled`.
Numbered = dict[int, Any]  # Examples by their place in the set, from 0.


@dataclass
class Sets:
    train: list[Any] = field(default_factory=list)
    train_languages: list[str] = field(default_factory=list)
    validation: dict[str, list[Any]] = field(default_factory=dict)
    test: dict[str, Numbered] = field(default_factory=dict)
    test_split: str = "test"
    counts: Counter[str] = field(default_factory=Counter)


@dataclass
class SourceArguments:
    """Data"""

    dataset_name: str | None = option(None, "A Hub id, or a folder in the publisher's layout.")
    dataset_config_name: str | None = option(None, "Only this subfolder of it.")
    dataset_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    train_file: list[str] | None = option(None, "In place of the dataset's.")
    validation_file: list[str] | None = option(None, "In place of the dataset's.")
    test_file: list[str] | None = option(None, "In place of the dataset's. It needs no labels.")

    def layout(self, task: str | None) -> Layout | None:
        if not self.dataset_name:
            return None
        unnamed = DEFAULT_SOURCE if task in ("wic", "idioms") else None
        published = published_files if task == "idioms" else None
        return Layout(self.dataset_name, self.dataset_config_name, self.dataset_revision, unnamed, published=published)

    def use_sample(self, sample: str) -> None:
        """In place of a recipe's Hub dataset and of languages that the sample lacks."""
        if not self.dataset_name or (
            HUB_ID.fullmatch(self.dataset_name) and "/" in self.dataset_name and not Path(self.dataset_name).exists()
        ):
            self.dataset_name, self.dataset_config_name = sample, None
            for flag in ("train_languages", "eval_languages"):
                if not set(getattr(self, flag) or ()) <= SPELLINGS.keys():
                    setattr(self, flag, None)

    def file_sources(self, split: str, encoding: str) -> dict[str, Source]:
        paths = [existing_file(name) for name in getattr(self, f"{split}_file") or ()]
        names = set_names(paths)
        require(
            not {ALL, TARGETS} & set(names), f"The sets {ALL} and {TARGETS} are means. Rename the file of that name."
        )
        return {name: Source(path, split, encoding, named=True) for name, path in zip(names, paths, strict=True)}


@dataclass
class SetArguments(SourceArguments):
    """Data"""

    train_languages: list[str] | None = option(
        None, "The sources, which choose the checkpoint too. Unset: en, or the only one."
    )
    eval_languages: list[str] | None = option(None, "To test on. Unset: all that the dataset has.")
    eval_dataset_name: str | None = option(None, "Test on this dataset, and not on the one trained on.")
    eval_split: str = option("test", "The dataset's split that is scored at the end.", choices=EVAL_SPLITS)
    max_train_samples: int | None = option(None, "For each language or file: a random subset, the same for any seed.")
    max_eval_samples: int | None = option(None, "The same for validation during training.")
    max_predict_samples: int | None = option(None, "The same for the final test.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_train_samples", "max_eval_samples", "max_predict_samples")

    def load_sets(self, task: str, read: Reader, encoding: str, train: bool, validate: bool, test: bool) -> Sets:
        """Everything is read before a model is, so that a bad file fails at once."""
        sets = Sets(test_split="test" if self.test_file else self.eval_split)
        tests_on_dataset = test and not self.test_file and not self.eval_dataset_name
        layout = self.layout(task) if (train and not self.train_file) or tests_on_dataset else None

        def from_files(split: str) -> dict[str, list[Any]]:
            found = {name: (source, read(source)) for name, source in self.file_sources(split, encoding).items()}
            for source, examples in found.values():
                require(examples, f"{source}: holds no {split} examples. Check the file.")
            return {name: examples for name, (_, examples) in found.items()}

        if train:
            training, sets.train_languages = from_files("train"), self.train_languages or []
            if layout and not training:
                training = self._training_sets(layout, read, encoding)
                sets.train_languages = list(training)
            training = _labelled(training, "train", self.max_train_samples, sets.counts)
            sets.train = [example for examples in training.values() for example in examples]
        if sets.train and validate:
            validation = from_files("validation")
            if layout and not validation:
                validation = _languages(layout, sets.train_languages, "validation", read, encoding)
            sets.validation = _labelled(validation, "validation", self.max_eval_samples, sets.counts)
        if test:
            tested = from_files(sets.test_split)
            if self.eval_dataset_name and not tested:
                layout = SourceArguments(self.eval_dataset_name).layout(task)
            if layout and not tested:
                wanted = self.eval_languages or layout.languages(self.eval_split)
                tested = _languages(
                    layout, wanted, self.eval_split, read, encoding, "--eval_languages", self.eval_languages
                )
            elif not sets.train and not tested:
                tested, sets.test_split = from_files("validation"), "validation"
            sets.test = {name: subset(examples, self.max_predict_samples) for name, examples in tested.items()}
            for examples in sets.test.values():
                count_unlabelled(list(examples.values()), "test", sets.counts)
            _warn_of_test_in_training(sets)
            if layout and sets.train and not tested:
                logger.warning("%s: has no %s data, so nothing will be tested.", layout.name, sets.test_split)
        where = f"{self.dataset_name} has none. " if layout else ""
        require(
            sets.train or sets.test,
            f"There is nothing to train or test on. {where}Give --dataset_name or --test_file, or try --sample.",
        )
        return sets

    def _training_sets(self, layout: Layout, read: Reader, encoding: str) -> dict[str, list[Any]]:
        offered, wanted = layout.languages("train"), self.train_languages
        if not wanted and len(offered) > 1:
            wanted = [DEFAULT_SOURCE]
        mend = "--train_languages, or set --do_train false"
        return _languages(layout, wanted or offered, "train", read, encoding, mend, wanted)


def _languages(
    layout: Layout,
    languages: Sequence[str],
    split: str,
    read: Reader,
    encoding: str,
    flag: str = "",
    required: Sequence[str] | None = None,
) -> dict[str, list[Any]]:
    """The sets that have examples, under the dataset's own names."""
    names = {language: layout.find(language, split) for language in languages}
    if absent := [language for language in required or () if not names[language]]:
        raise absent_languages(layout, absent, [split], flag)
    sets = {
        name: [example for source in layout.sources(name, split, encoding) for example in read(source)]
        for name in dict.fromkeys(filter(None, names.values()))
    }
    if required and (empty := [name for name, examples in sets.items() if not examples]):
        raise absent_languages(layout, empty, [split], flag)
    return {name: examples for name, examples in sets.items() if examples}


def _warn_of_test_in_training(sets: Sets) -> None:
    trained = {example.place for example in sets.train}
    for name, examples in sets.test.items():
        if any(example.place in trained for example in examples.values()):
            logger.warning("The set %s holds the training examples themselves, so its scores are no test.", name)


def absent_languages(layout: Layout, absent: Sequence[str], splits: Sequence[str], flag: str) -> InputError:
    others = sorted({name for split in splits for name in layout.languages(split)} - set(absent))
    has = f" It has {' '.join(others[:60])}{' ...' * (len(others) > 60)}." if others else ""
    return InputError(f"{layout.name}: has no {' or '.join(splits)} data for {' '.join(absent)}.{has} Change {flag}.")


def subset(examples: list[Any], limit: int | None) -> Numbered:
    """Not the first ones: files are often sorted by topic or label."""
    kept = random.Random(0).sample(range(len(examples)), min(limit, len(examples))) if limit else range(len(examples))
    return {index: examples[index] for index in sorted(kept)}


def count_unlabelled(examples: Sequence[Any], split: str, counts: Counter[str]) -> None:
    misaligned = [own for own in examples if getattr(own, "misaligned", False)]
    counts[f"{split}_examples"] += len(examples)
    counts[f"{split}_misaligned_rows"] += len(misaligned)
    counts[f"{split}_unlabelled"] += sum(not own.labelled for own in examples) - len(misaligned)
    if misaligned:
        problem = f"the first of {len(misaligned)} row(s) without one tag for each word"
        logger.warning("%s: %s. Their slots count as unlabelled.", misaligned[0].place, problem)


def _labelled(sets: dict[str, list[Any]], split: str, limit: int | None, counts: Counter[str]) -> dict[str, list[Any]]:
    kept = {}
    for name, examples in sets.items():
        chosen = list(subset(examples, limit).values())
        count_unlabelled(chosen, split, counts)
        kept[name] = [example for example in chosen if example.labelled]
        require(
            kept[name],
            f"{examples[0].place}: this {split} data has no labels. Name --label_column, or use it as a test.",
        )
    return kept
