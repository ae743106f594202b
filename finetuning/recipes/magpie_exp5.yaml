# Few-shot: up to five.
extends: magpie_zero_shot
shots: 5
