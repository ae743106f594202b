"""Sentence scores, surprisal and minimal pairs."""
