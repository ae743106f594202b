"""The baseline for pseudo-log-likelihood: all masked copies of a batch of sentences, with full logits.

python stock_pll.py MODEL SENTENCES.txt SCORES.json SENTENCES_PER_BATCH
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer


@torch.inference_mode()
def main() -> None:
    name, sentences_file, scores_file, batch_size = *sys.argv[1:4], int(sys.argv[4])
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForMaskedLM.from_pretrained(name).to(device).eval()
    sentences = Path(sentences_file).read_text(encoding="utf-8").splitlines()
    scores = []
    print("loaded")
    for first in range(0, len(sentences), batch_size):
        texts = sentences[first : first + batch_size]
        batch = tokenizer(texts, padding=True, return_special_tokens_mask=True, return_tensors="pt").to(device)
        owners, positions = (batch["special_tokens_mask"] == 0).nonzero(as_tuple=True)
        copies, rows = batch["input_ids"][owners], torch.arange(len(owners), device=device)
        copies[rows, positions] = tokenizer.mask_token_id
        logits = model(input_ids=copies, attention_mask=batch["attention_mask"][owners]).logits
        log_probs = logits[rows, positions].log_softmax(-1)[rows, batch["input_ids"][owners, positions]]
        scores += torch.zeros(len(texts), device=device).index_add(0, owners, log_probs).tolist()
    print("scored")
    Path(scores_file).write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
