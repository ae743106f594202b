"""Perplexity of held-out text: at masked positions, or for a causal model at all."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from wuglab.engine.batches import IGNORED
from wuglab.engine.encoder import Encoder, Query
from wuglab.errors import require
from wuglab.methods.mlm.inputs import Inputs
from wuglab.methods.mlm.masking import Masker, MaskingRule, Row

MASK_SEED = 0  # The same for every run, so that steps and seeds are compared on the same targets.
ROWS_AT_ONCE = 512


class HeldOutText:
    """At most `max_inputs` of each language."""

    def __init__(
        self, languages: Sequence[Inputs], masking: MaskingRule | None, max_inputs: int | None, streamed: bool
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.parts: list[tuple[Any, int]] = []
        for inputs in languages:
            inputs = replace(inputs, rules=replace(inputs.rules, training_order=None, long_inputs="split"))
            ids: Any
            if streamed or inputs.sentences.may_be_empty:
                counts: Counter[str] = Counter()
                limit = max_inputs and max_inputs * inputs.rules.num_sentences_per_input
                ids = list(chain.from_iterable(replace(inputs, max_sentences=limit).stream(counts)))
            else:
                stored = inputs.store()
                ids, counts = stored.ids, stored.counts
            self.counts.update(counts)
            self.parts.append((ids, min(len(ids), max_inputs or len(ids))))
        self.counts["inputs_scored"] = sum(size for _, size in self.parts)
        self.masker = masking and Masker(masking, inputs.tokenizer, MASK_SEED, tagged=inputs.tag is not None)
        has_targets = any(len(query.targets) for query in self._queries())
        require(
            has_targets, f"{inputs.sentences.corpus.name}: the held-out text has nothing to predict. Hold out more."
        )

    def measure(self, encoder: Encoder) -> dict[str, float]:
        """The mean loss over all targets, and its exponential."""
        log_probs = encoder.log_probs(self._queries()).log_probs
        loss = -float(log_probs.mean())
        return {"loss": loss, "perplexity": math.exp(min(loss, 700)), "targets": len(log_probs)}

    def _queries(self) -> Iterator[Query]:
        inputs = (ids[index] for ids, size in self.parts for index in range(size))
        if not self.masker:
            for tokens in (list(map(int, ids)) for ids in inputs):
                yield Query(tokens, range(len(tokens)), tokens)
            return
        first, numbered = len(self.masker.frame.before), (Row(ids, index, 0, 0) for index, ids in enumerate(inputs))
        while rows := list(islice(numbered, ROWS_AT_ONCE)):
            batch = self.masker(rows)
            for row, ids, labels in zip(rows, batch["input_ids"].numpy(), batch["labels"].numpy(), strict=True):
                (targets,) = (labels != IGNORED).nonzero()
                shown = ids[first : first + len(row.ids)]
                yield Query(shown.tolist(), (targets - first).tolist(), labels[targets].tolist())
