# XL-WiC (Raganato et al., 2020). Give its folder as --dataset_name.
extends: transfer
eval_languages: [bg, da, et, fa, hr, ja, ko, nl, zh, de, fr, it]
learning_rate: 1e-5
warmup_steps: 0
pooling: first
