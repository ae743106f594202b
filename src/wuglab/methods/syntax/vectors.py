"""Word vectors for probes: from a model, through a cache of memory-mapped files."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import xxhash
from filelock import FileLock
from tqdm.auto import tqdm

from wuglab.data.cache import cache_entry, digest
from wuglab.engine.loading import Checkpoint
from wuglab.engine.processes import Workers
from wuglab.engine.states import WordStates, word_pieces
from wuglab.errors import require
from wuglab.methods.syntax.baselines import decayed, random_lstm, redraw_layers
from wuglab.methods.syntax.trees import TreeSet, by_length
from wuglab.options import option, require_at_least
from wuglab.results.files import PARTIAL

logger = logging.getLogger(__name__)

PART_WORDS = 8192
WITHOUT_CONTEXT = ("decay", "projection")

Pieces = list[list[list[int]]]  # For each sentence, the ids of each word.


@dataclass(frozen=True)
class VectorSettings:
    """Word vectors"""

    baseline: Literal["linear", "random", "decay", "projection"] | None = option(
        None,
        "In place of the model's vectors: word order, redrawn layers, or its embeddings averaged or through an LSTM.",
    )
    random_spread: Literal["deviation", "variance"] = option(
        "deviation", "Of redrawn weights. Chi et al. used the variance."
    )
    wordpiece_alone: bool = option(False, "No normalisation and no split at punctuation, as in Chi et al.")
    token_type: int = option(0, "Of every position. Chi et al. used 1.")
    max_seq_length: int | None = option(None, "Longer sentences are read in windows. Unset: the model's limit.")

    def __post_init__(self) -> None:
        require_at_least(0, self, "token_type")

    @property
    def method(self) -> str | None:
        return "random_variance" if (self.baseline, self.random_spread) == ("random", "variance") else self.baseline


class Vectors:
    """What a probe reads. `depth` is the number of the last layer."""

    width: int
    depth: int
    first_layer = 0

    def __init__(self, settings: VectorSettings, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.counts: Counter[str] = Counter()

    def prepare(self, sets: Sequence[TreeSet], layers: Sequence[int], workers: Workers) -> None:
        """Called once, before `of`."""

    def of(self, trees: TreeSet, layer: int) -> list[np.ndarray]:
        """[words, width] for each sentence."""
        return self.as_baseline(self._read(trees, layer))

    def as_baseline(self, sentences: list[np.ndarray]) -> list[np.ndarray]:
        if self.settings.baseline == "decay":
            return list(map(decayed, sentences))
        if self.settings.baseline == "projection":
            sentences = list(sentences)
            for group in by_length(list(map(len, sentences))):  # So that no word's vector depends on padding.
                mixed = self._lstm(torch.from_numpy(np.stack([sentences[index] for index in group])))[0].numpy()
                for index, own in zip(group, mixed, strict=True):
                    sentences[index] = own
        return sentences

    def _read(self, trees: TreeSet, layer: int) -> list[np.ndarray]:
        raise NotImplementedError

    @cached_property
    def _lstm(self) -> torch.nn.LSTM:
        return random_lstm(self.width, self.seed)


class ModelVectors(Vectors):
    def __init__(
        self,
        checkpoint: Checkpoint,
        settings: VectorSettings,
        seed: int,
        device: torch.device | str | None = None,
        tokenizer_name: str | None = None,
        fast_path: bool = True,
        batch_tokens: int | None = None,
    ) -> None:
        super().__init__(settings, seed)
        model, self.tokenizer = checkpoint.encoder(), checkpoint.tokenizer(tokenizer_name)
        if settings.baseline == "random":
            redraw_layers(model, seed, settings.random_spread == "variance")
        self.fast_path, config = fast_path, model.config.get_text_config()
        self.width, self.depth = config.hidden_size, config.num_hidden_layers
        options = {"batch_tokens": batch_tokens, "max_length": settings.max_seq_length}
        self.encoder = WordStates(
            model.to(device), self.tokenizer, fast_path=fast_path, token_type=settings.token_type, **options
        )
        self._parts: dict[TreeSet, list[tuple[Path, Pieces]]] = {}

    def encode(self, sentences: Sequence[Sequence[str]], layers: Sequence[int]) -> list[list[np.ndarray]]:
        """For each layer and sentence, without the cache."""
        found: list[list[np.ndarray]] = [[] for _ in layers]
        for part in self._in_parts(sentences):
            states = self.encoder.states(part, layers)
            for index, own in enumerate(found):
                own += self.as_baseline(_by_sentence(states[:, index], part))
        return found

    def prepare(self, sets: Sequence[TreeSet], layers: Sequence[int], workers: Workers) -> None:
        """Processes take turns at the parts, and then wait for the others' or make them too."""
        model = self._model_digest()
        for trees in sets:
            parts = self._in_parts([tree.words for tree in trees.trees])
            self._parts[trees] = [(cache_entry("vectors", [model, part]), part) for part in parts]
        parts_to_make = [part for own in self._parts.values() for part in own]
        logger.info(
            "Reading %s sentences at %d layer(s).", f"{sum(len(part) for _, part in parts_to_make):,}", len(layers)
        )
        turns = [*workers.share(parts_to_make), *parts_to_make * (workers.count > 1)]
        for folder, part in tqdm(turns, "Encoding", unit="part", disable=True if workers.index else None, delay=2):
            with FileLock(folder.with_suffix(".lock")):
                if missing := [layer for layer in layers if not (folder / f"{layer}.npy").exists()]:
                    self._store(folder, self.encoder.states(part, missing), missing)
                    self.counts["sentences_encoded"] += len(part)

    def _store(self, folder: Path, states: np.ndarray, layers: Sequence[int]) -> None:
        folder.mkdir(exist_ok=True)
        partial = folder / f"{PARTIAL}layer.npy"
        for index, layer in enumerate(layers):
            np.save(partial, np.ascontiguousarray(states[:, index]))
            partial.replace(folder / f"{layer}.npy")

    def _read(self, trees: TreeSet, layer: int) -> list[np.ndarray]:
        maps = (
            (np.asarray(np.load(folder / f"{layer}.npy", mmap_mode="r")), part) for folder, part in self._parts[trees]
        )
        return [own for states, part in maps for own in _by_sentence(states, part)]

    def _in_parts(self, sentences: Sequence[Sequence[str]]) -> Iterator[Pieces]:
        part: Pieces = []
        size = 0
        for words in word_pieces(self.tokenizer, sentences, self.settings.wordpiece_alone, self.counts):
            self.counts["windowed_sentences"] += sum(map(len, words)) > self.encoder.room
            part.append(words)
            if (size := size + len(words)) >= PART_WORDS:
                yield part
                part, size = [], 0
        if part:
            yield part

    def _model_digest(self) -> str:
        """Of its content: a folder may be trained further, and a name on the Hub may move."""
        model, hasher = self.encoder.model, xxhash.xxh3_128()
        for name, weight in model.state_dict().items():
            if not name.startswith("pooler."):  # It may have been drawn at random, and nothing reads it.
                hasher.update(weight.cpu().contiguous().numpy().data)
        config = {
            key: str(value)
            for key, value in model.config.to_dict().items()
            if not key.startswith(("_", "transformers"))
        }
        reading = [self.encoder.frame, self.encoder.room, self.settings.token_type, self.fast_path]
        return digest([hasher.hexdigest(), config, reading])


def _by_sentence(states: np.ndarray, part: Sequence[Sequence[object]]) -> list[np.ndarray]:
    ends = np.cumsum([len(words) for words in part]).tolist()
    return [states[end - len(words) : end] for words, end in zip(part, ends, strict=True)]


def chosen_layers(names: Sequence[str] | None, vectors: Vectors) -> list[int]:
    """Unset, seven twelfths of the way up, where mBERT has most syntax."""
    every = range(vectors.first_layer, vectors.depth + 1)
    if vectors.settings.baseline in WITHOUT_CONTEXT and not vectors.first_layer:
        return [0]
    if not names:
        return [max(every[0], round(7 * vectors.depth / 12))]
    for name in names:
        known = name == "all" or (name.isdecimal() and int(name) in every)
        require(known, f"--layers {name}: the layers are {every[0]} to {every[-1]}. Name some of those, or all.")
    return list(every) if "all" in names else sorted({int(name) for name in names})
