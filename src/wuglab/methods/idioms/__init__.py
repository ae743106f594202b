"""Potentially idiomatic expressions: finding them, storing them as single tokens, and telling their uses apart."""
