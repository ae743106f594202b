# Intermediate pre-training on code-switched Wikipedia (Whitehouse, Christopoulou and Iacobacci, 2022), with ordinary
# masking. The other entitycs recipes change only the masking. The batch is that of the authors' launch script.
model_name_or_path: FacebookAI/xlm-roberta-base
trainable_layers: 2
dropout: 0

dataset_name: huawei-noah/entity_cs
language_sampling_exponent: 0.5
monolingual_batches: true
max_seq_length: 128
long_inputs: truncate

mlm_probability: 0.15
random_token_prob: 0.1
leave_unmasked_prob: 0.1
at_least_one_target: false

per_device_train_batch_size: 2
gradient_accumulation_steps: 2
num_train_epochs: 1
learning_rate: 5e-5
warmup_steps: 0
weight_decay: 0

validation_split_percentage: 5
max_eval_samples: 100
eval_on_start: true
save_steps: 10000
load_best_model_at_end: true
early_stopping_patience: 20
