"""The baseline for tagging: stock Trainer with sdpa, fused AdamW and dynamic padding.

python stock_tagging.py train MODEL ROWS.json OUT
python stock_tagging.py predict MODEL FILE.tsv OUT BATCH_SIZE {unsorted,sorted}
"""

import json
import sys
from pathlib import Path

from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
)


def train(name: str, rows_file: str, output_dir: str) -> None:
    """On rows that are tokenised and in order already."""
    args = TrainingArguments(
        output_dir,
        per_device_train_batch_size=8,
        num_train_epochs=1,
        learning_rate=1e-5,
        warmup_steps=0.1,
        train_sampling_strategy="sequential",
        logging_first_step=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    model = AutoModelForTokenClassification.from_pretrained(name, num_labels=7)
    collator = DataCollatorForTokenClassification(AutoTokenizer.from_pretrained(name))
    trainer = Trainer(model, args, collator, train_dataset=json.loads(Path(rows_file).read_bytes()))
    trainer.train()
    trainer.save_model()


def predict(name: str, file: str, output_dir: str, batch_size: str, order: str) -> None:
    """It neither aligns nor scores its predictions."""
    blocks = Path(file).read_text().strip().split("\n\n")
    sentences = [[line.split("\t")[0] for line in block.split("\n")] for block in blocks]
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForTokenClassification.from_pretrained(name)
    ids = tokenizer(sentences, is_split_into_words=True, truncation=True, max_length=128)["input_ids"]
    rows = [
        {"input_ids": own, "labels": [0] * len(own)} for own in (sorted(ids, key=len) if order == "sorted" else ids)
    ]
    args = TrainingArguments(output_dir, per_device_eval_batch_size=int(batch_size), disable_tqdm=True)
    trainer = Trainer(model, args, DataCollatorForTokenClassification(tokenizer))
    print("loaded")
    trainer.predict(rows).predictions.argmax(-1)
    print("predicted")


if __name__ == "__main__":
    (train if sys.argv[1] == "train" else predict)(*sys.argv[2:])
