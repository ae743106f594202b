"""MOR: word vectors that have been pulled towards words of the same morphology (Faruqui et al., 2015)."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wuglab.methods.similarity.lexical import words
from wuglab.methods.similarity.parsing import Parse

FASTTEXT = {"sg": 1, "vector_size": 100, "epochs": 10, "alpha": 0.2, "window": 5, "min_count": 5, "negative": 5}
BUCKETS = 200_000  # fastText's two million would take 800 MB, and a data set has far fewer n-grams.
ROUNDS, DRAWS = 10, 20

Vectors = dict[str, np.ndarray]
Lexicon = list[tuple[str, str]]


def lowered(text: str) -> list[str]:
    return [word.lower() for word in words(text)]


def train_vectors(texts: Iterable[str], seed: int) -> Vectors:
    """For every word of the texts, whatever their order. One thread makes it repeatable."""
    from gensim.models import FastText

    sentences = [lowered(text) for text in sorted(set(texts))]
    random.Random(seed).shuffle(sentences)
    model = FastText(**FASTTEXT, bucket=BUCKETS, workers=1, seed=seed)
    model.build_vocab(sentences)
    if not len(model.wv):
        return {}
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    return {word: model.wv[word] for word in sorted({word for own in sentences for word in own})}


def draw_lexicon(parses: Iterable[Parse], partners: Iterable[Parse], seed: int) -> Lexicon:
    """For each occurrence of a word with features, a random other word that has exactly those."""
    index: dict[str, list[str]] = {}
    for word, features in _occurrences(partners):
        index.setdefault(features, []).append(word)
    rng, found = random.Random(seed), set()
    for word, features in _occurrences(parses):
        drawn = (rng.choice(index[features]) for _ in range(DRAWS if features in index else 0))
        if other := next((own for own in drawn if own != word), None):
            found.add((word, other))
    return sorted(found)


def _occurrences(parses: Iterable[Parse]) -> list[tuple[str, str]]:
    tokens = (token for own in parses for token in zip(own.words, own.features, strict=True))
    plain = ((word.lower(), re.sub(r"Foreign=\w+\|?", "", features).strip("|")) for word, features in tokens)
    return sorted(token for token in plain if token[1])


def retrofit(vectors: Mapping[str, np.ndarray], lexicon: Iterable[tuple[str, str]]) -> Vectors:
    """Only the first word of a pair moves."""
    start = {word: vector / (np.linalg.norm(vector) or 1) for word, vector in vectors.items()}
    neighbours: dict[str, list[str]] = {}
    for pair in sorted({(one.lower(), other.lower()) for one, other in lexicon}):
        if all(word in start and re.search(r"\w", word) and not re.search(r"\d", word) for word in pair):
            neighbours.setdefault(pair[0], []).append(pair[1])
    rows, table = {word: row for row, word in enumerate(start)}, np.array(list(start.values()))
    edges = [(rows[word], start[word], np.array([rows[own] for own in others])) for word, others in neighbours.items()]
    for row, origin, others in edges * ROUNDS:
        table[row] = (origin + table[others].mean(0)) / 2
    return dict(zip(start, table, strict=True))


def mor(vectors: Mapping[str, np.ndarray], texts: Sequence[str]) -> float | None:
    """None if either text has no known word."""
    known = [[vectors[word] for word in lowered(text) if word in vectors] for text in texts]
    if not all(known):
        return None
    one, other = (np.mean(own, axis=0, dtype=float) for own in known)
    length = np.linalg.norm(one) * np.linalg.norm(other)
    return float(one @ other / length) if length else None
