"""Probes of syntax in word vectors: structural ones (Hewitt and Manning, 2019) and word labels."""
