"""A pipeline of the tokenizers library as a tokenizer of transformers. It needs no torch."""

from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerBase, TokenizersBackend

TOKEN_ROLES = {
    "mask_token": ("<mask>", "[MASK]"),
    "pad_token": ("<pad>", "[PAD]"),
    "unk_token": ("<unk>", "[UNK]"),
    "bos_token": ("<s>", "<|endoftext|>"),
    "eos_token": ("</s>", "<|endoftext|>"),
    "cls_token": ("<s>", "[CLS]"),
    "sep_token": ("</s>", "[SEP]"),
}


def wrap_tokenizer(backend: Tokenizer) -> PreTrainedTokenizerBase:
    """A tokenizer that saves and reloads its whole pipeline. Special tokens are known by their usual spellings."""
    vocabulary = backend.get_vocab()
    roles = {role: token for role, spellings in TOKEN_ROLES.items() for token in spellings if token in vocabulary}
    backend.no_padding()
    backend.no_truncation()
    if not backend.num_special_tokens_to_add(False) and {"mask_token", "cls_token", "sep_token"} <= roles.keys():
        start, end = roles["cls_token"], roles["sep_token"]
        backend.post_processor = TemplateProcessing(
            single=f"{start} $A {end}",
            pair=f"{start} $A {end} {end} $B {end}",
            special_tokens=[(token, vocabulary[token]) for token in (start, end)],
        )
    return TokenizersBackend(tokenizer_object=backend, model_input_names=["input_ids", "attention_mask"], **roles)
