"""Perplexity of held-out text: at masked positions, or for a causal model at all."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from transformers import PreTrainedTokenizerBase

from wuglab.engine.batches import IGNORED
from wuglab.engine.encoder import Encoder, Query
from wuglab.methods.mlm.inputs import InputRules, Inputs
from wuglab.methods.mlm.masking import Masker, MaskingRule, Row
from wuglab.methods.mlm.sentences import Sentences

MASK_SEED = 0  # The same for every run, so that steps and seeds are compared on the same targets.
ROWS_AT_ONCE = 512


class HeldOutText:
    def __init__(
        self,
        sentences: Sentences,
        tokenizer: PreTrainedTokenizerBase,
        rules: InputRules,
        masking: MaskingRule | None,
        max_inputs: int | None,
        streamed: bool,
    ) -> None:
        inputs = Inputs(sentences, tokenizer, replace(rules, training_order=None, long_inputs="split"))
        if streamed:
            self.counts: Counter[str] = Counter()
            self.ids = list(islice(chain.from_iterable(inputs.stream(self.counts)), max_inputs))
        else:
            stored = inputs.store()
            self.ids, self.counts = stored.ids, stored.counts  # type: ignore[assignment]
        self.size = min(len(self.ids), max_inputs or len(self.ids))
        self.counts["inputs_scored"] = self.size
        self.masker = masking and Masker(masking, tokenizer, MASK_SEED)

    def measure(self, encoder: Encoder) -> dict[str, float]:
        """The mean loss over all targets, and its exponential."""
        log_probs = encoder.log_probs(self._queries()).log_probs
        loss = -float(log_probs.mean())
        return {"loss": loss, "perplexity": math.exp(min(loss, 700)), "targets": len(log_probs)}

    def _queries(self) -> Iterator[Query]:
        if not self.masker:
            for index in range(self.size):
                tokens = list(map(int, self.ids[index]))
                yield Query(tokens, range(len(tokens)), tokens)
            return
        first = len(self.masker.frame.before)
        for start in range(0, self.size, ROWS_AT_ONCE):
            rows = [Row(self.ids[index], index, 0, 0) for index in range(start, min(start + ROWS_AT_ONCE, self.size))]
            batch = self.masker(rows)
            for row, ids, labels in zip(rows, batch["input_ids"].numpy(), batch["labels"].numpy(), strict=True):
                (targets,) = (labels != IGNORED).nonzero()
                shown = ids[first : first + len(row.ids)]
                yield Query(shown.tolist(), (targets - first).tolist(), labels[targets].tolist())
