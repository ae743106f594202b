# Slots of MTOP (Li et al., 2021). Give its folder as --dataset_name.
extends: transfer
eval_languages: [en, de, es, fr, hi, th]
joint: false
learning_rate: 2e-5
warmup_steps: 0.1
drop_space_pieces: true
