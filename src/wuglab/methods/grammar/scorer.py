"""Log-probabilities of sentences, words and tokens under a masked or causal language model.

holistic: one pass over the unmasked sentence (Huebner et al., 2021).
pll: each token masked in turn (Salazar et al., 2020).
pll_word_l2r: as pll, with the later pieces of the token's word masked too (Kauf and Ivanova, 2023).
causal: each token given those before it.
"""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import Pieces, align, token_ids, tokenize, word_spans
from wuglab.engine.encoder import Encoder, Query
from wuglab.engine.loading import Checkpoint, default_device
from wuglab.errors import require
from wuglab.methods.grammar.methods import MASKED_METHODS, Reduction

Texts = str | Sequence[str]


class TokenScore(NamedTuple):
    token: str
    score: float | None  # None for a causal model's first token when no start token is added.
    rank: int | None  # 1 for the model's first choice.


class WordScore(NamedTuple):
    word: str
    score: float | None  # None when a token has no score, or the tokenizer drops the word.
    tokens: int


class _Scored(NamedTuple):
    positions: range
    log_probs: list[float]
    ranks: list[int]


class Scorer:
    """Scores are natural log-probabilities, so higher is better. Each call gives a list with an entry per text.

    `model` is a folder or Hub id, or a loaded model together with its tokenizer. `method` defaults to pll for a masked
    model and causal for a causal one. With `distributed`, the processes of `accelerate launch` share each call's work.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | PreTrainedModel,
        tokenizer: str | os.PathLike[str] | PreTrainedTokenizerBase | None = None,
        *,
        method: str | None = None,
        device: str | torch.device | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        add_bos: bool = True,
        max_seq_length: int | None = None,
        batch_tokens: int | None = None,
        fast_path: bool = True,
        distributed: bool = False,
    ) -> None:
        name = os.fspath(tokenizer) if isinstance(tokenizer, str | os.PathLike) else None
        if isinstance(model, str | os.PathLike):
            checkpoint = Checkpoint(os.fspath(model), revision, trust_remote_code)
            model = checkpoint.language_model()
            tokenizer = checkpoint.tokenizer(name) if name or tokenizer is None else tokenizer
            device = device or default_device()
        elif name:
            tokenizer = Checkpoint(name, trust_remote_code=trust_remote_code).tokenizer()
        require(tokenizer is not None, "A loaded model needs its tokenizer: Scorer(model, tokenizer).")
        self.model: PreTrainedModel = model.to(device) if device else model
        self.tokenizer: PreTrainedTokenizerBase = tokenizer
        self.encoder = Encoder(
            self.model,
            self.tokenizer,
            fast_path=fast_path,
            batch_tokens=batch_tokens,
            max_length=max_seq_length,
            add_bos=add_bos,
            distributed=distributed,
        )
        self.method = "causal" if self.encoder.causal else "pll"
        self.method = self.checked_method(method)

    def checked_method(self, method: str | None) -> str:
        kind, methods = ("causal", ("causal",)) if self.encoder.causal else ("masked", MASKED_METHODS)
        require(method in (None, *methods), f"The method {method} does not suit a {kind} LM. Use {', '.join(methods)}.")
        return method or self.method

    def sequence_score(
        self, texts: Texts, *, method: str | None = None, reduction: Reduction | None = None
    ) -> list[float]:
        """The sum over tokens, or for holistic the mean over all positions, special tokens included."""
        texts, method = _listed(texts), self.checked_method(method)
        if method == "pll_word_l2r":
            pieces = tokenize(self.tokenizer, texts)
        else:
            pieces = [Pieces(ids, [], []) for ids in token_ids(self.tokenizer, texts)]
        before, after = self.encoder.frame if method == "holistic" else ((), ())
        positions = [range(-len(before), len(item.ids) + len(after)) for item in pieces]
        return _reduced(self._score(pieces, positions, method), method, reduction)

    def conditional_score(
        self,
        prefixes: Texts,
        continuations: Texts,
        *,
        separator: str = " ",
        method: str | None = None,
        reduction: Reduction | None = None,
    ) -> list[float]:
        """The score of each continuation's tokens after its prefix. One prefix may serve them all."""
        method = self.checked_method(method)
        texts, starts = _joined(prefixes, _listed(continuations), separator)
        pieces = tokenize(self.tokenizer, texts)
        positions = [_positions_from(item, start) for item, start in zip(pieces, starts, strict=True)]
        return _reduced(self._score(pieces, positions, method), method, reduction)

    def token_score(
        self, texts: Texts, *, method: str | None = None, surprisal: bool = False, base_two: bool = False
    ) -> list[list[TokenScore]]:
        """`surprisal` negates the scores, and `base_two` gives bits."""
        pieces = tokenize(self.tokenizer, _listed(texts))
        scored = self._score(pieces, [range(len(item.ids)) for item in pieces], self.checked_method(method), ranks=True)
        unit = _unit(surprisal, base_two)
        results = []
        for item, (positions, log_probs, ranks) in zip(pieces, scored, strict=True):
            tokens = self.tokenizer.convert_ids_to_tokens(item.ids)
            scores = zip(tokens[positions.start :], log_probs, ranks, strict=True)
            unscored = [TokenScore(token, None, None) for token in tokens[: positions.start]]
            results.append(unscored + [TokenScore(token, value * unit, rank) for token, value, rank in scores])
        return results

    def word_score(
        self,
        texts: Texts,
        *,
        prefixes: Texts = "",
        method: str | None = None,
        surprisal: bool = False,
        base_two: bool = False,
    ) -> list[list[WordScore]]:
        """The sum over the tokens of each space-separated word. `prefixes` are context, and are not scored."""
        joined, starts = _joined(prefixes, _listed(texts), " ")
        pieces = tokenize(self.tokenizer, joined)
        wanted = [_positions_from(item, start) for item, start in zip(pieces, starts, strict=True)]
        scored = self._score(pieces, wanted, self.checked_method(method))
        unit = _unit(surprisal, base_two)
        results = []
        for text, start, item, (positions, log_probs, _) in zip(joined, starts, pieces, scored, strict=True):
            spans, words = word_spans(text), []
            for (first, last), own in zip(spans, align(item, spans), strict=True):
                if first >= start:
                    known = bool(own) and own[0] in positions
                    value = unit * math.fsum(log_probs[at - positions.start] for at in own) if known else None
                    words.append(WordScore(text[first:last], value, len(own)))
            results.append(words)
        return results

    def coverage(self, texts: Sequence[str]) -> Counter[str]:
        """How the texts fit the model: how many need windows, and how many of their words are split or unknown."""
        ids = token_ids(self.tokenizer, texts)
        words = {word.strip(".,;:!?\"'") for text in texts for word in text.split()} - {""}
        # After another word, because that is where most words stand and a leading space changes the pieces.
        anchor, *word_ids = token_ids(self.tokenizer, ["a", *(f"a {word}" for word in words)])
        unknown = None if self.encoder.causal else self.tokenizer.unk_token_id
        return Counter(
            windowed_sentences=sum(len(item) > self.encoder.room for item in ids),
            unknown_tokens=sum(item.count(unknown) for item in ids if unknown is not None),
            word_types=len(words),
            split_word_types=sum(len(item) > len(anchor) + 1 for item in word_ids),
        )

    def _score(self, pieces: list[Pieces], positions: list[range], method: str, ranks: bool = False) -> list[_Scored]:
        if self.encoder.causal and not self.encoder.frame.before:  # Nothing predicts the first token.
            positions = [range(max(1, wanted.start), wanted.stop) for wanted in positions]
        queries = (
            query
            for item, wanted in zip(pieces, positions, strict=True)
            for query in self._queries(item, wanted, method)
        )
        answers = self.encoder.log_probs(queries, sum(map(len, positions)), ranks)
        log_probs, all_ranks = answers.log_probs.tolist(), answers.ranks.tolist()
        scored, end = [], 0
        for wanted in positions:
            start, end = end, end + len(wanted)
            scored.append(_Scored(wanted, log_probs[start:end], all_ranks[start:end]))
        return scored

    def _queries(self, pieces: Pieces, positions: range, method: str) -> Iterator[Query]:
        ids, (before, after) = pieces.ids, self.encoder.frame
        if method in ("holistic", "causal"):
            framed = [*before, *ids, *after]
            yield Query(ids, positions, [framed[len(before) + position] for position in positions])
            return
        end = 0
        for position in positions:
            if end <= position:
                end = position + 1
                while method == "pll_word_l2r" and end < len(ids) and pieces.words[end] == pieces.words[position]:
                    end += 1
            yield Query(ids, (position,), (ids[position],), masked=range(position, end))


