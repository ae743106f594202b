"""Readers of the fine-tuning tasks: tagged sentences, slots and intents, and words in context."""
