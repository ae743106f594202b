"""The flags that name treebanks, and the sets and source languages that they lead to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from wuglab.data.files import SPLITS, existing_file
from wuglab.data.synthetic_trees import treebank_sample
from wuglab.data.tasks.layouts import Layout, base_language, file_language
from wuglab.data.tasks.sources import Source
from wuglab.data.treebanks import SUFFIXES, TreeReader
from wuglab.errors import require
from wuglab.methods.syntax.trees import TreeSet
from wuglab.options import option, require_at_least
from wuglab.runs.flags import RunArguments
from wuglab.runs.sets import DEFAULT_SOURCE, EVAL_SPLITS, SourceArguments, absent_languages, subset

HELD_OUT_EVERY = 10


class Study(NamedTuple):
    """What one probe trains on, is chosen on, and is scored on."""

    source: str
    train: list[TreeSet]
    validation: list[TreeSet]
    tested: list[TreeSet]


def by_split(entries: Sequence[str] | None, flag: str) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in entries or ()]
    require(
        all(split in SPLITS and path for split, _, path in pairs),
        f"{flag}: write train=FILE validation=FILE test=FILE.",
    )
    return {split: path for split, _, path in pairs}


@dataclass
class TreebankArguments(SourceArguments):
    """Data"""

    train_languages: list[str] | None = option(None, "Such as en or en_ewt. Unset: en, or the only one.")
    eval_languages: list[str] | None = option(None, "Unset: those of training; without training, all.")
    sources: Literal["joined", "each", "own", "others"] = option(
        "joined", "One probe on all training languages; one for each; that, scored on its own alone; one without each."
    )
    train_split: str = option("train", "For languages that lack a training split.", choices=SPLITS)
    eval_splits: list[str] | None = option(None, "Unset: validation and test, unless trained on.", choices=EVAL_SPLITS)
    max_train_samples: int | None = option(None, "Sentences of each language: a random subset, the same for any seed.")
    max_eval_samples: int | None = option(None, "The same for each validation and test set.")
    corpus_files: list[str] | None = option(None, "SPLIT=NAME: the files' names in each language's folder, if unusual.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_train_samples", "max_eval_samples")
        self.eval_splits = self.eval_splits or [split for split in reversed(EVAL_SPLITS) if split != self.train_split]
        require(
            self.train_split not in self.eval_splits, "--eval_splits has the split that is trained on. Leave it out."
        )

    def load(
        self, reader: TreeReader, run: RunArguments, counts: Counter[str], trains: bool, needs_heads: bool = True
    ) -> list[Study]:
        if run.sample:
            self.use_sample(treebank_sample())
        loader = _Loader(self, reader, run.encoding, counts, needs_heads)
        train = loader.sets(self.train_split, self.train_languages, "train") if trains else []
        require(
            train or not trains, "There is nothing to train on. Give --train_file or --dataset_name, or try --sample."
        )
        languages = self.eval_languages or (None if self.train_file or not train else [own.name for own in train])
        tested = loader.tested(languages)
        require(tested or train, "There are no trees. Give --test_file or --dataset_name, or try --sample.")
        if not train:
            return [Study("", [], [], tested)]
        pairs = {own.name: loader.with_validation(own) for own in train}

        def study(source: str, names: Sequence[str], tested: list[TreeSet]) -> Study:
            validation = dict.fromkeys(own for name in names for own in pairs[name][1])
            return Study(source, [pairs[name][0] for name in names], list(validation), tested)

        def scored_on(name: str) -> list[TreeSet]:
            return [own for own in tested if own.name == name]

        if self.sources == "joined":
            return [study("+".join(pairs), list(pairs), tested)]
        if self.sources == "others":
            targets = {own.name: own.language or own.name for own in tested}
            others = {
                name: [own.name for own in train if (own.language or own.name) != code]
                for name, code in targets.items()
            }
            require(others and all(others.values()), "--sources others needs test data, and several --train_languages.")
            return [study(f"not-{name}", own, scored_on(name)) for name, own in others.items()]
        unmatched = sorted({own.name for own in tested} ^ pairs.keys()) if self.sources == "own" else []
        require(
            not unmatched, f"--sources own needs the same languages to train and score, unlike {' '.join(unmatched)}."
        )
        return [study(name, [name], tested if self.sources == "each" else scored_on(name)) for name in pairs]


@dataclass
class _Loader:
    flags: TreebankArguments
    reader: TreeReader
    encoding: str
    counts: Counter[str]
    needs_heads: bool
    loaded: dict[tuple[str, str], TreeSet] = field(default_factory=dict)

    def __post_init__(self) -> None:
        flags, self.names = self.flags, by_split(self.flags.corpus_files, "--corpus_files")
        self.layout = None
        if flags.dataset_name and not self.names and not (flags.train_file and flags.test_file):
            self.layout = Layout(flags.dataset_name, flags.dataset_config_name, flags.dataset_revision, None, SUFFIXES)

    def sets(self, split: str, languages: Sequence[str] | None, purpose: str) -> list[TreeSet]:
        """The file flag of the split's `purpose` comes first."""
        if purpose in SPLITS and (files := self.flags.file_sources(purpose, self.encoding)):
            return [self._read(name, purpose, [source], None) for name, source in files.items()]
        if self.names:
            root, name = Path(str(self.flags.dataset_name)).expanduser(), self.names.get(split, "")
            paths = {language: root / language / name for language in languages or [""] if name}
            found = {own: existing_file(path) for own, path in paths.items() if purpose == "train" or path.exists()}
            return [
                self._read(own or root.resolve().name, split, [Source(path, split, self.encoding)], own or None)
                for own, path in found.items()
            ]
        if not self.layout:
            return []
        offered = self.layout.languages(split)
        wanted = languages or ([DEFAULT_SOURCE] if purpose == "train" and len(offered) > 1 else offered)
        names = {language: self.layout.find(language, split) for language in wanted}
        if purpose == "train" and (absent := [language for language, name in names.items() if not name]):
            raise absent_languages(self.layout, absent, [split], "--train_languages or --train_split")
        sources = {name: self.layout.sources(name, split, self.encoding) for name in names.values() if name}
        return [self._read(name, split, own, name) for name, own in sources.items()]

    def tested(self, languages: Sequence[str] | None) -> list[TreeSet]:
        flags, splits = self.flags, self.flags.eval_splits or []
        if flags.test_file or flags.validation_file:
            return [
                own
                for split in splits
                if getattr(flags, f"{split}_file") or not flags.test_file
                for own in self.sets(split, languages, split)
            ]
        if self.layout and (
            absent := [
                own for own in flags.eval_languages or () if not any(self.layout.find(own, split) for split in splits)
            ]
        ):
            raise absent_languages(self.layout, absent, splits, "--eval_languages or --eval_splits")
        if self.names and flags.dataset_name and not self.flags.train_languages:
            languages = flags.eval_languages
        found = [own for split in splits for own in self.sets(split, languages, split)]
        if self.names:
            absent = sorted(set(languages or ()) - {own.name for own in found})
            require(
                found and not absent,
                f"{flags.dataset_name}: has no {self.names} to score for {absent}. Check the paths.",
            )
        return found

    def with_validation(self, train: TreeSet) -> tuple[TreeSet, list[TreeSet]]:
        """Its own language's validation set, or else a tenth of it. A target language never chooses a probe."""
        flags = self.flags
        named = self.sets("validation", None, "validation") if flags.validation_file else []
        unknown = (None,) if flags.sources == "joined" else ()
        found = [own for own in named if own.language in (train.language, *unknown) or train.language in unknown]
        if not found and flags.train_split == "train" and not flags.train_file:
            found = self.sets("validation", [train.origin[1]] if train.origin[1] else None, "selection")
        if found:
            return train, found
        require(len(train.trees) > 1, f"{train.trees[0].place}: one sentence is too few to train on. Give more.")
        held_out, rest = (
            train.trees[::HELD_OUT_EVERY],
            [tree for at, tree in enumerate(train.trees) if at % HELD_OUT_EVERY],
        )
        self.counts["train_sentences_held_out"] += len(held_out)
        return replace(train, trees=rest), [replace(train, trees=held_out)]

    def _read(self, name: str, split: str, sources: list[Source], language: str | None) -> TreeSet:
        if (name, split) not in self.loaded:
            counts: Counter[str] = Counter()
            trees = self.reader.read(sources, counts, self.needs_heads)
            require(trees, f"{sources[0]}: holds no sentence. Check the file.")
            trains = split in ("train", self.flags.train_split)
            kept = list(subset(trees, self.flags.max_train_samples if trains else self.flags.max_eval_samples).values())
            code = base_language(language) if language else file_language(sources[0].path)
            origin = split, language, len(trees) + counts["invalid_trees_skipped"]
            self.loaded[name, split] = TreeSet(name, split, kept, origin, code)
            counts["sentences"] = len(kept)
            self.counts.update({f"{'train' if trains else split}_{key}": count for key, count in counts.items()})
        return self.loaded[name, split]
