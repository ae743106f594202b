# Does a model learn agreement better from single sentences than from several joined ones?
#   wuglab sweep --config sentences_per_input --set childes=FILE zorro=FOLDER --output_dir OUT
extends: unmasking
grid:
  num_sentences_per_input: [1, 2, 4, 8]
