# BabyBERTa's main claim: grammar suffers when predicted tokens are sometimes left unmasked (Huebner et al., 2021).
#   wuglab sweep --config unmasking --set childes=FILE zorro=FOLDER --output_dir OUT
command: lm
settings:
  config: babyberta
  train_file: ${childes}
  probe_suite: ${zorro}
  probe_suite_format: zorro
  probe_methods: [holistic, pll]
grid:
  leave_unmasked_prob: [0.1, 0]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
debug_settings:
  max_steps: 20
  max_corpus_words: 20k
  probe_max_pairs: 2
