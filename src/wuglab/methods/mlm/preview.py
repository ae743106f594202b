"""Masked examples as text, to check a rule by eye."""

from transformers import PreTrainedTokenizerBase

from wuglab.engine.batches import IGNORED, Batch


def preview(batch: Batch, tokenizer: PreTrainedTokenizerBase) -> str:
    """What the model reads, with each target in brackets after an arrow."""
    lines = []
    for ids, present, labels in zip(*(batch[key] for key in ("input_ids", "attention_mask", "labels")), strict=True):
        shown = tokenizer.convert_ids_to_tokens(ids[present.bool()].tolist())
        targets = (None if label == IGNORED else tokenizer.convert_ids_to_tokens(label) for label in labels.tolist())
        lines.append(
            " ".join(f"[{own} → {target}]" if target else own for own, target in zip(shown, targets, strict=False))
        )
    return "\n".join(lines)
