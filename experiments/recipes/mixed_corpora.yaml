# Three kinds of text, alone and together. The paper's are CHILDES, Newsela and Wikipedia, of about 5M words each.
#   wuglab sweep --config mixed_corpora --set childes=FILE news=FILE wikipedia=FILE zorro=FOLDER --output_dir OUT
extends: unmasking
command: null
settings: null
grid: null
debug_settings: null
stages:
  tokenizer:  # As in the paper, all models share one that has seen all corpora.
    command: tokenizer
    settings:
      train_file: ["${childes}", "${news}", "${wikipedia}"]
      lowercase: true
    debug_settings: {max_corpus_words: 20k}
  train:
    command: lm
    settings:
      config: babyberta
      tokenizer_name: ${tokenizer}
      probe_suite: ${zorro}
      probe_suite_format: zorro
      probe_methods: [holistic, pll]
    grid:
      corpus:
        childes: {train_file: "${childes}"}
        news: {train_file: "${news}"}
        wikipedia: {train_file: "${wikipedia}"}
        mixed: {train_file: ["${childes}", "${news}", "${wikipedia}"]}
    debug_settings: {max_steps: 20, max_corpus_words: 20k, probe_max_pairs: 2}
