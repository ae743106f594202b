# X-FACTR as EntityCS evaluates it (Whitehouse, Christopoulou and Iacobacci, 2022). Give its folder as --dataset_name.
model_name_or_path: FacebookAI/xlm-roberta-base
languages: [en, fr, nl, es, ru, zh, he, tr, ko, vi, el, mr, ja, hu, bn, ceb, war, tl, sw, pa, mg, ilo]
decoding: [independent, confidence]
max_tokens: 5
max_passes: 10
length_rule: sum
