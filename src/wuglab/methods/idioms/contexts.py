"""An embedding from an expression's form and contexts, after BERTRAM (Schick and Schütze, 2020).

BERTRAM is a second model, trained for one encoder. Here a ridge map does its job for any encoder: it learns to give
one-token words their own embeddings, from the mean embedding of their parts and the mean state at their masked place.
"""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor
from tqdm.auto import tqdm
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import span_positions, tokenize
from wuglab.engine.states import WordStates
from wuglab.errors import require
from wuglab.methods.idioms.tokens import mean_rows, subword_ids

Context = tuple[str, int, int]  # A sentence, and the span that is masked.

WORD = re.compile(r"(?<= )[^\W\d_]{4,}\b")
MIN_WORDS, HELD_OUT_SHARE = 20, 0.1
MIN_WORD_CONTEXTS, MAX_WORD_CONTEXTS = 2, 8
REACH = 24  # Subwords on each side of the mask.
CONTEXTS_AT_ONCE = 4096
PENALTIES = tuple(10.0**power for power in range(-3, 4))


class Fit(NamedTuple):
    rows: dict[str, Tensor]
    cosine: float  # With the true rows of the held-out words.
    form_cosine: float  # The same for the mean of their parts.
    held_out: int


def rows_from_contexts(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    tokens: Mapping[str, str],
    contexts: Mapping[str, Sequence[Context]],
    sentences: Sequence[str],
    max_words: int,
    seed: int,
) -> Fit:
    """Rows for those of the `tokens` that have contexts."""
    require(tokenizer.mask_token_id is not None, "The tokenizer has no mask token. Use --init subwords.")
    table = model.get_input_embeddings().weight.detach().cpu()
    words = _training_words(tokenizer, sentences, max_words)
    require(len(words) >= MIN_WORDS, "The corpus has too few one-token words. Give more text, or use --init subwords.")
    random.Random(seed).shuffle(words)
    ids, parts, places = zip(*words, strict=True)
    names = [name for name in tokens if contexts.get(name)]
    forms = mean_rows(table, [*parts, *subword_ids(tokenizer, [tokens[name] for name in names])])
    states = _mask_states(model, tokenizer, [*places, *(contexts[name] for name in names)])
    # One penalty suits both halves only if they are of one scale.
    features = torch.cat([own / own[: len(words)].std(0).mean() for own in (forms, states)], dim=1).double().numpy()
    true, held_out = table[list(ids)], max(1, round(HELD_OUT_SHARE * len(words)))
    ridge = RidgeCV(PENALTIES).fit(features[held_out : len(words)], true[held_out:].numpy())
    guessed = torch.from_numpy(ridge.predict(features)).float()
    cosines = (float(torch.cosine_similarity(own[:held_out], true[:held_out]).mean()) for own in (guessed, forms))
    rows = torch.nn.functional.normalize(guessed[len(words) :]) * true.norm(dim=1).median()
    return Fit(dict(zip(names, rows, strict=True)), next(cosines), next(cosines), held_out)


def _training_words(
    tokenizer: PreTrainedTokenizerBase, sentences: Iterable[str], limit: int
) -> list[tuple[int, list[int], list[Context]]]:
    """The commonest one-token words, each with its id, the ids of two parts, and some contexts."""
    places: dict[str, list[Context]] = {}
    for text in sentences:
        for match in WORD.finditer(text):
            if len(own := places.setdefault(match[0], [])) < MAX_WORD_CONTEXTS:
                own.append((text, *match.span()))
    common = sorted((word for word in places if len(places[word]) >= MIN_WORD_CONTEXTS), key=lambda w: -len(places[w]))
    vocabulary, found = tokenizer.get_vocab(), dict[int, tuple[int, list[int], list[Context]]]()
    prefix = getattr(tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None) or ""
    for word, ids in zip(common, subword_ids(tokenizer, common), strict=True):
        if len(ids) == 1 and ids[0] not in found and ids[0] != tokenizer.unk_token_id and len(found) < limit:
            piece = tokenizer.convert_ids_to_tokens(ids[0])
            cuts = sorted(range(2, len(piece)), key=lambda at: abs(2 * at - len(piece)))
            halves = ([vocabulary.get(piece[:at]), vocabulary.get(prefix + piece[at:])] for at in cuts)
            if parts := next((own for own in halves if None not in own), None):
                found[ids[0]] = (ids[0], parts, places[word])
    return list(found.values())


def _mask_states(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, groups: Sequence[Sequence[Context]]
) -> Tensor:
    """[groups, hidden]: the mean last state at a mask in the span's place."""
    encoder, last = WordStates(model.base_model, tokenizer), [model.config.num_hidden_layers]
    flat = [(number, *context) for number, own in enumerate(groups) for context in own]
    sums = torch.zeros(len(groups), model.config.hidden_size)
    for start in tqdm(range(0, len(flat), CONTEXTS_AT_ONCE), "Reading contexts", disable=None, delay=2):
        owners, texts, starts, ends = zip(*flat[start : start + CONTEXTS_AT_ONCE], strict=True)
        inputs, masks, size = [], [], 0
        for pieces, span in zip(tokenize(tokenizer, texts), zip(starts, ends, strict=True), strict=True):
            inside = span_positions(pieces, span, ()) or [0]
            before, after = pieces.ids[: inside[0]][-REACH:], pieces.ids[inside[-1] + 1 :][:REACH]
            inputs.append([part for part in (before, [tokenizer.mask_token_id], after) if part])
            masks.append(size + bool(before))
            size += len(inputs[-1])
        sums.index_add_(0, torch.tensor(owners), torch.from_numpy(encoder.states(inputs, last)[masks, 0]))
    return sums / torch.tensor([len(own) for own in groups])[:, None]
