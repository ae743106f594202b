# The limits of BabyLM's strict-small track: at most 100M words seen, with a model kept at 1M, 2M ... 10M words and
# then at every 10M. The model is a larger babyberta_fast, and is not tuned. Add --objective causal for its causal twin.
extends: babyberta_fast
max_steps: null
max_words_seen: 100M
milestone_words: 1M

lowercase: false
min_sentence_length: 1
drop_repeats: false
max_seq_length: 128

num_hidden_layers: 8
hidden_size: 256
num_attention_heads: 8
intermediate_size: 512
rope_theta: 1000
probe_steps: 1000000  # The milestones are probed instead.
