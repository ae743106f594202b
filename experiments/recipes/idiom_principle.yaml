# Does storing an idiom as one token help? Every way to do so and its controls, on one model and one total batch.
#   wuglab sweep --config idiom_principle --output_dir OUT --set model=google-bert/bert-base-uncased magpie=FOLDER
# The corpus is CC-News, unless you add corpus.train_file=FILE.
seeds: [11, 22, 33, 42, 55]
stages:
  corpus:
    command: idiom-corpus
    settings: {idioms: "${magpie}"}
    debug_settings: {max_passages: 2000}
  tokens:
    command: add-tokens
    settings: &tokens {model_name_or_path: "${model}", idioms: "${magpie}", corpus_name: "${corpus}"}
    grid:
      idiom_tokens: [dictionary, surface]
  contexts:
    command: add-tokens
    settings: *tokens
    grid:
      init: [contexts]
      max_contexts: [20, 50, 200]
    debug_settings: {max_words: 50}
  mlm:
    command: lm
    settings: {config: idiom_mlm, model_name_or_path: "${tokens}", dataset_name: "${tokens}/data"}
    debug_settings: &short_mlm {max_steps: 1, gradient_accumulation_steps: 1, validation_split_percentage: 0}
  mlm_of_words:
    command: lm
    settings: {config: idiom_mlm, model_name_or_path: "${model}", dataset_name: "${corpus}"}
    debug_settings: *short_mlm
  without_mlm:
    command: idioms
    settings: {model_name_or_path: "${model}", dataset_name: "${magpie}", corpus_name: "${corpus}"}
    grid:
      run:
        exp0: {config: magpie_exp0}
        exp3A_1: {config: magpie_exp3A_1}
        exp3A_2: {config: magpie_exp3A_2}
        subwords: {config: magpie_exp3A_1, token_init: subwords}
        appended: {config: magpie_exp3A_1, token_init: subwords, token_placement: append}
        span: {config: magpie_exp0, pooling: mean}
    debug_settings: &short {max_steps: 2, max_eval_samples: 8, max_predict_samples: 8}
  after_mlm:
    command: idioms
    settings: {config: magpie_study, model_name_or_path: "${mlm}", dataset_name: "${magpie}", corpus_name: "${corpus}"}
    grid:
      run: {exp3B: {}}
    debug_settings: *short
  after_mlm_of_words:
    command: idioms
    settings:
      {config: magpie_study, model_name_or_path: "${mlm_of_words}", dataset_name: "${magpie}", corpus_name: "${corpus}"}
    grid:
      run: {mlm_without_tokens: {}}
    debug_settings: *short
  from_contexts:
    command: idioms
    settings:
      {config: magpie_contexts, model_name_or_path: "${contexts}", dataset_name: "${magpie}", corpus_name: "${corpus}"}
    debug_settings: *short
