# The same with a token for each wording.
extends: magpie_exp3B_1
idiom_tokens: surface
