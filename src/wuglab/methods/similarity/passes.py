"""The metrics of one encoder, from one pass over each distinct text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from wuglab.data.hub import loading, note_model
from wuglab.data.sentence_pairs import Pair
from wuglab.engine.loading import Checkpoint
from wuglab.engine.processes import Workers
from wuglab.engine.states import TokenStates
from wuglab.errors import require
from wuglab.methods.grammar.scorer import Scorer
from wuglab.methods.similarity.other_metrics import Values
from wuglab.methods.similarity.sentence_metrics import MeanOfStates, SbertWk, SentenceEmbedding
from wuglab.methods.similarity.settings import GPT2, MetricName, MetricOptions
from wuglab.methods.similarity.token_metrics import (
    CANDIDATE,
    OTHER,
    BertScore,
    EncoderMetric,
    Ids,
    MoverScore,
    XMoverScore,
    detokenised,
    unit,
)

FLOATS_AT_ONCE = 2**26
CLASSES = {
    "bertscore": BertScore,
    "moverscore": MoverScore,
    "xmoverscore": XMoverScore,
    "sbert_wk": SbertWk,
    "bert_mean": MeanOfStates,
}


class SharedPass:
    def __init__(
        self, checkpoint: Checkpoint, names: Sequence[MetricName], options: MetricOptions, device: Any, **engine: Any
    ) -> None:
        self.workers, self.counts = Workers(engine.pop("distributed")), Counter[str]()
        self.pipeline: Any = None
        self.metrics: dict[str, EncoderMetric] = {}
        self.by_library: list[str] = []
        if any(own.kind == "embedding" for own in names):
            self.pipeline = _sentence_transformer(checkpoint, device)
            if not _opens_with_an_encoder(self.pipeline):
                self.by_library = [own.name for own in names if own.kind == "embedding"]
        if names := [own for own in names if own.name not in self.by_library]:
            first = self.pipeline[0] if self.pipeline and not self.by_library else None
            model, tokenizer = (
                (first.auto_model, first.tokenizer) if first else (checkpoint.encoder(), checkpoint.tokenizer())
            )
            limit = self.pipeline and self.pipeline.max_seq_length
            if getattr(model.config, "max_position_embeddings", 0) > 0:  # A sentence encoder's limit is its metric's.
                tokenizer.model_max_length = model.config.max_position_embeddings
            self.encoder = TokenStates(model.to(device), tokenizer, **engine)
            for name, kind, _ in names:
                if kind == "embedding":
                    self.metrics[name] = SentenceEmbedding(self.encoder, options, list(self.pipeline)[1:], limit)
                else:
                    self.metrics[name] = CLASSES[kind](self.encoder, options)

    def scores(self, pairs: Sequence[Pair], others: Mapping[str, Sequence[str]]) -> dict[str, Values]:
        """`others` has, for each metric, the texts that the candidates are held against."""
        candidates = [pair.candidate for pair in pairs]
        found = {name: self._library_scores(candidates, others[name]) for name in self.by_library}
        if not self.metrics:
            return found
        inputs = {name: self._inputs(metric, pairs, others[name]) for name, metric in self.metrics.items()}
        values = np.zeros((len(inputs), len(pairs)))
        chunks = self.workers.share(self._chunks(list(inputs.values())))
        for chunk in tqdm(
            chunks, " ".join(inputs), unit="chunk", disable=True if self.workers.index else None, delay=2
        ):
            values[:, chunk] = self._compare({name: [own[at] for at in chunk] for name, own in inputs.items()})
        values = self.workers.merge(values, self.encoder.model.device)
        return found | {
            name: [None if np.isnan(x) else x for x in own] for name, own in zip(inputs, values.tolist(), strict=True)
        }

    def _inputs(self, metric: EncoderMetric, pairs: Sequence[Pair], others: Sequence[str]) -> list[tuple[Ids, ...]]:
        sides = [
            metric.ids([pair.candidate for pair in pairs], CANDIDATE, [pair.target_language for pair in pairs]),
            metric.ids(others, OTHER, [pair.source_language for pair in pairs]),
        ]
        metric.prepare(sides)
        overlong = sum(len(ids) > (metric.max_tokens or self.encoder.room) for own in sides for ids in own)
        self.counts["texts_cut_by_their_model" if metric.max_tokens else "windowed_texts"] += overlong
        return [tuple(ids[: metric.max_tokens] for ids in both) for both in zip(*sides, strict=True)]

    def _chunks(self, inputs: Sequence[Sequence[tuple[Ids, ...]]]) -> list[list[int]]:
        """Pairs with the same reference lie together, so that it is encoded once."""
        budget = FLOATS_AT_ONCE // (len(self._layers()) * self.encoder.model.config.hidden_size)
        chunks, size = list[list[int]](), budget
        for at in sorted(range(len(inputs[0])), key=lambda at: inputs[0][at][::-1]):
            if size >= budget:
                chunks.append([])
                size = 0
            chunks[-1].append(at)
            size += sum(len(ids) + 2 for ids in {ids for own in inputs for ids in own[at]})
        return chunks

    def _layers(self) -> list[int]:
        return sorted({layer for metric in self.metrics.values() for layer in metric.layers})

    def _compare(self, inputs: Mapping[str, Sequence[tuple[Ids, ...]]]) -> np.ndarray:
        layers, rows = self._layers(), []
        texts = sorted({ids for own in inputs.values() for both in own if all(both) for ids in both})
        states = dict(zip(texts, self.encoder.token_states(texts, layers), strict=True))
        for name, own in inputs.items():
            metric = self.metrics[name]
            columns = [layers.index(layer) for layer in metric.layers]
            wanted = {key for both in own if all(both) for key in enumerate(both)}
            summaries = {(side, ids): metric.summary(ids, states[ids][:, columns], side) for side, ids in wanted}
            rows.append(
                [
                    metric.compare(*map(summaries.get, enumerate(both))) if all(both) else metric.of_an_empty_text
                    for both in own
                ]
            )
        return np.array(rows, float)

    def _library_scores(self, candidates: Sequence[str], others: Sequence[str]) -> Values:
        assert self.pipeline
        texts = sorted({*candidates, *others})
        vectors = dict(zip(texts, unit(self.pipeline.encode(texts)), strict=True))
        return [float(vectors[a] @ vectors[b]) if a and b else None for a, b in zip(candidates, others, strict=True)]


def _sentence_transformer(checkpoint: Checkpoint, device: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    options = {"revision": checkpoint.revision, "trust_remote_code": checkpoint.trust_remote_code}
    with loading(checkpoint.name, "sentence encoder"):
        pipeline = SentenceTransformer(
            checkpoint.name, device=str(device), model_kwargs={"dtype": torch.float32}, **options
        )
    note_model(checkpoint.name, checkpoint.revision)
    return pipeline.eval()


def _opens_with_an_encoder(pipeline: Any) -> bool:
    """And whether the rest needs no more than its last states."""
    kinds = [type(module).__name__ for module in pipeline]
    usual = kinds[:2] == ["Transformer", "Pooling"] and set(kinds[2:]) <= {"Dense", "Normalize"}
    plain = usual and not pipeline.default_prompt_name and not pipeline.truncate_dim and pipeline.tokenizer.is_fast
    return plain and pipeline.tokenizer.mask_token is not None and not pipeline[0].do_lower_case


def fluency(pairs: Sequence[Pair], options: MetricOptions, **loading_options: Any) -> Values:
    """XMoverScore's LM term: the mean log-probability of all tokens but the first. A single token has none."""
    english = all(pair.target_language == "en" for pair in pairs)
    require(english or options.language_model != GPT2, "GPT-2 knows English. Name --language_model, or --lm_weight 0.")
    scorer = Scorer(options.language_model, method="causal", add_bos=False, **loading_options)
    texts = detokenised([pair.candidate for pair in pairs], [pair.target_language for pair in pairs])
    scored = sorted({text for text in texts if len(scorer.tokenizer(text, add_special_tokens=False).input_ids) > 1})
    return list(map(dict(zip(scored, scorer.sequence_score(scored, reduction="mean"), strict=True)).get, texts))
