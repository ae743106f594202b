# WikiANN (Pan et al., 2017) in the 40 languages of XTREME.
extends: transfer
dataset_name: unimelb-nlp/wikiann
eval_languages:
  [af, ar, bg, bn, de, el, en, es, et, eu, fa, fi, fr, he, hi, hu, id, it, ja, jv,
   ka, kk, ko, ml, mr, ms, my, nl, pt, ru, sw, ta, te, th, tl, tr, ur, vi, yo, zh]
learning_rate: 1e-5
warmup_steps: 0.1
drop_space_pieces: false
