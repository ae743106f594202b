"""XMoverScore's maps from one language's word vectors towards another's: CLP and UMD (Zhao et al., 2020)."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from transformers import PreTrainedModel

from wuglab.data.files import existing_file
from wuglab.engine.alignment import tokenize
from wuglab.engine.states import TokenStates
from wuglab.errors import InputError, first_line, require

FORMAT = 1
PAIRS_AT_ONCE = 512


def maps_from(sources: np.ndarray, targets: np.ndarray) -> dict[str, np.ndarray]:
    """From the rows of aligned words: the orthogonal Procrustes matrix, and the main direction of their differences."""
    left, _, right = np.linalg.svd(sources.T.astype(float) @ targets)
    differences = (sources - targets).astype(float)
    direction = np.linalg.eigh(differences.T @ differences)[1][:, -1]
    return {"clp": (left @ right).astype(np.float32), "umd": direction.astype(np.float32)}


def fit_maps(encoder: TokenStates, pairs: Sequence[tuple[str, str]]) -> tuple[dict[str, np.ndarray], int]:
    """On sources and translations, whose words are aligned as mutual nearest neighbours. Also gives their number."""
    aligned: tuple[list[np.ndarray], ...] = [], []
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        vectors = iter(_word_vectors(encoder, [text for pair in pairs[start : start + PAIRS_AT_ONCE] for text in pair]))
        for source, target in zip(vectors, vectors, strict=True):
            if len(source) and len(target):
                cosines = source @ target.T / np.outer(*(np.linalg.norm(own, axis=1) for own in (source, target)))
                nearest = cosines.argmax(1)
                mutual = cosines.argmax(0)[nearest] == np.arange(len(source))
                aligned[0].append(source[mutual])
                aligned[1].append(target[nearest[mutual]])
    count, needed = sum(map(len, aligned[0])), encoder.model.config.hidden_size
    require(count >= needed, f"The parallel text gives {count} aligned words, and a map needs {needed}. Give more.")
    return maps_from(np.concatenate(aligned[0]), np.concatenate(aligned[1])), count


def _word_vectors(encoder: TokenStates, texts: Sequence[str]) -> list[np.ndarray]:
    pieces, found = tokenize(encoder.tokenizer, texts), []
    states = encoder.token_states([own.ids for own in pieces], [encoder.model.config.num_hidden_layers])
    for own, vectors in zip(pieces, states, strict=True):
        places = groupby(enumerate(own.words, start=len(encoder.frame.before)), key=lambda place: place[1])
        found.append(np.array([vectors[[at for at, _ in word], 0].mean(0) for _, word in places]))
    return found


def save_maps(maps: dict[str, np.ndarray], model: PreTrainedModel, path: Path) -> None:
    save_file(maps, path, {"wuglab_format": str(FORMAT), "model": Path(model.name_or_path).name})


def load_map(name: str, kind: str, model: PreTrainedModel) -> np.ndarray:
    """As a matrix that source vectors are multiplied by."""
    try:
        with safe_open(existing_file(name), "np") as file:
            about, values = file.metadata() or {}, file.get_tensor(kind)
    except SafetensorError as error:
        raise InputError(f"{name}: not a map ({first_line(error)}). Fit one with --parallel_file.") from error
    require(int(about.get("wuglab_format", FORMAT)) <= FORMAT, f"{name}: is from a later wuglab. Upgrade.")
    own = Path(model.name_or_path).name
    fits = about.get("model", own) == own and len(values) == model.config.hidden_size
    require(fits, f"{name}: was fitted for {about.get('model')}, not {own}. Fit another with --parallel_file.")
    return values if kind == "clp" else np.eye(len(values), dtype=values.dtype) - np.outer(values, values)
