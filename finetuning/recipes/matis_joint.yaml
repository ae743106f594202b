# Slots and intents of MultiATIS++.
extends: matis
joint: true
