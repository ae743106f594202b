# Half of the entities as in entitycs_wep, and ordinary masking outside entities.
extends: entitycs_wep
span_probability: 0.5
mlm_probability: 0.15
