# All five sentences. The window is centred on the expression.
extends: magpie_study
context_sentences: 2
