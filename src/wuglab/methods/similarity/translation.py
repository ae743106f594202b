"""Translating with any sequence-to-sequence model."""

from collections.abc import Iterable

import torch
from tqdm.auto import tqdm

from wuglab.engine.linear import fast_linears
from wuglab.engine.loading import Checkpoint
from wuglab.errors import require

BATCH, MAX_TOKENS = 32, 512


@torch.inference_mode()
def translate(
    checkpoint: Checkpoint, texts: Iterable[str], prefix: str, codes: list[str] | None, device: torch.device
) -> dict[str, str]:
    """Greedily. `codes` are the source's and the target's, for a model of many languages such as NLLB."""
    tokenizer, model, options = checkpoint.tokenizer(), checkpoint.translator().to(device), {}
    if codes:
        tokenizer.src_lang, options["forced_bos_token_id"] = codes[0], tokenizer.convert_tokens_to_ids(codes[-1])
        known = len(codes) == 2 and all(code in tokenizer.get_vocab() for code in codes)
        require(known, f"--translation_codes: {checkpoint.name} needs two of its own, such as deu_Latn eng_Latn.")
    distinct, found = sorted(set(filter(None, texts)), key=lambda text: (len(text), text)), {"": ""}
    for start in tqdm(range(0, len(distinct), BATCH), "Translating", unit="batch", disable=None, delay=2):
        batch = distinct[start : start + BATCH]
        inputs = tokenizer(
            [prefix + text for text in batch], padding=True, return_token_type_ids=False, return_tensors="pt"
        ).to(device)
        require(inputs.input_ids.shape[1] <= MAX_TOKENS, f"{batch[-1][:60]!r}... is too long to translate. Split it.")
        limits = (2 * inputs.attention_mask.sum(1) + 10).tolist()  # Each text's own, so that the batch does not count.
        with fast_linears(model):
            outputs = model.generate(**inputs, num_beams=1, do_sample=False, max_length=max(limits), **options)
        cut = [ids[:limit] for ids, limit in zip(outputs.tolist(), limits, strict=True)]
        found.update(zip(batch, tokenizer.batch_decode(cut, skip_special_tokens=True), strict=True))
    return found
