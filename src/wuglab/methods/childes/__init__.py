"""An age-ordered corpus of speech (AO-CHILDES: Huebner and Willits, 2021), and its statistics."""
