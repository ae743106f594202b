# Every layer, in four languages.
extends: probe_in_language
train_languages: [de_gsd, en_ewt, fi_tdt, zh_gsd]
layers: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
