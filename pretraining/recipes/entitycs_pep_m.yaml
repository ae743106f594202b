# Partial entity prediction of masked subwords alone.
extends: entitycs_pep_ms
span_unmasked_prob: 0
span_skipped_prob: 0.2
