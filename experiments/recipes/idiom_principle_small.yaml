# The chain of idiom_principle at a size for a CPU. All classifiers take the same steps, and so do both masked LMs.
#   wuglab sweep --config idiom_principle_small --output_dir OUT \
#       --set model=google-bert/bert-base-uncased magpie=FOLDER news=FILE
seeds: [42]
stages:
  corpus:
    command: idiom-corpus
    settings: {idioms: "${magpie}", train_file: "${news}", max_per_idiom: 4}
  tokens:
    command: add-tokens
    settings: {model_name_or_path: "${model}", corpus_name: "${corpus}", init: contexts, max_words: 1500}
  mlm:
    command: lm
    settings: {model_name_or_path: "${tokens}", dataset_name: "${tokens}/data"}
    grid:
      mlm:
        tokens: &mlm
          {config: idiom_mlm, max_steps: 100, gradient_accumulation_steps: 1, learning_rate: 5e-5, save_strategy: "no"}
  mlm_of_words:
    command: lm
    settings: {model_name_or_path: "${model}", dataset_name: "${corpus}"}
    grid:
      mlm: {words: *mlm}
  plain:
    command: idioms
    settings: &classifier
      config: magpie_study
      dataset_name: ${magpie}
      corpus_name: ${corpus}
      max_train_samples: 3000
      max_predict_samples: 2000
      num_train_epochs: 1
      per_device_train_batch_size: 16
      learning_rate: 5e-5
      warmup_steps: 0.06
      do_eval: false
      eval_strategy: "no"
      save_strategy: "no"
      early_stopping_patience: 0
    grid:
      start: {plain: {model_name_or_path: "${model}"}}
  after_mlm_of_words:
    command: idioms
    settings: *classifier
    grid:
      start: {mlm: {model_name_or_path: "${mlm_of_words}"}}
  from_contexts:
    command: idioms
    settings: *classifier
    grid:
      start: {tokens: {model_name_or_path: "${tokens}"}}
  after_mlm:
    command: idioms
    settings: *classifier
    grid:
      start: {mlm: {model_name_or_path: "${mlm}"}}