def _listed(texts: Texts) -> list[str]:
    listed = [texts] if isinstance(texts, str) else list(texts)
    require(all(isinstance(text, str) for text in listed), "Every text must be a string.")
    return listed


def _joined(prefixes: Texts, texts: list[str], separator: str) -> tuple[list[str], list[int]]:
    """Each text after its prefix, and where that prefix ends. White space at its end counts as the separator."""
    listed = _listed(prefixes)
    listed *= len(texts) if len(listed) == 1 else 1
    require(
        len(listed) == len(texts), f"There are {len(listed)} prefixes for {len(texts)} texts. Give one, or one each."
    )
    joined = [
        prefix + ("" if not prefix or prefix[-1].isspace() or text[:1].isspace() else separator) + text
        for prefix, text in zip(listed, texts, strict=True)
    ]
    return joined, [len(prefix.rstrip()) for prefix in listed]


def _positions_from(pieces: Pieces, character: int) -> range:
    """The tokens that are not wholly within the text before `character`."""
    later = (position for position, (start, end) in enumerate(pieces.spans) if start >= character or end > character)
    return range(next(later, len(pieces.ids)), len(pieces.ids))


def _reduced(scored: list[_Scored], method: str, reduction: Reduction | None) -> list[float]:
    require(reduction in (None, "sum", "mean"), f"The reduction must be sum or mean, not {reduction!r}.")
    # An exact sum does not depend on the order of its terms, so equal scores tie.
    sums = [math.fsum(item.log_probs or [math.nan]) for item in scored]  # 0 would be the best score of all.
    if reduction == "mean" or (reduction is None and method == "holistic"):
        return [total / max(1, len(item.log_probs)) for total, item in zip(sums, scored, strict=True)]
    return sums


def _unit(surprisal: bool, base_two: bool) -> float:
    return (-1 if surprisal else 1) / (math.log(2) if base_two else 1)
