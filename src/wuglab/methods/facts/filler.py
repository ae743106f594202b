"""Filling a blank of unknown length."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple, get_args, overload

import regex
from tqdm.auto import tqdm

from wuglab.engine.alignment import token_ids
from wuglab.errors import InputError, did_you_mean, require
from wuglab.methods.facts.decoding import Decoding, Filling, Input, decode, run_together
from wuglab.methods.facts.templates import BLANK, Query
from wuglab.methods.grammar.scorer import Scorer
from wuglab.methods.tasks.spans import cropped
from wuglab.options import option, require_at_least, require_choices

QUERIES_AT_ONCE = 512
MAX_TOKENS = 32
SPACE_IN_UNSPACED_TEXT = regex.compile(
    r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}ー]) (?=[\p{Han}\p{Hiragana}\p{Katakana}])"
)


@dataclass(frozen=True)
class DecodingRules:
    """Decoding"""

    max_tokens: int = option(5, "M: answers of 1 to so many tokens are tried.")
    max_passes: int = option(10, "T: of filling and refining one length. 0 is no limit.")
    refine: bool = option(True, "Predict tokens again after confidence or left_to_right has filled them.")
    length_rule: Literal["sum", "mean"] = option("sum", "Over the log-probabilities. A tie goes to the shorter.")

    def __post_init__(self) -> None:
        require_at_least(1, self, "max_tokens")
        require_at_least(0, self, "max_passes")
        require(self.max_tokens <= MAX_TOKENS, f"--max_tokens must be at most {MAX_TOKENS}.")
        require_choices(self)

    def check(self, decodings: Iterable[str]) -> None:
        for name in decodings:
            require(name in get_args(Decoding), f"--decoding {name}: choose from {', '.join(get_args(Decoding))}.")
            enough = name == "independent" or not 0 < self.max_passes < self.max_tokens
            require(enough, f"{name} fills one token a pass. Raise --max_passes to {self.max_tokens} or more.")


class Answer(NamedTuple):
    text: str
    score: float  # The sum or mean of its tokens' log-probabilities.
    tokens: list[str]


class BlankFiller:
    """`BlankFiller(folder_or_hub_id).fill("Mozart was born in [Y].")`. It takes the arguments of `Scorer`."""

    def __init__(self, model: Any, tokenizer: Any = None, **options: Any) -> None:
        scorer = model if isinstance(model, Scorer) else Scorer(model, tokenizer, **options)
        self.encoder, self.tokenizer, self.counts = scorer.encoder, scorer.tokenizer, Counter[str]()
        require(
            not self.encoder.causal,
            f"{scorer.model.name_or_path}: is a causal LM, and fills no blank. Use a masked one.",
        )
        special = {index for index, token in self.tokenizer.added_tokens_decoder.items() if token.special}
        unspelt = range(len(self.tokenizer), self.encoder.vocabulary)
        self.banned = sorted(own for own in {*special, *self.tokenizer.all_special_ids, *unspelt} if own < unspelt.stop)

    @overload
    def fill(self, text: str, decoding: Decoding = ..., **rules: Any) -> Answer: ...
    @overload
    def fill(self, text: list[str], decoding: Decoding = ..., **rules: Any) -> list[Answer]: ...
    def fill(self, text: str | list[str], decoding: Decoding = "confidence", **rules: Any) -> Answer | list[Answer]:
        """Each text holds one `[Y]`. `rules` are max_tokens, max_passes, refine and length_rule."""
        for name in rules.keys() - DecodingRules.__dataclass_fields__.keys():
            raise InputError(f"fill has no option {name}.{did_you_mean(name, DecodingRules.__dataclass_fields__)}")
        texts = [text] if isinstance(text, str) else list(text)
        for own in texts:
            require(own.count(BLANK) == 1, f"{own[:80]!r} must hold {BLANK} exactly once.")
        answers = self.answers([Query(*own.split(BLANK)) for own in texts], [decoding], DecodingRules(**rules))
        return answers[decoding][0] if isinstance(text, str) else answers[decoding]

    def answers(
        self, queries: Sequence[Query], decodings: Sequence[str], rules: DecodingRules
    ) -> dict[str, list[Answer]]:
        """By decoding."""
        rules.check(decodings)
        require(rules.max_tokens < self.encoder.room, "--max_tokens leaves no room for the text. Lower it.")
        distinct, lengths = sorted(set(queries)), range(1, rules.max_tokens + 1)
        found: dict[tuple[Query, str], Answer] = {}
        hidden = True if self.encoder.workers.index else None
        with tqdm(desc="Decoding", total=len(distinct), unit="query", disable=hidden, delay=2) as progress:
            for start in range(0, len(distinct), QUERIES_AT_ONCE):
                chunk = distinct[start : start + QUERIES_AT_ONCE]
                decoders = {
                    (query, name, length): decode(
                        *ids, length, self.encoder.mask_id, name, rules.max_passes, rules.refine
                    )
                    for query, ids in zip(chunk, self._sides(chunk, rules.max_tokens), strict=True)
                    for name in decodings
                    for length in lengths
                }
                fillings, passes = run_together(decoders, lambda inputs: self.encoder.best_tokens(inputs, self.banned))
                self.counts.update(queries=len(chunk), passes=passes)
                for key in ((query, name) for query in chunk for name in decodings):
                    found[key] = self._best([fillings[*key, length] for length in lengths], rules.length_rule)
                progress.update(len(chunk))
        return {name: [found[query, name] for query in queries] for name in decodings}

    def text_of(self, ids: Sequence[int]) -> str:
        """An answer may go on from the word before it."""
        tokens = self.tokenizer.convert_ids_to_tokens(list(ids))
        return SPACE_IN_UNSPACED_TEXT.sub(
            "", self.tokenizer.convert_tokens_to_string(tokens).removeprefix("##").strip()
        )

    def _sides(self, queries: Sequence[Query], longest: int) -> list[tuple[Input, Input]]:
        """The space before the blank belongs to the answer's first token."""
        sides = iter(token_ids(self.tokenizer, [text for own in queries for text in (own.before.rstrip(), own.after)]))
        (opening, closing), found = self.encoder.frame, []
        for before, after in zip(sides, sides, strict=True):
            size, blank = len(before) + len(after), range(len(before), len(before))
            (kept,) = cropped([size], [blank], self.encoder.room - longest)
            self.counts["cropped_queries"] += len(kept) < size
            found.append(((*opening, *before[kept.start :]), (*after[: kept.stop - len(before)], *closing)))
        return found

    def _best(self, fillings: Sequence[Filling], length_rule: str) -> Answer:
        scores = [sum(own.log_probs) if length_rule == "sum" else fmean(own.log_probs) for own in fillings]
        ids = fillings[scores.index(max(scores))].ids
        return Answer(self.text_of(ids), max(scores), self.tokenizer.convert_ids_to_tokens(ids))
