"""A package per subject."""
