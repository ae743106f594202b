# One probe on all eleven languages, scored on each and on all pooled.
extends: chi2020
dataset_name: commul/universal_dependencies
train_languages: [ar_padt, cs_pdt, de_gsd, en_ewt, es_ancora, fa_seraji, fi_tdt, fr_gsd, id_gsd, lv_lvtb, zh_gsd]
