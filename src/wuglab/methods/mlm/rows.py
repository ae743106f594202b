"""The order in which the copies of the inputs are trained on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from wuglab.errors import require
from wuglab.methods.mlm.inputs import Inputs
from wuglab.methods.mlm.masking import MaskingRule, Row
from wuglab.methods.mlm.randomness import blocks, hashed, permuted
from wuglab.options import option, require_at_least


@dataclass(frozen=True)
class RowOrder:
    """Order of training"""

    consecutive_masking: bool = option(False, "Keep the inputs in order, with each one's copies adjacent.")
    sample_with_replacement: bool = option(False, "Each step is a run of adjacent rows from a random offset.")
    shuffle_buffer_size: int = option(100_000, "Inputs of a stream that are shuffled together.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "shuffle_buffer_size")


class StoredRows:
    """The rows of a memory-mapped corpus. Their order is computed as it is needed, and takes no memory.

    An epoch has a slot for every copy that any input could have, and passes over the slots that short inputs lack.
    """

    def __init__(
        self, inputs: Inputs, rule: MaskingRule, order: RowOrder, step_size: int, announce: bool = True
    ) -> None:
        stored = inputs.store(announce)
        self.ids, self.input_words, self.counts = stored.ids, stored.words, stored.counts
        self.order, self.seed, self.step_size = order, inputs.seed, step_size
        self.shuffled = inputs.rules.training_order is None and not order.consecutive_masking
        self.patterns = rule.num_mask_patterns
        self.slots = len(self.ids) * self.patterns
        self.copies = np.array([rule.copies(length) for length in range(inputs.rules.max_seq_length)])
        self.size: int = sum(int(self._copies_of(examples).sum()) for examples in blocks(0, len(self.ids)))

    def __call__(self, epoch: int) -> Iterator[Row]:
        rows = chain.from_iterable(block.tolist() for block in self._order(epoch))
        return (Row(self.ids[example], example, epoch, copy) for example, copy in islice(rows, self.size))

    def words(self, epoch: int) -> Iterator[int]:
        """The number of words in each of the epoch's rows."""
        words = chain.from_iterable(self.input_words[block[:, 0]].tolist() for block in self._order(epoch))
        return islice(words, self.size)

    def _order(self, epoch: int) -> Iterator[np.ndarray]:
        """Blocks of [example, copy]."""
        if not self.order.sample_with_replacement:
            return (self._filled(epoch, slots) for slots in blocks(0, self.slots))
        return chain.from_iterable(self._run(epoch, step) for step in range(self.size // self.step_size + 1))

    def _run(self, epoch: int, step: int) -> Iterator[np.ndarray]:
        start, missing = int(hashed(self.seed, epoch, step)[0]) % self.slots, self.step_size
        for slots in chain(blocks(start, self.slots, 2 * missing), blocks(0, start, 2 * missing)):
            yield (block := self._filled(epoch, slots)[:missing])
            if not (missing := missing - len(block)):
                return

    def _filled(self, epoch: int, slots: np.ndarray) -> np.ndarray:
        if self.shuffled:
            slots = permuted(slots, self.slots, hashed(self.seed, epoch))
        if self.order.consecutive_masking:
            examples, copies = np.divmod(slots, self.patterns)
        else:
            copies, examples = np.divmod(slots, len(self.ids))
        return np.stack([examples, copies], axis=1)[copies < self._copies_of(examples)]

    def _copies_of(self, examples: np.ndarray) -> np.ndarray:
        return self.copies[self.ids.offsets[examples + 1] - self.ids.offsets[examples]]


class StreamedRows:
    """The rows of a corpus that is read again for every pass. `counts` covers as much of the first as was read."""

    size = None

    def __init__(self, inputs: Inputs, rule: MaskingRule, order: RowOrder) -> None:
        require(
            inputs.rules.training_order in (None, "original") and not order.sample_with_replacement,
            "A stream cannot be reversed, shuffled as a whole or sampled with replacement. Leave out --streaming.",
        )
        self.inputs, self.rule, self.order = inputs, rule, order
        self.counts: Counter[str] = Counter()
        next(filter(None, inputs.stream(Counter())))  # An unusable corpus fails now, not at the first step.

    def __call__(self, epoch: int) -> Iterator[Row]:
        if self.order.consecutive_masking:
            for example, ids in self._read(first=epoch == 0):
                yield from (Row(ids, example, epoch, copy) for copy in range(self.rule.copies(len(ids))))
            return
        for copy in range(self.rule.num_mask_patterns):
            examples = self._read(first=epoch == copy == 0)
            rows = (Row(ids, example, epoch, copy) for example, ids in examples if copy < self.rule.copies(len(ids)))
            yield from rows if self.inputs.rules.training_order else self._shuffled(rows)

    def _read(self, first: bool) -> Iterator[tuple[int, np.ndarray]]:
        inputs = chain.from_iterable(self.inputs.stream(self.counts if first else Counter()))
        return enumerate(np.array(ids, np.uint32) for ids in inputs)

    def _shuffled(self, rows: Iterator[Row]) -> Iterator[Row]:
        while buffer := list(islice(rows, self.order.shuffle_buffer_size)):
            key = hashed(self.inputs.seed, *buffer[0][1:])
            yield from (buffer[place] for place in permuted(np.arange(len(buffer)), len(buffer), key))
