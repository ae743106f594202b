"""Retrieving facts from a masked language model, after X-FACTR (Jiang et al., 2020)."""
