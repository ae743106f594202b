"""The EntityCS corpus (Whitehouse, Christopoulou and Iacobacci, 2022): linked entities swapped for their labels."""
