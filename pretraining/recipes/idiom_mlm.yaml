# Trains the tokens of `wuglab add-tokens` on its corpus, with the settings of Adiga's study. There an idiom was
# masked as seldom as any word. Here every second one is.
extends: mlm
validation_split_percentage: 1
span_unit: whole
span_probability: 0.5
span_unmasked_prob: 0.1
num_train_epochs: 5
learning_rate: 2e-5
per_device_train_batch_size: 32
gradient_accumulation_steps: 8
