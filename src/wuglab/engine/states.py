"""A vector for each word at some layers, from one pass that stops at the deepest of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import Frame, special_frame, start_token, tokenize_words
from wuglab.engine.batching import NOT_A_NUMBER, BatchedModel, Input, Reads
from wuglab.engine.forward import NARROWINGS, ChosenLogits, Hooks
from wuglab.engine.loading import layer_stack, room_for_text
from wuglab.engine.windows import windows
from wuglab.errors import require


class _DeepEnough(Exception):
    pass


class _LayerStates(ChosenLogits):
    """Gives [chosen, layers x hidden] in place of logits. Layer 0 is the embeddings, as in `hidden_states`."""

    layers: Sequence[int] = ()
    token_type = 0

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, chosen: Tensor, wrapped: Any = None) -> Tensor:
        stack = layer_stack(self.model) if self.fast_path and self.model.config.model_type in NARROWINGS else None
        states: dict[int, Tensor] = {}
        if stack is None:
            states = dict(
                enumerate(self._forward(input_ids, attention_mask, chosen, output_hidden_states=True).hidden_states)
            )
        else:
            with ExitStack() as hooks, suppress(_DeepEnough):
                for layer in (layer for layer in self.layers if layer < len(stack)):
                    keep = partial(self._keep, states, layer)
                    hooks.enter_context(stack[layer].register_forward_pre_hook(keep, with_kwargs=True))
                states[len(stack)] = self._forward(input_ids, attention_mask, chosen).last_hidden_state
        rows = (chosen[attention_mask.bool()] if self.fast else chosen.flatten()).nonzero()[:, 0].to(self.model.device)
        return torch.cat([states[layer].flatten(0, 1).index_select(0, rows) for layer in self.layers], dim=1)

    def _keep(self, states: dict[int, Tensor], layer: int, module: nn.Module, inputs: tuple, named: dict) -> None:
        states[layer] = inputs[0] if inputs else named["hidden_states"]
        if layer == max(self.layers):
            raise _DeepEnough

    def _segments(self, input_ids: Tensor) -> Tensor | None:
        return torch.full_like(input_ids, self.token_type) if self.token_type else None

    def _hooks(self, row: dict[str, Tensor], chosen: Tensor) -> Hooks:
        return []


def word_pieces(
    tokenizer: PreTrainedTokenizerBase, sentences: Sequence[Sequence[str]], wordpiece_alone: bool, counts: Counter[str]
) -> Iterator[list[list[int]]]:
    """Each word's ids. One that the tokenizer drops is the unknown token.

    With `wordpiece_alone` nothing is normalised or split at punctuation, as in Chi, Hewitt and Manning (2020).
    """
    if wordpiece_alone:
        model = tokenizer.backend_tokenizer.model
        require(
            type(model).__name__ == "WordPiece", "This model's tokenizer is not WordPiece. Set --wordpiece_alone false."
        )
        found = (
            [[piece.id for part in word.split() for piece in model.tokenize(part)] for word in own] for own in sentences
        )
    else:
        found = ([[ids[at] for at in own] for own in words] for ids, words in tokenize_words(tokenizer, sentences))
    for words in found:
        counts["words_without_subwords"] += words.count([])
        yield [ids or [tokenizer.unk_token_id or 0] for ids in words]


class WordStates(BatchedModel):
    """A word's vector is the mean of its subwords'. A causal model reads a start token first."""

    logits: _LayerStates

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        *,
        fast_path: bool = True,
        batch_tokens: int | None = None,
        max_length: int | None = None,
        token_type: int = 0,
    ) -> None:
        super().__init__(_LayerStates(model, fast_path), tokenizer, batch_tokens, distributed=False)
        types = getattr(model.config, "type_vocab_size", 1)
        require(not token_type or token_type < types, f"This model has no token type {token_type}. Set --token_type 0.")
        self.logits.token_type, frame = token_type, special_frame(tokenizer)
        self.frame = frame if frame.size else Frame((start_token(tokenizer),), ())
        self.room = room_for_text(model, tokenizer, max_length, self.frame.size)

    def states(self, sentences: Sequence[Sequence[Sequence[int]]], layers: Sequence[int]) -> np.ndarray:
        """[words, layers, hidden], from the ids of each word."""
        (before, after), self.logits.layers = self.frame, layers
        chunk: dict[Input, Reads] = {}
        sizes: list[int] = []
        for words in sentences:
            ids = [piece for word in words for piece in word]
            owners = [len(sizes) + number for number, word in enumerate(words) for _ in word]
            sizes += map(len, words)
            for start, own in windows(range(len(ids)), len(ids), self.room) if ids else ():
                reads = chunk.setdefault((*before, *ids[start : start + self.room], *after), [])
                reads += [(at - start + len(before), owners[at]) for at in own]
        width = len(layers) * self.model.config.get_text_config().hidden_size
        sums = torch.zeros(len(sizes), width)
        with self._scoring(sum(sizes), quiet=True) as progress:
            for states, rows, (words_of,) in self._run(chunk, width, progress):
                sums.index_add_(0, torch.from_numpy(words_of), states.float().cpu().index_select(0, rows))
        require(not sums.sum().isnan(), NOT_A_NUMBER)
        return sums.div_(torch.tensor(sizes)[:, None]).unflatten(1, (len(layers), -1)).numpy()


class TokenStates(WordStates):
    """A vector for each token, the special ones included."""

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, **options: Any) -> None:
        super().__init__(model, tokenizer, **options)
        self.tokenizer, self.shows_progress = tokenizer, False

    def token_states(self, texts: Sequence[Sequence[int]], layers: Sequence[int]) -> list[np.ndarray]:
        """[tokens, layers, hidden] for each text's ids. A long one has the special tokens of its outer windows."""
        (before, after), self.logits.layers, inputs = self.frame, layers, []
        for ids in texts:
            for start, own in windows(range(len(ids)), len(ids), self.room):
                window = (*before, *ids[start : start + self.room], *after)
                first = own[0] - start + len(before) if own and own[0] else 0
                last = own[-1] + 1 - start + len(before) if own and own[-1] + 1 < len(ids) else len(window)
                inputs.append((window, range(first, last)))
        hidden = self.model.config.get_text_config().hidden_size
        states = self.outputs(inputs, len(layers) * hidden).reshape(-1, len(layers), hidden)
        return np.split(states, np.cumsum([len(ids) + self.frame.size for ids in texts]))[:-1]
