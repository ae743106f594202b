# The same on a model that costs less than a third as much.
extends: magpie_span
model_name_or_path: FacebookAI/roberta-base
learning_rate: 3e-5
