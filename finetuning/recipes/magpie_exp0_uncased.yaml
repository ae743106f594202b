# The control for the runs with single tokens, which use the uncased model.
extends: magpie_study
model_name_or_path: google-bert/bert-base-uncased
