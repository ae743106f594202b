# Slots of MultiATIS++ (Xu et al., 2020). Give the folder of your LDC copy as --dataset_name.
extends: transfer
eval_languages: [en, es, de, fr, pt, zh, ja, hi, tr]
joint: false
learning_rate: 3e-5
warmup_steps: 0
drop_space_pieces: true
