# For each language, a probe trained on the ten others.
extends: probe_all
sources: others
