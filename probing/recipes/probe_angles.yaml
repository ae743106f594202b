# The angles between the languages' subspaces, and how well they predict transfer on the validation sets.
extends: probe_transfer
eval_splits: [validation]
