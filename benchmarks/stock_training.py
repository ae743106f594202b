"""The baseline for training: stock Trainer with sdpa, fused AdamW and dynamic padding, on rows masked beforehand.

python stock_training.py MODEL ROWS.json OUT {sequential,group_by_length}
"""

import json
import sys
from pathlib import Path

from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer, Trainer, TrainingArguments
from transformers import DataCollatorForTokenClassification as PaddingCollator


def main() -> None:
    model_folder, rows_file, output_dir, sampling = sys.argv[1:]
    args = TrainingArguments(
        output_dir,
        per_device_train_batch_size=16,
        num_train_epochs=1,
        learning_rate=1e-4,
        warmup_steps=0.06,
        adam_epsilon=1e-6,
        optim="adamw_torch_fused",
        train_sampling_strategy=sampling,
        logging_first_step=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    model = AutoModelForMaskedLM.from_config(AutoConfig.from_pretrained(model_folder), attn_implementation="sdpa")
    collator = PaddingCollator(AutoTokenizer.from_pretrained(model_folder))
    trainer = Trainer(model, args, collator, train_dataset=json.loads(Path(rows_file).read_bytes()))
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
