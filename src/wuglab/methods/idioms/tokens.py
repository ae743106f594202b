"""Adding expressions to a vocabulary, each as one token with a row of its own."""

from collections.abc import Mapping, Sequence
from typing import Literal

import torch
import xxhash
from tokenizers import AddedToken
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wuglab.engine.alignment import space_pieces, token_ids
from wuglab.errors import require

PlainInit = Literal["subwords", "random"]


def subword_ids(tokenizer: PreTrainedTokenizerBase, expressions: Sequence[str]) -> list[list[int]]:
    """As within a sentence."""
    spaces = space_pieces(tokenizer)
    found = token_ids(tokenizer, [f" {words}" for words in expressions])
    return [[piece for piece in ids if piece not in spaces] or [tokenizer.unk_token_id or 0] for ids in found]


def mean_rows(table: Tensor, ids: Sequence[Sequence[int]]) -> Tensor:
    return torch.stack([table.detach()[list(own)].mean(0) for own in ids])


def absent_tokens(tokenizer: PreTrainedTokenizerBase, tokens: Mapping[str, str]) -> dict[str, str]:
    added = tokenizer.get_added_vocab()
    return {name: tokens[name] for name in sorted(tokens) if name not in added}


def random_row(model: PreTrainedModel, name: str, seed: int) -> Tensor:
    """It depends on the name and the seed alone, and so not on the other tokens."""
    generator = torch.Generator().manual_seed(xxhash.xxh32_intdigest(f"{seed} {name}".encode()))
    size = model.get_input_embeddings().weight.shape[1]
    return torch.randn(size, generator=generator) * getattr(model.config, "initializer_range", 0.02)


@torch.no_grad()
def add_tokens(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, tokens: Mapping[str, str], rows: Mapping[str, Tensor]
) -> None:
    """`tokens` gives each new name's words. One without an entry in `rows` starts as the mean of their subwords."""
    if not tokens:
        return
    parts = subword_ids(tokenizer, list(tokens.values()))
    # Without `lstrip`, a byte-level tokenizer puts a lone space before the token.
    tokenizer.add_tokens([AddedToken(name, single_word=True, lstrip=True, normalized=False) for name in tokens])
    ids = tokenizer.convert_tokens_to_ids(list(tokens))
    whole = token_ids(tokenizer, [f" {name}" for name in tokens]) == [[own] for own in ids]
    require(whole, f"{type(tokenizer).__name__} does not keep an added token whole. Use another model.")
    if max(ids) >= model.get_input_embeddings().weight.shape[0]:
        model.resize_token_embeddings(max(ids) + 1, mean_resizing=False)
    table, head = model.get_input_embeddings().weight, model.get_output_embeddings()
    for weights in (table, *(head.parameters() if head else ())):
        weights[ids] = mean_rows(weights, parts)
    for name, index in zip(tokens, ids, strict=True):
        if name in rows:
            table[index] = rows[name].to(table)
