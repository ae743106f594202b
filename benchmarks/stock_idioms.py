"""The baselines for idioms: stock Trainer with sdpa, fused AdamW and dynamic padding; a pattern for each idiom.

python stock_idioms.py train MODEL ROWS.json OUT
python stock_idioms.py search IDIOMS.csv TEXT
"""

import csv
import json
import re
import sys
from pathlib import Path


def train(name: str, rows_file: str, output_dir: str) -> None:
    """On rows that are tokenised and windowed already."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

    args = TrainingArguments(
        output_dir,
        per_device_train_batch_size=32,
        num_train_epochs=1,
        logging_first_step=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    model, rows = AutoModelForSequenceClassification.from_pretrained(name), json.loads(Path(rows_file).read_bytes())
    trainer = Trainer(model, args, train_dataset=rows, processing_class=AutoTokenizer.from_pretrained(name))
    trainer.train()
    trainer.save_model()


def search(idioms_file: str, text_file: str) -> None:
    """Whole words with any ending, and one other word between them."""
    with Path(idioms_file).open(encoding="utf-8") as file:
        idioms = [re.findall(r"\w+", row["idiom"].lower()) for row in csv.DictReader(file)]
    patterns = [re.compile(r"\b" + r"\w*\W+(?:\w+\W+)?".join(words) + r"\w*") for words in idioms]
    with Path(text_file).open(encoding="utf-8") as file:
        print(sum(bool(pattern.search(line)) for line in map(str.lower, file) for pattern in patterns))


if __name__ == "__main__":
    (train if sys.argv[1] == "train" else search)(*sys.argv[2:])
