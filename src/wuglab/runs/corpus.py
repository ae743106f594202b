"""The flags that name a corpus, and the sentences that they lead to."""

from dataclasses import dataclass, replace
from pathlib import Path

from wuglab.data.corpora import Corpus, CorpusReader
from wuglab.data.dataset_folder import DATA
from wuglab.data.files import SPLITS
from wuglab.data.synthetic import sample
from wuglab.errors import require
from wuglab.methods.mlm.sentences import SentenceRules, Sentences
from wuglab.options import option
from wuglab.runs.flags import RunArguments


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

    def load_sets(self, rules: SentenceRules, run: RunArguments) -> dict[str, Sentences]:
        """The splits that exist. The start of each is read, so that a bad file fails before anything slow."""
        corpora = self.corpora(CorpusReader(self.text_column, self.group_column, run.encoding))
        if run.sample and not corpora:
            corpora["train"] = CorpusReader().files([sample().corpus])
        require(corpora, "There is no text. Give --train_file or --dataset_name, or try --sample.")
        uncut = replace(rules, max_corpus_words=None)
        sets = {split: Sentences(corpus, rules if split == "train" else uncut) for split, corpus in corpora.items()}
        if "test" in sets:
            sets["test"] = Sentences(corpora["test"], replace(uncut, min_sentence_length=1, drop_repeats=False))
        if self.validation_split_percentage and "train" in sets and "validation" not in sets:
            share = self.validation_split_percentage / 100
            sets["train"] = Sentences(corpora["train"], rules, share, "train")
            sets["validation"] = Sentences(corpora["train"], uncut, share, "validation")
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
