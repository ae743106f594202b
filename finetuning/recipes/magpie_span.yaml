# The best detector: RoBERTa keeps the words, and its states are averaged over the expression's span.
model_name_or_path: FacebookAI/roberta-large
pooling: mean
window_before: 20
window_after: 15
max_seq_length: 128
literal_share: 0.35
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 2e-5
warmup_steps: 0.1
weight_decay: 0.01
# A few idioms make most of the mistakes, so a validation score picks a checkpoint largely by luck.
eval_strategy: "no"
