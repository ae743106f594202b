# Ten ranks, in five languages.
extends: probe_in_language
train_languages: [en_ewt, es_ancora, fi_tdt, fr_gsd, zh_gsd]
ranks: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]
