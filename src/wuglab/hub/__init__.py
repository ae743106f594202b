"""Publishing an output folder on the Hugging Face Hub."""
