# Labelled, directed trees (Müller-Eberstein, van der Goot and Plank, 2022).
model_name_or_path: google-bert/bert-base-multilingual-cased
dataset_name: commul/universal_dependencies
train_languages: [en_ewt]
task: labelled
layers: [6]
relation_layer: 7
ranks: [128]
