"""The baselines for metrics, on a table of mt and ref. Each metric's scores go to OUT.json.

python stock_metrics.py {batched,single} PAIRS.tsv OUT.json METRIC...
"""

import json
import string
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Metric = Callable[[Sequence[str], Sequence[str]], list[float]]


def bertscore() -> Metric:
    from bert_score import BERTScorer

    scorer = BERTScorer("google-bert/bert-base-multilingual-cased", num_layers=9, nthreads=0)
    return lambda candidates, references: scorer.score(candidates, references)[2].tolist()


def sbert() -> Metric:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/bert-base-nli-mean-tokens")

    def scores(candidates: Sequence[str], references: Sequence[str]) -> list[float]:
        vectors = model.encode([*candidates, *references], normalize_embeddings=True)
        return (vectors[: len(candidates)] * vectors[len(candidates) :]).sum(1).tolist()

    return scores


def moverscore() -> Metric:
    import ot
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "distilbert/distilbert-base-uncased"
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def vectors(text: str) -> Any:
        inputs = tokenizer(text, return_tensors="pt")
        kept = [not own.startswith("##") and own not in set(string.punctuation) for own in inputs.tokens()]
        return torch.nn.functional.normalize(model(**inputs).last_hidden_state[0, kept]).double().numpy()

    def score(one: str, other: str) -> float:
        return 1 / (1 + ot.emd2([], [], ot.dist(vectors(one), vectors(other), "euclidean")))

    return lambda candidates, references: list(map(score, candidates, references))


def main(how: str, pairs_file: str, output: str, *names: str) -> None:
    pairs = [line.split("\t") for line in Path(pairs_file).read_text().splitlines()[1:]]
    scores: dict[str, list[float]] = {}
    for name in names:
        metric = {own.__name__: own for own in (bertscore, sbert, moverscore)}[name]()
        batches = [pairs] if how == "batched" else [[pair] for pair in pairs]
        scores[name] = [value for batch in batches for value in metric(*map(list, zip(*batch, strict=True)))]
    Path(output).write_text(json.dumps(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
