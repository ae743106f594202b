"""A file for each part of the report. Each has a function from a Study to a Section."""
