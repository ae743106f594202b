# BabyBERTa's data and its rule of no unmasking, with a model and an optimiser that learn many times faster.
# Sized for 5M words and under 45 minutes on two recent cores. docs/performance.md says how it was chosen.
tokenizer_type: bpe
vocab_size: 8192
lowercase: true

min_sentence_length: 3
drop_repeats: true
max_seq_length: 64
long_inputs: split

model_type: modernbert
num_hidden_layers: 4
hidden_size: 192
num_attention_heads: 6
intermediate_size: 384
rope_theta: 100
dropout: 0

mlm_probability: 0.25
random_token_prob: 0.1
leave_unmasked_prob: 0

per_device_train_batch_size: 256
max_steps: 12000
learning_rate: 3e-3
muon_learning_rate: 0.01
adam_beta2: 0.98
warmup_steps: 0.02
weight_decay: 0.05
logging_steps: 500
probe_steps: 2000
