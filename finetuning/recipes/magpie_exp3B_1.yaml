# A token for each dictionary form. Name the model that `wuglab lm --config idiom_mlm` trained.
extends: magpie_study
model_name_or_path: null
idiom_tokens: dictionary
