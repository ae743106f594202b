"""The HDF5 files of the original structural probes: [layers, subwords or words, width] for each sentence."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from transformers import PreTrainedTokenizerBase

from wuglab.engine.processes import Workers
from wuglab.engine.states import word_pieces
from wuglab.errors import InputError, first_line, require
from wuglab.methods.syntax.trees import TreeSet
from wuglab.methods.syntax.vectors import Vectors, VectorSettings

ELMO_INDEX = "sentence_to_index"


def _opened(path: Path) -> h5py.File:
    try:
        return h5py.File(path, locking=False)
    except OSError as error:
        raise InputError(f"{path}: not readable as HDF5 ({first_line(error)}). Check the file.") from error


class StoredVectors(Vectors):
    """The first stored layer is layer 1, since the files lack the embeddings. Without a tokenizer they hold words."""

    first_layer = 1

    def __init__(
        self, files: Mapping[str, Path], tokenizer: PreTrainedTokenizerBase | None, settings: VectorSettings, seed: int
    ) -> None:
        super().__init__(settings, seed)
        require(settings.baseline != "random", "Stored vectors have no layers to redraw. Leave out --vector_files.")
        contextual = tokenizer and settings.baseline
        require(
            not contextual, "This baseline needs the embeddings, which BERT's files lack. Leave out --vector_files."
        )
        self.files, self.tokenizer = files, tokenizer
        self._sizes: dict[TreeSet, list[list[int]] | None] = {}
        with _opened(path := next(iter(files.values()))) as file:
            shape: Any = next((getattr(file[key], "shape", ()) for key in file if key != ELMO_INDEX), ())
        require(len(shape) == 3, f"{path}: holds no [layers, words, width] arrays. Check the file.")
        self.depth, _, self.width = shape

    def prepare(self, sets: Sequence[TreeSet], layers: Sequence[int], workers: Workers) -> None:
        """The files say nothing of their text, so every length that can be checked is."""
        for trees in sets:
            split, _, total = trees.origin
            require(split in self.files, f"--vector_files has none for the {split} split. Add {split}=FILE.")
            with _opened(path := self.files[split]) as file:
                prefix = self._prefix(trees, file)
                stored = sum(key.startswith(prefix) and key.removeprefix(prefix).isdecimal() for key in file)
                require(
                    stored == total,
                    f"{path}: has {stored:,} sentences of {trees.name}, whose treebank has {total:,}. Make it again.",
                )
                sizes = None
                if self.tokenizer and ELMO_INDEX not in file:
                    pieces = word_pieces(
                        self.tokenizer, [tree.words for tree in trees.trees], self.settings.wordpiece_alone, self.counts
                    )
                    sizes = [list(map(len, words)) for words in pieces]
                for index, tree in enumerate(trees.trees):
                    expected = (self.depth, sum(sizes[index]) + 2 if sizes else len(tree.rows), self.width)
                    found = getattr(file.get(f"{prefix}{tree.number}"), "shape", None)
                    mend = "Check --model_name_or_path, --wordpiece_alone and --merge_multiword_tokens."
                    require(
                        found == expected,
                        f"{tree.place}: needs vectors of shape {expected}, and {path} has {found}. {mend}",
                    )
                self._sizes[trees] = sizes

    def _prefix(self, trees: TreeSet, file: h5py.File) -> str:
        return f"{trees.origin[1]}-" if f"{trees.origin[1]}-0" in file or "0" not in file else ""

    def _read(self, trees: TreeSet, layer: int) -> list[np.ndarray]:
        with _opened(self.files[trees.origin[0]]) as file:
            prefix = self._prefix(trees, file)
            stored = [np.asarray(file[f"{prefix}{tree.number}"][layer - 1], np.float32) for tree in trees.trees]
        if not (sizes := self._sizes[trees]):
            return stored
        sums = (
            np.add.reduceat(own[1:-1], np.cumsum([0, *words[:-1]])) for own, words in zip(stored, sizes, strict=True)
        )
        return [own / np.array(words, np.float32)[:, None] for own, words in zip(sums, sizes, strict=True)]
