# Partial entity prediction with masked and same subwords, as in the authors' code.
# For their paper, set span_unmasked_prob and span_skipped_prob to 0.1 each.
extends: entitycs_wep
span_unit: subword
