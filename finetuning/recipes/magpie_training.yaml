# How magpie_span trains. It is also the default for training a detector further.
num_train_epochs: 1
per_device_train_batch_size: 16
learning_rate: 2e-5
warmup_steps: 0.1
weight_decay: 0.01
# A few idioms make most of the mistakes, so a validation score picks a checkpoint largely by luck.
eval_strategy: "no"
