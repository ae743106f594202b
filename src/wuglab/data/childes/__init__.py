"""Readers of CHILDES: CHAT transcripts and childes-db tables."""
