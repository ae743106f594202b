# BERT reads the sentence, and is not told where the expression is.
extends: magpie_study
