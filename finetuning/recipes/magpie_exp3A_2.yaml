# A random token for each wording.
extends: magpie_study
idiom_tokens: surface
token_init: random
