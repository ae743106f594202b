"""The result record and its statistics. No torch."""
