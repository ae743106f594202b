"""Sweeps: a grid of runs, their queue, and what is recorded of each."""
