"""Loading, batching and training of models. Knows no task."""
