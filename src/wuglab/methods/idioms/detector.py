"""Is this use of an expression idiomatic or literal?"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

from transformers import PreTrainedModel

from wuglab.data.tasks.idioms import IDIOMATIC, LABEL_NAMES, Usage, checked_span
from wuglab.engine.alignment import span_positions, token_ids, tokenize
from wuglab.engine.loading import Checkpoint
from wuglab.errors import require
from wuglab.methods.idioms.matcher import IdiomMatcher, locate
from wuglab.methods.idioms.naming import with_tokens
from wuglab.methods.idioms.scores import evaluation
from wuglab.methods.idioms.tokens import absent_tokens, add_tokens, random_row
from wuglab.methods.tasks.spans import Row, SpanClassifier, cropped
from wuglab.methods.tasks.task import Evaluation

IdiomPooling = Literal["mean", "first", "sentence", "mean_and_sentence"]
# They are saved with the model.
DEFAULTS = {
    "context_sentences": 0,
    "include_idiom": False,
    "mark_span": False,
    "window_before": None,
    "window_after": None,
    "idiom_tokens": "none",
    "token_placement": "replace",
    "token_init": "subwords",
    "token_seed": 0,
}
MAX_GAP_IN_A_KNOWN_USE = 3


class FoundIdiom(NamedTuple):
    idiom: str
    text: str
    start: int  # In characters.
    end: int
    probability: float  # That the use is idiomatic.


class _Text(NamedTuple):
    text: str
    span: tuple[int, int]
    tokens: list[tuple[str, str]]


@lru_cache(2**14)
def _matcher_of(idiom: str) -> IdiomMatcher:
    return IdiomMatcher([idiom], MAX_GAP_IN_A_KNOWN_USE)


def located(usage: Usage, counts: Counter[str]) -> Usage:
    """With a span, if one can be found. Of several, the first."""
    if usage.span:
        edges = (usage.sentence[max(0, at - 1) : at + 1] for at in usage.span)
        counts["spans_inside_a_word"] += any(re.fullmatch("[A-Za-z]{2}", own) for own in edges)
        return usage
    spans = locate(_matcher_of(usage.idiom), usage.sentence)
    counts["expressions_not_found"] += not spans
    counts["expressions_found_twice"] += len(spans) > 1
    return usage._replace(span=spans[0] if spans else None)


class IdiomDetector(SpanClassifier):
    """`IdiomDetector(folder_or_hub_id).find("She spilled the beans.")`."""

    metrics = ("macro_f1", "accuracy")
    poolings = get_args(IdiomPooling)

    def __init__(self, model: Any, tokenizer: Any = None, **options: Any) -> None:
        given = {name: options.pop(name, None) for name in DEFAULTS}
        super().__init__(model, tokenizer, **options)
        saved, asked = self.settings.get("idiom_tokens", "none"), given["idiom_tokens"]
        agrees = saved == "none" or asked in (None, "none", saved)
        require(agrees, f"The model has {saved} tokens, not {asked} ones. Leave out --idiom_tokens, or name another.")
        for name, default in DEFAULTS.items():
            self.setting(name, given[name], default)
        fits = self.num_spans == self.spans_for(self.pooling)
        require(fits, f"The model's head was not trained for --pooling {self.pooling}. Leave that flag out.")
        self._matcher: IdiomMatcher | None = None

    @staticmethod
    def spans_for(pooling: str | None) -> int:
        return 2 if pooling == "mean_and_sentence" else 1

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> PreTrainedModel:
        model = super().load(checkpoint)
        trained = list(model.config.id2label.values()) == LABEL_NAMES
        require(trained, f"{checkpoint.name}: was not trained on idioms. Name the output of `wuglab idioms`.")
        return model

    def find(self, sentence: str, idioms: Iterable[str] | None = None) -> list[FoundIdiom]:
        """The expressions in a sentence. Without `idioms`, those of the data that the model was trained beside."""
        return self.find_all([sentence], idioms)[0]

    def find_all(self, sentences: Sequence[str], idioms: Iterable[str] | None = None) -> list[list[FoundIdiom]]:
        require(not isinstance(sentences, str) and not isinstance(idioms, str), "Give a list, and not one string.")
        wanted = sorted(set(self.settings.get("idioms", ()) if idioms is None else idioms))
        if not self._matcher or self._matcher.idioms != wanted:
            self._matcher = IdiomMatcher(wanted)
        hits = [(text, self._matcher.find(text)) for text in sentences]
        values = iter(self.predict([(text, *hit) for text, own in hits for hit in own]))
        return [
            [FoundIdiom(i, text[start:end], start, end, next(values)) for i, start, end in own] for text, own in hits
        ]

    def predict(self, uses: Iterable[tuple[str, str] | tuple[str, str, int, int]]) -> list[float]:
        """The probability of being idiomatic, for each sentence with its expression and, if known, its offsets."""
        usages = []
        for number, use in enumerate(uses):
            require(not isinstance(use, str), "Give a list of (sentence, idiom) pairs.")
            sentence, idiom, *offsets = use
            span = checked_span(f"Use {number}", sentence, *offsets) if offsets else None
            usages.append(located(Usage(f"Use {number}", idiom, sentence, span), Counter()))
            require(usages[-1].span, f"Use {number}: {idiom!r} is not in its sentence. Give its start and end.")
        return self.probabilities(usages, Counter())[:, IDIOMATIC].tolist()

    def __call__(self, usages: Sequence[Usage]) -> Evaluation:
        counts = Counter[str]()
        return evaluation(usages, self.probabilities(usages, counts)[:, IDIOMATIC].tolist(), counts)

    def add_absent_tokens(self, usages: Iterable[Usage]) -> list[str]:
        """Gives the names of those that the model lacked."""
        if self.settings["idiom_tokens"] == "none":
            return []
        tokens = dict(token for usage in sorted(usages, key=lambda own: own[1:3]) for token in self._text(usage).tokens)
        absent = absent_tokens(self.tokenizer, tokens)
        at_random = absent if self.settings["token_init"] == "random" else ()
        rows = {name: random_row(self.model, name, self.settings["token_seed"]) for name in at_random}
        add_tokens(self.model, self.tokenizer, absent, rows)
        self.batched.vocabulary = self.model.config.vocab_size
        return list(absent)

    def rows(self, data: Sequence[Usage], counts: Counter[str]) -> list[Row]:
        self.add_absent_tokens(data)
        texts, (before, after), rows = list(map(self._text, data)), self.frame, []
        second = token_ids(self.tokenizer, [own.idiom if self.settings["include_idiom"] else "" for own in data])
        pieces = tokenize(self.tokenizer, [own.text for own in texts])
        for usage, text, own, idiom in zip(data, texts, pieces, second, strict=True):
            tail = [self.joint, *idiom] if idiom else []
            room, span = self.room - len(tail), span_positions(own, text.span, self.spaces)
            span = span if usage.span else span[:room]
            require(span, f"{usage.place}: the tokenizer drops the expression whole. Check its offsets.")
            extent = range(span[0], span[-1] + 1 if usage.span else min(span[-1] + 1, span[0] + room))
            require(len(extent) <= room, f"{usage.place}: the expression alone is too long. Raise --max_seq_length.")
            kept = self._window(len(own.ids), extent, room)
            counts["cropped_inputs"] += len(kept) < len(own.ids)
            ids = (*before, *own.ids[kept.start : kept.stop], *tail, *after)
            pooled = [len(before) + at - kept.start for at in span if at in extent]
            # XLNet's summary token is its last, and a causal model has read all only there.
            summary = [0 if before and after else len(ids) - 1]
            spans = {"mean": [pooled], "first": [pooled[:1]], "sentence": [summary]}.get(
                self.pooling, [pooled, summary]
            )
            rows.append(Row(ids, spans, usage.label))
        return rows

    def _window(self, length: int, span: range, room: int) -> range:
        """It always holds the span."""
        before, after = (
            length if (own := self.settings[f"window_{side}"]) is None else own for side in ("before", "after")
        )
        start, end = max(0, span.start - before), min(length, span.stop + after)
        (kept,) = cropped([end - start], [range(span.start - start, span.stop - start)], room)
        return range(start + kept.start, start + kept.stop)

    def _text(self, usage: Usage) -> _Text:
        """An expression that was not found has its whole sentence as its span."""
        text, (start, end), tokens = usage.sentence, usage.span or (0, len(usage.sentence)), list[tuple[str, str]]()
        naming, placement = self.settings["idiom_tokens"], self.settings["token_placement"]
        if usage.span and naming != "none":
            text, ((token_start, end),), tokens = with_tokens(text, [(usage.idiom, start, end)], naming, placement)
            start = token_start if placement == "replace" else start
        if usage.span and self.settings["mark_span"]:
            text, start, end = f"{text[:start]}* {text[start:end]} *{text[end:]}", start + 2, end + 2
        reach = self.settings["context_sentences"]
        earlier, later = ([own for own in side if own.strip()] for side in (usage.before[::-1], usage.after))
        opening = "".join(f"{own} " for own in reversed(earlier[:reach]))
        return _Text(" ".join([opening + text, *later[:reach]]), (len(opening) + start, len(opening) + end), tokens)
