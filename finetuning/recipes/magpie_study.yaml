# What the experiments of Adiga's study share. Its total batch varied from 32 to 128, and is fixed here.
model_name_or_path: google-bert/bert-base-cased
pooling: sentence
max_seq_length: 128
num_train_epochs: 9
per_device_train_batch_size: 32
learning_rate: 2e-5
warmup_steps: 0
weight_decay: 0
eval_strategy: epoch
save_strategy: epoch
early_stopping_patience: 3
