# What the zero-shot evaluations of EntityCS share (Whitehouse, Christopoulou and Iacobacci, 2022).
model_name_or_path: FacebookAI/xlm-roberta-base
train_languages: [en]
num_train_epochs: 10
per_device_train_batch_size: 8
max_seq_length: 128
weight_decay: 0
lr_scheduler_type: linear
max_grad_norm: 1
dropout: 0.1
