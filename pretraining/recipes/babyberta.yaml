# BabyBERTa (Huebner, Sulem, Fisher and Roth, 2021). A new model has its shape by default:
# RoBERTa with 8 layers, width 256, 8 heads and a feed-forward width of 1,024.
tokenizer_type: bpe
vocab_size: 8192
lowercase: true
dropout: 0.1

min_sentence_length: 3
max_seq_length: 128
long_inputs: drop

num_mask_patterns: 10
mlm_probability: 0.15
random_token_prob: 0.1
leave_unmasked_prob: 0

per_device_train_batch_size: 16
num_train_epochs: 1
learning_rate: 1e-4
warmup_steps: 0.06  # The paper's 24,000 of 400,000 steps, as a share so that it follows a shorter run.
adam_epsilon: 1e-6
adam_bias_correction: false
weight_decay: 0
max_grad_norm: 1.0

probe_methods: [holistic]
probe_steps: 20000
