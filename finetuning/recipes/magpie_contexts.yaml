# The study's bt0 to bt2. Name the model from `wuglab add-tokens --init contexts`, with 20, 50 or 200 contexts.
extends: magpie_exp3B_1
