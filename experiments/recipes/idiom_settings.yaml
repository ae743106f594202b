# The settings of AStitchInLanguageModels (Tayyar Madabushi et al., 2021), all on the same test rows.
#   wuglab sweep --config idiom_settings --output_dir OUT --set magpie=FOLDER
command: idioms
seeds: [11, 22, 33, 42, 55]
settings: {config: magpie_zero_shot, dataset_name: "${magpie}"}
grid:
  context_sentences: [0, 1]
  include_idiom: [false, true]
  shots: [0, 1, 5]
debug_settings: {max_steps: 2, max_eval_samples: 200, max_predict_samples: 200}
