"""The baseline for training: stock Trainer with sdpa, fused AdamW and dynamic padding, on rows masked beforehand.

python stock_training.py MODEL ROWS.json OUT {sequential,group_by_length} [BATCH_SIZE TOP_LAYERS]

With the last two, it continues MODEL without dropout and with its lower layers frozen.
"""

import json
import sys
from pathlib import Path

from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer, Trainer, TrainingArguments
from transformers import DataCollatorForTokenClassification as PaddingCollator


def main() -> None:
    model_folder, rows_file, output_dir, sampling, *continued = sys.argv[1:]
    args = TrainingArguments(
        output_dir,
        per_device_train_batch_size=int(continued[0]) if continued else 16,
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
    if continued:
        model = AutoModelForMaskedLM.from_pretrained(
            model_folder, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        )
        model.base_model.encoder.layer[: -int(continued[1])].requires_grad_(False)
    else:
        model = AutoModelForMaskedLM.from_config(AutoConfig.from_pretrained(model_folder), attn_implementation="sdpa")
    collator = PaddingCollator(AutoTokenizer.from_pretrained(model_folder))
    trainer = Trainer(model, args, collator, train_dataset=json.loads(Path(rows_file).read_bytes()))
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
