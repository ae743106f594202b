# One-shot: a row of each validation and test idiom and label is trained on.
extends: magpie_zero_shot
shots: 1
