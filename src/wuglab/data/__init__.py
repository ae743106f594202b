"""A reader per format. No torch."""
