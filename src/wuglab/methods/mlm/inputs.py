"""From sentences to model inputs: ordered, joined, tokenised, and fitted to the maximum length."""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from tqdm.auto import tqdm
from transformers import PreTrainedTokenizerBase

from wuglab.data.cache import cached_folder, digest
from wuglab.data.ragged import Ragged, write_ragged
from wuglab.data.spans import OPEN
from wuglab.engine.alignment import special_frame, token_ids
from wuglab.errors import require
from wuglab.methods.mlm.randomness import blocks, hashed, permuted
from wuglab.methods.mlm.sentences import Sentences
from wuglab.methods.mlm.span_ids import flagged_ids
from wuglab.methods.text import text_blocks
from wuglab.options import option, require_at_least

logger = logging.getLogger(__name__)

BLOCK_CHARACTERS = 2**19


@dataclass(frozen=True)
class InputRules:
    """Inputs"""

    training_order: Literal["original", "reversed", "shuffled"] | None = option(
        None, "Go through the sentences in this order in every pass. Unset: all masked copies are shuffled together."
    )
    num_sentences_per_input: int = option(1, "Join this many neighbours with a space, after ordering.")
    max_seq_length: int = option(128, "Tokens in an input, special ones included.")
    long_inputs: Literal["split", "drop", "truncate"] = option("split", "What happens to longer training inputs.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "num_sentences_per_input")
        require_at_least(4, self, "max_seq_length")


@dataclass(frozen=True)
class StoredInputs:
    ids: Ragged
    words: np.ndarray  # Space-separated items in each input.
    counts: Counter[str]


@dataclass(frozen=True)
class Inputs:
    """Token ids without special tokens, to be streamed or stored. Those of a corpus with spans are `span_ids`."""

    sentences: Sentences
    tokenizer: PreTrainedTokenizerBase
    rules: InputRules
    seed: int = 0
    tag: int | None = None  # Goes before every input.
    max_sentences: int | None = None

    def identity(self) -> str:
        order_seed = self.seed if self.rules.training_order == "shuffled" else None
        pipeline = _pipeline_digest(self.tokenizer, len(self.tokenizer))
        return digest([self.sentences.identity(), pipeline, vars(self.rules), order_seed, self.tag, self.max_sentences])

    def stream(self, counts: Counter[str]) -> Iterator[list[list[int]]]:
        """Blocks of inputs. `counts` gets what was kept, dropped and cut."""
        return (inputs for inputs, _ in self._blocks(counts))

    def _blocks(self, counts: Counter[str]) -> Iterator[tuple[list[list[int]], list[int]]]:
        # The causal objective adds a start and an end token, whatever the tokenizer would add.
        room = self.rules.max_seq_length - max(2, special_frame(self.tokenizer).size) - (self.tag is not None)
        texts = self._ordered(islice(self.sentences.read(counts), self.max_sentences))
        has_spans = self.sentences.corpus.marks_spans
        encode = flagged_ids if has_spans else token_ids
        if (size := self.rules.num_sentences_per_input) > 1:
            sentences = texts
            texts = iter(lambda: " ".join(islice(sentences, size)), "")
        for block in text_blocks(texts, BLOCK_CHARACTERS):
            distinct = list(dict.fromkeys(block))  # Speech repeats itself.
            ids_of = dict(zip(distinct, encode(self.tokenizer, distinct), strict=True))
            inputs: list[list[int]] = []
            words: list[int] = []
            for text in block:
                ids, length = ids_of[text], len(text.split())
                if 0 < len(ids) <= room:
                    inputs.append(ids)
                    words.append(length)
                else:
                    parts = self._fit(ids, room, counts)
                    inputs += parts
                    ends = [length * end // len(ids) for end in accumulate(map(len, parts))]
                    words += [end - start for start, end in pairwise([0, *ends])]
            counts.update(inputs=len(inputs), tokens=sum(map(len, inputs)), words=sum(words))
            if has_spans:
                counts["spans"] += sum(text.count(OPEN) for text in block)
            yield inputs if self.tag is None else [[self.tag, *ids] for ids in inputs], words
        require(
            counts["inputs"] or self.sentences.may_be_empty,
            f"{self.sentences.corpus.name}: no input has between 1 and {room} tokens. "
            "Use --split_sentences or --long_inputs split, or raise --max_seq_length.",
        )

    def store(self, announce: bool = True) -> StoredInputs:
        """Tokenise once, into the cache."""
        small = not self.sentences.corpus.marks_spans and _largest_id(self.tokenizer, len(self.tokenizer)) < 2**16
        dtype = np.uint16 if small else np.uint32

        def storing_words(folder: Path, counts: Counter[str]) -> Iterator[list[list[int]]]:
            with (folder / "words").open("wb") as file:
                for inputs, words in tqdm(self._blocks(counts), "Tokenising", unit="block", disable=None, delay=2):
                    file.write(np.array(words, np.uint32).tobytes())
                    yield inputs

        def build(folder: Path) -> None:
            logger.log(logging.INFO if announce else logging.DEBUG, "Tokenising %s.", self.sentences.corpus.name)
            counts: Counter[str] = Counter()
            write_ragged(folder, storing_words(folder, counts), dtype)
            (folder / "counts.json").write_text(json.dumps(counts))

        folder = cached_folder("inputs", self.identity(), build)
        words = np.asarray(np.memmap(folder / "words", np.uint32, mode="r"))
        return StoredInputs(Ragged(folder, dtype), words, Counter(json.loads((folder / "counts.json").read_text())))

    def _fit(self, ids: list[int], room: int, counts: Counter[str]) -> list[list[int]]:
        if not ids:
            counts["empty_inputs_dropped"] += 1
            return []
        if self.rules.long_inputs == "drop":
            counts["long_inputs_dropped"] += 1
            return []
        if self.rules.long_inputs == "truncate":
            counts["long_inputs_truncated"] += 1
            return [ids[:room]]
        counts["long_inputs_split"] += 1
        parts = math.ceil(len(ids) / room)  # Of even length, so that the last is not a lone token.
        return [ids[part * len(ids) // parts : (part + 1) * len(ids) // parts] for part in range(parts)]

    def _ordered(self, sentences: Iterator[str]) -> Iterator[str]:
        if self.rules.training_order in (None, "original"):
            yield from sentences
            return
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            encoded = ([text.encode() for text in block] for block in text_blocks(sentences, BLOCK_CHARACTERS))
            write_ragged(Path(folder), encoded, np.uint8)
            texts = Ragged(Path(folder), np.uint8)
            for places in blocks(0, len(texts)):
                reverse = self.rules.training_order == "reversed"
                order = len(texts) - 1 - places if reverse else permuted(places, len(texts), hashed(self.seed))
                yield from (texts[index].tobytes().decode() for index in order.tolist())


@lru_cache(maxsize=1)
def _pipeline_digest(tokenizer: PreTrainedTokenizerBase, size: int) -> str:
    """It takes a second for XLM-R, and each language asks. `size` changes when tokens are added."""
    token_ids(tokenizer, ["a"])  # Clears the padding and truncation that the serialised form would include.
    pipeline: Any = tokenizer.backend_tokenizer.to_str() if tokenizer.is_fast else tokenizer.get_vocab()
    return digest([pipeline, None if tokenizer.is_fast else repr(tokenizer.init_kwargs)])


@lru_cache(maxsize=1)
def _largest_id(tokenizer: PreTrainedTokenizerBase, size: int) -> int:
    return max(tokenizer.get_vocab().values())
