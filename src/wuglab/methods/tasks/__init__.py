"""Fine-tuning tasks: tagging, with or without intents, and classifying marked spans."""
