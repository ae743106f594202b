# Half of the entities' subwords as in entitycs_pep_ms, and ordinary masking outside entities.
extends: entitycs_wep_mlm
span_unit: subword
