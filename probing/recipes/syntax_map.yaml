# For `wuglab syntax-map`: a small English probe, and English and French in its space.
model_name_or_path: google-bert/bert-base-multilingual-cased
dataset_name: commul/universal_dependencies
train_languages: [en_ewt]
eval_languages: [en_ewt, fr_gsd]
eval_splits: [validation]
max_train_samples: 4000
max_eval_samples: 800
max_points: 16000
layers: [7]
ranks: [32]
