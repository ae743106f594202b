# How Chi, Hewitt and Manning (2020) read their treebanks and mBERT. The probe_* recipes are their experiments.
model_name_or_path: google-bert/bert-base-multilingual-cased
layers: [7]
ranks: [128]
merge_multiword_tokens: true
wordpiece_alone: true
token_type: 1
rescale_vectors: false
linear_chain: true
