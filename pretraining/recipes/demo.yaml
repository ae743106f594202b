# `make demo`: a model small enough to learn the synthetic sample's grammar in about a minute on two cores.
sample: true
split_sentences: true
lowercase: true
vocab_size: 2048
max_seq_length: 32

model_type: modernbert
num_hidden_layers: 2
hidden_size: 96
num_attention_heads: 4
intermediate_size: 192
config_overrides: initializer_range=0.1

mlm_probability: 0.3
random_token_prob: 0
leave_unmasked_prob: 0

per_device_train_batch_size: 48
max_steps: 1500
learning_rate: 2e-3
warmup_steps: 0.06
logging_steps: 250
probe_steps: 500
save_strategy: "no"
