# Does it help to hear child-directed speech before harder text? The paper's second corpus is Newsela.
#   wuglab sweep --config corpus_order --set childes=FILE second=FILE zorro=FOLDER --output_dir OUT
extends: unmasking
settings:
  config: babyberta
  train_file: ["${childes}", "${second}"]
  consecutive_masking: true  # Each sentence's copies are adjacent, so the run goes through the text once.
  num_train_epochs: 1
  max_steps: null
  probe_suite: ${zorro}
  probe_suite_format: zorro
  probe_methods: [holistic, pll]
grid:
  training_order: [original, reversed, shuffled]
