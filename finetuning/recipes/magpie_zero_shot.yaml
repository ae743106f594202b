# The control for exp4 and exp5, on their test rows.
extends: magpie_study
include_idiom: true
reserved_shots: 5
