# Ordinary masked language modelling with BERT's 80/10/10 rule (Devlin et al., 2019), at a rate that suits
# continuing a pretrained model. For a new model, raise --learning_rate.
max_seq_length: 128
long_inputs: split
validation_split_percentage: 5
max_eval_samples: 5000

mlm_probability: 0.15
random_token_prob: 0.1
leave_unmasked_prob: 0.1

per_device_train_batch_size: 32
num_train_epochs: 3
learning_rate: 5e-5
warmup_steps: 0.06
weight_decay: 0.01
eval_steps: 2000
