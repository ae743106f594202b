# Partial entity prediction with masked, random and same subwords.
extends: entitycs_pep_ms
span_random_prob: 0.1
span_unmasked_prob: 0.1
