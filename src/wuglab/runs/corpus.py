"""The flags that name a corpus, and the sentences that they lead to."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from wuglab.data.corpora import Corpus, CorpusReader, language_of
from wuglab.data.dataset_folder import DATA
from wuglab.data.files import SPLITS
from wuglab.data.spans import OPEN
from wuglab.data.synthetic import sample
from wuglab.data.wiki.synthetic import tagged_sample
from wuglab.errors import require
from wuglab.methods.codeswitch.languages import PRESETS, corpus_code
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.options import option, require_at_least
from wuglab.runs.flags import RunArguments

logger = logging.getLogger(__name__)

STREAMED_EVAL_SAMPLES = 10_000
PUBLISHED_CORPUS = "huawei-noah/entity_cs"
SEARCHED_FOR_SPANS = 1_000_000

Texts = dict[str, Sentences]  # By language. A corpus that is not divided has the one key "".


@dataclass
class CorpusArguments:
    """Data"""

    train_file: list[str] | None = option(None, "Text, JSON lines, Parquet, CSV or TSV, joined in this order.")
    validation_file: list[str] | None = option(None, "Held-out text that is scored along the way.")
    test_file: list[str] | None = option(None, "Held-out text that is scored at the end.")
    dataset_name: str | None = option(None, "A Hub id or a folder. A split's file flag takes precedence.")
    dataset_config_name: str | None = option(None, "A Hub dataset's configuration, or a folder's subfolder.")
    dataset_revision: str | None = option(None, "A branch, tag or commit on the Hub.")
    streaming: bool = option(False, "Read the corpus as it is needed, and store nothing.")
    text_column: str = option("text", "Of a table or dataset.")
    group_column: str | None = option(None, "Rows that share its value stay on one side of the validation split.")
    validation_split_percentage: float = option(0.0, "Of the training text, if there is no validation text.")

    def __post_init__(self) -> None:
        require(
            0 <= self.validation_split_percentage < 100, "--validation_split_percentage must be from 0 to under 100."
        )

    def load_sets(self, rules: SentenceRules, run: RunArguments, marks_spans: bool = False) -> dict[str, Sentences]:
        """The splits that exist. The start of each is read, so that a bad file fails before anything slow."""
        corpora = self.corpora(CorpusReader(self.text_column, self.group_column, run.encoding, marks_spans))
        if run.sample and not corpora:
            corpora["train"] = CorpusReader().files([sample().corpus])
        require(corpora, "There is no text. Give --train_file or --dataset_name, or try --sample.")
        sets = {split: Sentences(corpus, _rules_for(split, rules)) for split, corpus in corpora.items()}
        if self.validation_split_percentage and "train" in sets and "validation" not in sets:
            share = self.validation_split_percentage / 100
            for side in ("train", "validation"):
                sets[side] = Sentences(corpora["train"], _rules_for(side, rules), share, side)
        for sentences in sets.values():
            next(sentences.read())
        return sets

    def corpora(self, reader: CorpusReader) -> dict[str, Corpus]:
        named = {split: reader.files(files) for split in SPLITS if (files := getattr(self, f"{split}_file"))}
        if not self.dataset_name:
            return named
        path = Path(self.dataset_name).expanduser()
        require(not path.is_file(), f"{path}: is a file. Give it as --train_file.")
        if path.is_dir():
            root = path / DATA if (path / DATA / (self.dataset_config_name or DATA)).is_dir() else path
            return reader.folder(root / (self.dataset_config_name or "")) | named
        return reader.hub(self.dataset_name, self.dataset_config_name, self.dataset_revision, self.streaming) | named


def _rules_for(split: str, rules: SentenceRules) -> SentenceRules:
    uncut = rules if split == "train" else replace(rules, max_corpus_words=None)
    return replace(uncut, min_sentence_length=1, drop_repeats=False) if split == "test" else uncut


@dataclass
class LanguageArguments(CorpusArguments):
    """Data"""

    max_eval_samples: int | None = option(None, "Validation inputs, of each language. Unset: all; of a stream, 10,000.")
    train_languages: list[str] | None = option(None, "Of a corpus with a file or folder for each; also 39 or 93.")
    language_sampling_exponent: float | None = option(
        None, "A language is drawn in proportion to its size to this power. Unset: 1."
    )
    monolingual_batches: bool = option(False, "Draw a language for each device's batch, and not for each row.")
    insert_lang_tag: bool | None = option(
        None, "Put a new token such as <de> after the start token. Unset: as trained."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(1, self, "max_eval_samples")
        require_at_least(0, self, "language_sampling_exponent")

    @property
    def by_language(self) -> bool:
        wanted = self.train_languages or self.monolingual_batches or self.insert_lang_tag
        return bool(wanted) or self.language_sampling_exponent is not None

    @property
    def validation_limit(self) -> int | None:
        return self.max_eval_samples or (STREAMED_EVAL_SAMPLES if self.streaming else None)

    def load_texts(self, rules: SentenceRules, run: RunArguments, marks_spans: bool) -> dict[str, Texts]:
        """By split."""
        if self.by_language:
            texts = self._texts_by_language(rules, run, marks_spans)
        else:
            texts = {split: {"": own} for split, own in self.load_sets(rules, run, marks_spans).items()}
        if marks_spans:
            first = next(iter(texts.values())).values()
            found = any(OPEN in text for own in first for text in islice(own.read(), SEARCHED_FOR_SPANS))
            mend = "Give it a column `spans` or tags such as <de>Rom</de>, or leave out --span_unit."
            require(found, f"{next(iter(first)).corpus.name}: its first sentences have no spans. {mend}")
        return texts

    def _texts_by_language(self, rules: SentenceRules, run: RunArguments, marks_spans: bool) -> dict[str, Texts]:
        require(not self.dataset_config_name, "Choose languages with --train_languages, not --dataset_config_name.")
        found = self._languages(CorpusReader(self.text_column, self.group_column, run.encoding, marks_spans, True), run)
        texts: dict[str, Texts] = {}
        for language in self._chosen(list(found)):
            for split, corpus in found[language].items():
                texts.setdefault(split, {})[language] = Sentences(corpus(), _rules_for(split, rules))
        names = sorted({language for own in texts.values() for language in own})
        logger.info("Reading %d language(s): %s.", len(names), " ".join(names))
        for sentences in (own for split in texts.values() for own in split.values()):
            next(sentences.read())
        if self.validation_split_percentage and "train" in texts and "validation" not in texts:
            texts |= self._held_out(texts["train"], _rules_for("validation", rules))
        return texts

    def _languages(self, reader: CorpusReader, run: RunArguments) -> dict[str, dict[str, Callable[[], Corpus]]]:
        if run.sample and not self.train_file and self.dataset_name in (None, PUBLISHED_CORPUS):
            self.dataset_name = tagged_sample()  # Also in place of a recipe's Hub dataset.
        found = {}
        if self.dataset_name and not self.train_file:
            require(not Path(self.dataset_name).is_file(), f"{self.dataset_name}: is a file. Give it as --train_file.")
            found = reader.languages(self.dataset_name, self.dataset_revision, self.streaming)
        for split in SPLITS:
            files: dict[str, list[str]] = {}
            for name in getattr(self, f"{split}_file") or ():
                path = Path(name).absolute()
                in_its_folder = language_of(Path(path.name)) == path.name or path.name.startswith(f"{split}-0")
                files.setdefault(path.parent.name if in_its_folder else language_of(Path(path.name)), []).append(name)
            for splits in found.values() if files else ():
                splits.pop(split, None)
            for language, own in files.items():
                found.setdefault(language, {})[split] = partial(reader.files, own)
        require(found, "There is no text. Give --train_file or --dataset_name, or try --sample.")
        return found

    def _chosen(self, offered: list[str]) -> list[str]:
        chosen = set() if self.train_languages else set(offered)
        for name in self.train_languages or ():
            codes = PRESETS.get(name, name).split()
            present = {own for own in offered if corpus_code(own) in map(corpus_code, codes)}
            require(present, f"--train_languages: the corpus has no {name}. It has {' '.join(sorted(offered))}.")
            if len(present) < len(codes):
                logger.warning("The corpus has %d of the %s languages.", len(present), name)
            chosen |= present
        return sorted(chosen)

    def _held_out(self, languages: Texts, rules: SentenceRules) -> dict[str, Texts]:
        from wuglab.methods.mlm.languages import held_out_bins  # It needs torch, which `wuglab tokenizer` does not.

        bins = held_out_bins(list(languages.values()), self.validation_split_percentage / 100, self.validation_limit)
        require(
            bins, "No page is small enough to hold out. Raise --validation_split_percentage, or give --validation_file."
        )
        train = {language: replace(own, held_out_bins=bins) for language, own in languages.items()}
        held_out = {language: replace(own, rules=rules, side="validation") for language, own in train.items()}
        return {"train": train, "validation": held_out}
