# XLNet, the study's best.
extends: magpie_study
model_name_or_path: xlnet/xlnet-base-cased
