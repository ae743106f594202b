# A random token for each dictionary form.
extends: magpie_exp0_uncased
idiom_tokens: dictionary
token_init: random
