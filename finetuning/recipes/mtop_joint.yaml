# Slots and intents of MTOP.
extends: mtop
joint: true
learning_rate: 3e-5
