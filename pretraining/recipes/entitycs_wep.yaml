# Whole entity prediction: every entity is predicted, and masked whole four times in five.
extends: entitycs_mlm
mlm_probability: 0
span_unit: whole
span_probability: 1
span_unmasked_prob: 0.2
