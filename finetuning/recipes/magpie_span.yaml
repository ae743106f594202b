# The best detector: RoBERTa keeps the words, and its states are averaged over the expression's span.
extends: magpie_training
model_name_or_path: FacebookAI/roberta-large
pooling: mean
window_before: 20
window_after: 15
literal_share: 0.35
