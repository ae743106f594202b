"""Log-probabilities for any number of inputs of any length, in bounded memory and in input order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import Frame, special_frame, start_token
from wuglab.engine.batching import NOT_A_NUMBER, BatchedModel, Input, Reads
from wuglab.engine.forward import ChosenLogits
from wuglab.engine.loading import is_masked, room_for_text
from wuglab.engine.windows import window_start
from wuglab.errors import require

CHUNK_TOKENS = 2**20  # Inputs are sorted and de-duplicated within chunks of this size.
SOFTMAX_CPU_FLOATS = 2**18  # Fits the cache.


class Query(NamedTuple):
    """Asks for the log-probability of each target at its position."""

    ids: Sequence[int]  # Without special tokens. Position -1 is the one before them, and len(ids) the one after.
    positions: Sequence[int]
    targets: Sequence[int]
    masked: range = range(0)


class Answers(NamedTuple):
    """An entry for each target of each query."""

    log_probs: np.ndarray
    ranks: np.ndarray  # 1 for the likeliest token. All 0 unless asked for.


class Encoder(BatchedModel):
    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        *,
        fast_path: bool = True,
        batch_tokens: int | None = None,
        max_length: int | None = None,
        add_bos: bool = True,
        distributed: bool = False,
    ) -> None:
        super().__init__(ChosenLogits(model, fast_path), tokenizer, batch_tokens, distributed)
        self.causal = not is_masked(model.config)
        start = (start_token(tokenizer),) if self.causal and add_bos else ()
        self.frame = Frame(start, ()) if self.causal else special_frame(tokenizer)
        self.mask_id = tokenizer.mask_token_id
        name = model.config.name_or_path or "The model"
        require(self.causal or self.mask_id is not None, f"{name}: its tokenizer has no mask token. Name another.")
        self.room = room_for_text(model, tokenizer, max_length, self.frame.size)

    def log_probs(self, queries: Iterable[Query], total: int | None = None, ranks: bool = False) -> Answers:
        """`total`, the number of targets, only sizes the progress bar."""
        parts = [np.empty((2, 0), np.float32)]
        with self._scoring(total) as progress:
            parts += [self._answer(chunk, ranks, progress) for chunk in self._chunks(queries)]
        answers = np.concatenate(parts, axis=1)
        require(not np.isnan(answers[0]).any(), NOT_A_NUMBER)
        return Answers(answers[0].astype(np.float64), answers[1].astype(np.int64))

    def best_tokens(self, inputs: Sequence[Input], banned: Sequence[int]) -> list[dict[int, tuple[int, float]]]:
        """For distinct inputs, by each mask's position: the best token that is not banned, with its score."""
        numbers = count()
        chunk: dict[Input, Reads] = {
            ids: [(at, next(numbers)) for at, piece in enumerate(ids) if piece == self.mask_id] for ids in inputs
        }
        found = np.zeros((2, next(numbers)), np.float32)
        with self._scoring(None, quiet=True) as progress:
            for logits, rows, (places,) in self._run(chunk, self.vocabulary, progress):
                found[:, places] = _best_of(logits, torch.tensor(banned, device=logits.device))[:, rows.numpy()]
        tokens, log_probs = self.workers.merge(found, self.model.device).tolist()
        require(not np.isnan(log_probs).any(), NOT_A_NUMBER)
        return [{at: (int(tokens[place]), log_probs[place]) for at, place in chunk[ids]} for ids in inputs]

    def _chunks(self, queries: Iterable[Query]) -> Iterator[dict[Input, Reads]]:
        """Distinct inputs, each with the position, target and place in the answers of all that is read from it."""
        before, after = self.frame
        # A causal model's output at one position is about the next.
        shift = len(before) - self.causal
        chunk: dict[Input, Reads] = {}
        tokens = place = 0
        for query in queries:
            for start, reads in self._windows(query):
                window = list(query.ids[start : start + self.room])
                for position in query.masked:
                    if 0 <= position - start < len(window):
                        window[position - start] = self.mask_id
                wanted = chunk.setdefault((*before, *window, *after), [])
                for position, target in reads:
                    wanted.append((position - start + shift, target, place))
                    place += 1
                tokens += len(window)
                if tokens >= CHUNK_TOKENS:
                    yield chunk
                    chunk, tokens, place = {}, 0, 0
        if chunk:
            yield chunk

    def _windows(self, query: Query) -> Iterable[tuple[int, Iterable[tuple[int, int]]]]:
        reads = zip(query.positions, query.targets, strict=True)
        if len(query.ids) <= self.room:
            return [(0, reads)] if len(query.positions) else []
        # A masked input is run for one position only, so it can have a window of its own.
        stride = 1 if query.masked else self.room // 2
        return groupby(reads, lambda read: window_start(read[0], len(query.ids), self.room, stride, self.causal))

    def _answer(self, chunk: dict[Input, Reads], ranks: bool, progress: tqdm) -> np.ndarray:
        answers = np.zeros((2, sum(map(len, chunk.values()))), np.float32)
        for logits, rows, (targets, places) in self._run(chunk, self.vocabulary, progress):
            answers[:, places] = _read_logits(logits, rows, torch.tensor(targets), ranks)
        return self.workers.merge(answers, self.model.device)


def _block_size(logits: torch.Tensor) -> int:
    return max(2, SOFTMAX_CPU_FLOATS // logits.shape[1]) if logits.device.type == "cpu" else len(logits)


def _best_of(logits: torch.Tensor, banned: torch.Tensor) -> np.ndarray:
    """[2, rows]: tokens and log-probabilities. Of equal tokens, the first."""
    blocks = (
        part.float().log_softmax(1).index_fill_(1, banned, -torch.inf) for part in logits.split(_block_size(logits))
    )
    return (
        torch.cat([torch.stack([own.indices.float(), own.values]) for own in (b.max(1) for b in blocks)], 1)
        .cpu()
        .numpy()
    )


def _read_logits(logits: torch.Tensor, rows: torch.Tensor, targets: torch.Tensor, ranks: bool) -> np.ndarray:
    """[2, reads]: log-probabilities and ranks."""
    rows, targets = rows.to(logits.device), targets.to(logits.device)
    block = _block_size(logits)
    # Going through each row's peak uses the fused log-softmax kernel, and keeps no second copy of the logits.
    peaks = logits.amax(1).float()
    peak_log_probs = torch.cat([part.float().log_softmax(1).amax(1) for part in logits.split(block)])
    scores = logits[rows, targets].float()
    answers = torch.zeros(2, len(rows), device=logits.device)
    answers[0] = scores - peaks[rows] + peak_log_probs[rows]
    if ranks:
        parts = zip(rows.split(block), scores.split(block), strict=True)
        answers[1] = 1 + torch.cat([(logits[part] > own[:, None]).sum(1) for part, own in parts])
    return answers.cpu().numpy()
