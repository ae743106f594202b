"""Metrics of text similarity, and their explanation by linguistic factors (Kaster, Zhao and Eger, 2021)."""
