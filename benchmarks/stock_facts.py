"""The baseline for facts: confidence decoding in batches, without gradients, on full logits, until a batch settles.

python stock_facts.py MODEL PREDICTIONS.jsonl OUT.json
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

LONGEST, PASSES, BATCH = 5, 10, 32


@torch.inference_mode()
def main(name: str, predictions: str, output: str) -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForMaskedLM.from_pretrained(name)
    rows = map(json.loads, Path(predictions).read_text().splitlines())
    queries, answers = sorted((row["query"] for row in rows if row["tally"]), key=len), {}

    def best(ids: torch.Tensor, attention: torch.Tensor, places: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        log_probs = model(ids, attention_mask=attention).logits[places].log_softmax(-1)
        log_probs[:, tokenizer.all_special_ids] = -torch.inf
        values, tokens = log_probs.max(-1)
        return values.view(len(ids), -1), tokens.view(len(ids), -1)

    for start in range(0, len(queries), BATCH):
        batch, candidates = queries[start : start + BATCH], []
        for length in range(1, LONGEST + 1):
            texts = [query.replace("[Y]", " ".join([tokenizer.mask_token] * length)) for query in batch]
            encoded = tokenizer(texts, padding=True, return_tensors="pt")
            ids, places = encoded.input_ids, encoded.input_ids == tokenizer.mask_token_id
            answer, scores = ids[places].view(-1, length), torch.zeros(len(batch), length)
            for turn in range(PASSES):
                shown = answer.clone()
                if turn >= length:
                    at = scores.argmin(1, keepdim=True)
                    shown.scatter_(1, at, tokenizer.mask_token_id)
                values, tokens = best(ids.masked_scatter(places, shown), encoded.attention_mask, places)
                if turn < length:
                    at = values.masked_fill(shown != tokenizer.mask_token_id, -torch.inf).argmax(1, keepdim=True)
                changed = torch.zeros_like(answer, dtype=torch.bool).scatter(1, at, True) & (tokens != answer)
                if not changed.any():
                    break
                answer, scores = tokens.where(changed, answer), values.where(changed, scores)
            candidates.append(list(zip(scores.sum(1).tolist(), answer.tolist(), strict=True)))
        for query, own in zip(batch, zip(*candidates, strict=True), strict=True):
            answers[query] = tokenizer.convert_ids_to_tokens(max(own)[1])
    Path(output).write_text(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
